// Package extsort sorts pairs of byte strings within a memory budget, by
// merging sorted runs from a temporary file.
package extsort

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"stevedore/connectors/errcode"
)

// Sorter orders pairs by key. Pairs with equal keys stay in the order in which they were added.
type Sorter struct {
	budget int
	spill  bool
	ctx    context.Context

	// Pairs lie in chunks, which are reused from run to run so that the heap does not churn.
	chunks, spare [][]byte
	entries       []entry
	used          int

	runs    *runFile
	largest int
}

// entry places a pair, and holds enough of its key to settle most comparisons without a cache miss.
type entry struct {
	high, low     uint64 // the key's first 15 bytes, then its length, capped at 16
	chunk, offset uint32
}

const entrySize, prefixSize = 24, 16

// New returns an empty sorter. Past budget bytes it uses the disk, or fails if spill is off.
func New(budget int, spill bool) *Sorter {
	return &Sorter{budget: budget, spill: spill, ctx: context.Background()}
}

// WithContext lets Add be cancelled too, since it may sort a whole budget of pairs.
func (s *Sorter) WithContext(ctx context.Context) *Sorter {
	s.ctx = ctx
	return s
}

// blockSize is the size of a chunk, and of the buffer for each run in a merge.
func (s *Sorter) blockSize() int { return max(64, min(s.budget/64, 256<<10)) }

// Add copies a pair in.
func (s *Sorter) Add(key, value []byte) error {
	size := headerSize + len(key) + len(value)
	if s.used+size+entrySize > s.budget {
		if !s.spill {
			return errcode.MemoryLimit.Errorf("the rows to sort need more than %d MB of memory", s.budget>>20)
		}
		if err := s.writeRun(); err != nil {
			return err
		}
	}

	last := s.chunkWithRoom(size)
	var prefix [prefixSize]byte
	copy(prefix[:], key)
	prefix[prefixSize-1] = byte(min(len(key), prefixSize))
	s.entries = append(s.entries, entry{
		high: binary.BigEndian.Uint64(prefix[:]), low: binary.BigEndian.Uint64(prefix[8:]),
		chunk: uint32(last), offset: uint32(len(s.chunks[last])),
	})
	s.chunks[last] = appendPair(s.chunks[last], key, value)
	s.used = s.used + size + entrySize
	s.largest = max(s.largest, size)
	return nil
}

func (s *Sorter) chunkWithRoom(size int) int {
	if last := len(s.chunks) - 1; last >= 0 {
		room := cap(s.chunks[last]) - len(s.chunks[last])
		if room >= size {
			return last
		}
		s.used += room
	}

	if last := len(s.spare) - 1; last >= 0 && size <= s.blockSize() {
		s.chunks = append(s.chunks, s.spare[last])
		s.spare = s.spare[:last]
	} else {
		// An outsize pair takes the place of as many spare chunks as it would fill.
		s.spare = slices.Delete(s.spare, max(0, len(s.spare)-size/s.blockSize()), len(s.spare))
		s.chunks = append(s.chunks, make([]byte, 0, max(size, s.blockSize())))
	}

	return len(s.chunks) - 1
}

func (s *Sorter) pairAt(e entry) pair { return firstPair(s.chunks[e.chunk][e.offset:]) }

func (s *Sorter) sortEntries() error {
	var cancelled atomic.Bool
	defer context.AfterFunc(s.ctx, func() { cancelled.Store(true) })()
	slices.SortFunc(s.entries, func(a, b entry) int {
		switch {
		case cancelled.Load(): // a sort of equal entries soon ends
			return 0
		case a.high != b.high:
			return cmp.Compare(a.high, b.high)
		case a.low != b.low:
			return cmp.Compare(a.low, b.low)
		case byte(a.low) == prefixSize:
			if order := bytes.Compare(s.pairAt(a).key(), s.pairAt(b).key()); order != 0 {
				return order
			}
		}

		return cmp.Or(cmp.Compare(a.chunk, b.chunk), cmp.Compare(a.offset, b.offset))
	})
	return s.ctx.Err()
}

// writeRun moves the pairs in memory to the disk, in order.
func (s *Sorter) writeRun() (err error) {
	if len(s.entries) == 0 {
		return nil
	}

	if s.runs == nil {
		s.runs, err = newRunFile(s.blockSize())
		if err != nil {
			return err
		}
	}

	if err := s.sortEntries(); err != nil {
		return err
	}

	write := cancellable(s.ctx, s.runs.write)
	for _, e := range s.entries {
		if err := write(s.pairAt(e)); err != nil {
			return err
		}
	}

	for _, chunk := range s.chunks {
		if cap(chunk) == s.blockSize() {
			s.spare = append(s.spare, chunk[:0])
		}
	}

	clear(s.chunks)
	s.chunks = s.chunks[:0]
	s.entries = s.entries[:0]
	s.used = 0
	return s.runs.endRun()
}

// Drain passes every pair to use in order, and leaves the sorter empty. The slices are valid only during the call.
func (s *Sorter) Drain(ctx context.Context, use func(key, value []byte) error) error {
	defer s.Close()
	s.ctx = ctx
	usePair := cancellable(ctx, func(p pair) error { return use(p.key(), p.value()) })
	if s.runs == nil {
		if err := s.sortEntries(); err != nil {
			return err
		}
		for _, e := range s.entries {
			if err := usePair(s.pairAt(e)); err != nil {
				return err
			}
		}
		return nil
	}

	if err := s.writeRun(); err != nil {
		return err
	}

	s.chunks = nil
	s.spare = nil
	s.entries = nil
	for width := max(2, s.budget/(s.blockSize()+s.largest)); len(s.runs.runs) > width; {
		fewer, err := s.runs.mergeGroups(ctx, width)
		if err != nil {
			return err
		}
		s.runs.close()
		s.runs = fewer
	}

	return s.runs.merge(s.runs.runs, usePair)
}

// cancellable looks at the context now and then, since doing so for every pair would be slow.
func cancellable(ctx context.Context, use func(pair) error) func(pair) error {
	const interval = 1024
	count := -1
	return func(p pair) error {
		count++
		if count%interval == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		return use(p)
	}
}

// Close drops whatever is left.
func (s *Sorter) Close() {
	if s.runs != nil {
		s.runs.close()
	}
	*s = Sorter{budget: s.budget, spill: s.spill, ctx: s.ctx}
}
