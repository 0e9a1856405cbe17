package fakeredshift

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"
)

// certificate makes a certificate for 127.0.0.1, and a file by which a client can trust it.
func certificate(t testing.TB) (config *tls.Config, path string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	path = filepath.Join(t.TempDir(), "root.pem")
	require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: private}}}, path
}

func (c *Cluster) serve(ctx context.Context, conn net.Conn) {
	client := pgproto3.NewBackend(conn, conn)
	first, _ := client.ReceiveStartupMessage()
	switch first := first.(type) {
	case *pgproto3.SSLRequest:
		_, _ = conn.Write([]byte{'S'})
		c.serve(ctx, tls.Server(conn, c.tls))
	case *pgproto3.CancelRequest:
		var running *session
		c.locked(func() { running = c.sessions[first.ProcessID] })
		if running != nil {
			_ = running.server.CancelRequest(ctx)
		}
	case *pgproto3.StartupMessage:
		s := &session{Cluster: c, conn: conn, client: client, user: first.Parameters["user"], copyID: -1, committedCopyID: -1}
		if err := s.logIn(ctx, first.Parameters); err != nil {
			response := responseTo(err)
			response.Severity = "FATAL"
			client.Send(response)
			_ = client.Flush()
			return
		}
		defer s.end(ctx)
		s.converse(ctx)
	}
}

var startupParameters = []string{"user", "database", "client_encoding", "application_name", "datestyle", "timezone"}

func (s *session) logIn(ctx context.Context, parameters map[string]string) error {
	if _, encrypted := s.conn.(*tls.Conn); !encrypted {
		return fault("28000", `no pg_hba.conf entry for host "127.0.0.1", user "%s", database "dev", SSL off`, s.user)
	}

	for name := range parameters {
		if !slices.Contains(startupParameters, strings.ToLower(name)) {
			return fault("42704", `unrecognized configuration parameter "%s"`, name)
		}
	}

	time.Sleep(s.ResumeTime)
	role, password := s.account()
	challenge := s.challengeMD5
	if s.SHA256Passwords {
		challenge = s.challengeSHA256
	}
	if !challenge(password) || role == "" {
		return fault("28000", `password authentication failed for user "%s"`, s.user)
	}
	if parameters["database"] != "dev" {
		return fault("3D000", `database "%s" does not exist`, parameters["database"])
	}

	const likeRedshift = "&standard_conforming_strings=off&escape_string_warning=off&timezone=UTC&jit=off" +
		"&synchronous_commit=off&default_transaction_isolation=repeatable%20read"
	config, err := pgconn.ParseConfig(s.upstream + likeRedshift)
	if err != nil {
		return err
	}

	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		s.client.Send(&pgproto3.NoticeResponse{Severity: notice.Severity, Code: notice.Code, Message: notice.Message})
	}
	s.server, err = pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}

	s.locked(func() {
		s.sessions[s.server.PID()] = s
		s.logins++
	})
	s.client.Send(&pgproto3.AuthenticationOk{})
	for name, value := range map[string]string{
		"server_version": "8.0.2", "client_encoding": "UNICODE", "server_encoding": "UNICODE", "integer_datetimes": "on",
	} {
		s.client.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}

	s.client.Send(&pgproto3.BackendKeyData{ProcessID: s.server.PID(), SecretKey: []byte("none")})
	return s.server.Exec(ctx, "SET SESSION AUTHORIZATION "+role).Close()
}

func (s *session) challengeMD5(password string) bool {
	salt := rand.Text()[:4]
	s.client.Send(&pgproto3.AuthenticationMD5Password{Salt: [4]byte([]byte(salt))})
	_ = s.client.Flush()
	_ = s.client.SetAuthType(pgproto3.AuthTypeMD5Password)
	reply, _ := s.client.Receive()
	answer, ok := reply.(*pgproto3.PasswordMessage)
	return ok && answer.Password == fmt.Sprintf("md5%x", md5.Sum(fmt.Appendf(nil, "%x%s", md5.Sum([]byte(password+s.user)), salt)))
}

// challengeSHA256 asks as AWS's JDBC driver expects to be asked. The answer has the letter of CopyData.
func (s *session) challengeSHA256(password string) bool {
	word := func(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }
	salt := []byte(rand.Text())
	nonce := []byte(rand.Text()[:9])
	body := slices.Concat(word(13), word(0), word(len(salt)), salt, word(len(nonce)), nonce)
	_, _ = s.conn.Write(slices.Concat([]byte{'R'}, word(4+len(body)), body))
	reply, _ := s.client.Receive()
	answer, ok := reply.(*pgproto3.CopyData)
	if !ok || len(answer.Data) < 8+sha256.Size {
		return false
	}

	theirs := answer.Data[8+sha256.Size:]
	stored := sha256.Sum256(append([]byte(password), salt...))
	digest := sha256.Sum256(slices.Concat(stored[:], nonce, theirs))
	return bytes.Equal(answer.Data, slices.Concat(word(sha256.Size), digest[:], word(len(theirs)), theirs))
}
