package keyset

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sort"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
	"stevedore/internal/spill/extsort"
)

// Rank says how new a row is. The greater is the newer.
type Rank uint64

// Builder gathers keys for an Index.
type Builder struct{ sorter *extsort.Sorter }

// NewBuilder returns an empty Builder.
func NewBuilder() *Builder {
	const budget = 16 << 20
	return &Builder{sorter: extsort.New(budget, true)}
}

// Add notes a row that has a key.
func (b *Builder) Add(key Key, rank Rank) error { return b.add(key, rank, 1) }

// Remove undoes one Add, for a row that was refused.
func (b *Builder) Remove(key Key, rank Rank) error { return b.add(key, rank, 0) }

func (b *Builder) add(key Key, rank Rank, added byte) error {
	var entry [entrySize]byte
	copy(entry[:], key[:])
	binary.BigEndian.PutUint64(entry[Size:], ^uint64(rank)) // so that the newest sorts first
	return b.sorter.Add(entry[:], []byte{added})
}

// Drain passes on each key once, in order, with its greatest rank. It leaves the builder empty.
func (b *Builder) Drain(ctx context.Context, use func(Key, Rank) error) error {
	var current, passed []byte
	count := 0
	pass := func() error {
		if count <= 0 || bytes.Equal(passed, current[:Size]) {
			return nil
		}
		passed = append(passed[:0], current[:Size]...)
		return use(Key(current), Rank(^binary.BigEndian.Uint64(current[Size:])))
	}
	err := b.sorter.Drain(ctx, func(entry, added []byte) error {
		if !bytes.Equal(entry, current) {
			if err := pass(); err != nil {
				return err
			}
			current = append(current[:0], entry...)
			count = 0
		}

		if added[0] == 1 {
			count++
		} else {
			count--
		}

		return nil
	})
	if err != nil {
		return err
	}

	return pass()
}

// Close drops what was added.
func (b *Builder) Close() { b.sorter.Close() }

const (
	entrySize = Size + 8
	blockSize = 200 * entrySize
)

// Index finds the newest row of a key. The keys are in a temporary file, and only the first of each block is in memory.
type Index struct {
	file   *tempfile.File
	firsts []Key
	block  [blockSize]byte
}

// Build leaves the builder empty. The caller must close the index.
func (b *Builder) Build(ctx context.Context) (*Index, error) {
	file, err := tempfile.New("keys")
	if err != nil {
		return nil, spillError(err)
	}

	index := &Index{file: file}
	out := bufio.NewWriter(file)
	size := 0
	err = b.Drain(ctx, func(key Key, rank Rank) error {
		if size%blockSize == 0 {
			index.firsts = append(index.firsts, key)
		}
		size += entrySize
		_, err := out.Write(binary.BigEndian.AppendUint64(key[:], uint64(rank)))
		return spillError(err)
	})
	if err == nil {
		err = spillError(out.Flush())
	}

	if err != nil {
		index.Close()
		return nil, err
	}

	return index, nil
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return errcode.SpillFailed.Errorf("cannot keep keys in the temporary folder (set TMPDIR to use another): %w", err)
}

// Newest returns the greatest rank of a key, or 0 if it has none.
func (x *Index) Newest(key Key) (Rank, error) {
	number := sort.Search(len(x.firsts), func(i int) bool { return bytes.Compare(x.firsts[i][:], key[:]) > 0 }) - 1
	if number < 0 {
		return 0, nil
	}

	size, err := x.file.ReadAt(x.block[:], int64(number)*blockSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, spillError(err)
	}

	at, found := sort.Find(size/entrySize, func(i int) int { return bytes.Compare(key[:], x.block[i*entrySize:][:Size]) })
	if !found {
		return 0, nil
	}

	return Rank(binary.BigEndian.Uint64(x.block[at*entrySize+Size:])), nil
}

// Close removes the file. A nil index has none.
func (x *Index) Close() {
	if x != nil {
		_ = x.file.Close()
	}
}
