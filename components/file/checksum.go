package file

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"sync"
)

// checksum works out a file's SHA-256 beside the parsing, of which it would otherwise take an eighth.
type checksum struct {
	hash    hash.Hash
	block   []byte
	hashing sync.WaitGroup
}

func newChecksum() *checksum { return &checksum{hash: sha256.New()} }

func (c *checksum) Write(stored []byte) (int, error) {
	const worthAGoroutine = 128 << 10
	c.hashing.Wait()
	if len(stored) < worthAGoroutine {
		return c.hash.Write(stored)
	}
	c.block = append(c.block[:0], stored...)
	c.hashing.Go(func() { c.hash.Write(c.block) })
	return len(stored), nil
}

func (c *checksum) String() string {
	c.hashing.Wait()
	return hex.EncodeToString(c.hash.Sum(nil))
}
