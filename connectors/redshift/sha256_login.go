package redshift

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// digestConn answers authentication type 13, which Redshift asks of users
// with a SHA-256 password and pgconn does not know. All else passes through.
type digestConn struct {
	net.Conn
	password string
	rest     io.Reader // nil until the server's first message has been seen
}

func answerDigest(_ context.Context, config *pgconn.Config, conn net.Conn) (net.Conn, error) {
	return &digestConn{Conn: conn, password: config.Password}, nil
}

func (c *digestConn) Read(p []byte) (int, error) {
	if c.rest == nil {
		c.rest = c.Conn
		if err := c.readFirstMessage(); err != nil {
			return 0, err
		}
	}
	return c.rest.Read(p)
}

var errChallenge = errors.New("the server asks for a kind of password digest other than SHA-256")

func (c *digestConn) readFirstMessage() error {
	const digestRequest, longestRequest = 13, 4096
	var head [9]byte // a letter, a length and, in a request, its type
	if _, err := io.ReadFull(c.Conn, head[:]); err != nil {
		return err
	}

	length := binary.BigEndian.Uint32(head[1:])
	if head[0] != 'R' || binary.BigEndian.Uint32(head[5:]) != digestRequest {
		c.rest = io.MultiReader(bytes.NewReader(head[:]), c.Conn)
		return nil
	}

	if length < 12 || length > longestRequest {
		return errChallenge
	}

	body := make([]byte, length-8)
	if _, err := io.ReadFull(c.Conn, body); err != nil {
		return err
	}

	salt, rest := cutCounted(body[4:])
	serverNonce, _ := cutCounted(rest)
	if algorithm := binary.BigEndian.Uint32(body); algorithm != 0 || serverNonce == nil {
		return errChallenge
	}

	nonce := []byte(rand.Text())
	stored := sha256.Sum256(append([]byte(c.password), salt...))
	digest := sha256.Sum256(slices.Concat(stored[:], serverNonce, nonce))
	answer := appendCounted(appendCounted(nil, digest[:]), nonce)
	_, err := c.Write(append(binary.BigEndian.AppendUint32([]byte{'d'}, uint32(4+len(answer))), answer...))
	return err
}

// cutCounted takes off bytes that follow their count. It returns nil if they are not all there.
func cutCounted(data []byte) (value, rest []byte) {
	if len(data) < 4 || binary.BigEndian.Uint32(data) > uint32(len(data)-4) {
		return nil, nil
	}
	end := 4 + binary.BigEndian.Uint32(data)
	return data[4:end], data[end:]
}

func appendCounted(out, value []byte) []byte {
	return append(binary.BigEndian.AppendUint32(out, uint32(len(value))), value...)
}
