package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
)

var hashFunctions = []function{
	define("md5(text)", "The MD5 hash of text or binary data, in hex digits.", hashed(md5.New)...),
	define("sha1(text)", "The SHA-1 hash, in hex digits.", hashed(sha1.New)...),
	define("sha256(text)", "The SHA-256 hash, in hex digits.", hashed(sha256.New)...),
	define("sha512(text)", "The SHA-512 hash, in hex digits.", hashed(sha512.New)...),
	define("encode(binary, format)", "Binary data as text, in the format 'hex' or 'base64'.",
		takes(binaryType, textType).builds(withParsedArg(textType, 1, parseEncoding, func(c *call, e encoding) error {
			return c.returnBuilt(e.encode(c.buffer(), c.bytes(0)))
		}))),
	define("decode(text, format)", "The binary data that 'hex' or 'base64' text stands for.",
		takes(textType, textType).builds(withParsedArg(binaryType, 1, parseEncoding, func(c *call, e encoding) error {
			data, err := e.decode(c.buffer(), c.bytes(0))
			if err != nil {
				return fmt.Errorf("%s is not %s", excerpt(c.bytes(0)), c.bytes(1))
			}
			return c.returnBuilt(data)
		}))),
}

func hashed(newHash func() hash.Hash) []overload {
	build := func(args []*term) (*term, error) {
		hasher := newHash()
		var sum []byte
		return strict(textType, func(c *call) error {
			hasher.Reset()
			hasher.Write(c.bytes(0))
			sum = hasher.Sum(sum[:0])
			return c.returnBuilt(hex.AppendEncode(c.buffer(), sum))
		}, args...), nil
	}
	return []overload{takes(textType).builds(build), takes(binaryType).builds(build)}
}

type encoding struct {
	encode func(out, data []byte) []byte
	decode func(out, text []byte) ([]byte, error)
}

func parseEncoding(name string) (encoding, error) {
	switch strings.ToLower(name) {
	case "hex":
		return encoding{hex.AppendEncode, hex.AppendDecode}, nil
	case "base64":
		return encoding{base64.StdEncoding.AppendEncode, base64.StdEncoding.AppendDecode}, nil
	}
	return encoding{}, fmt.Errorf("%q is not a format; use 'hex' or 'base64'", name)
}
