package extsort

import (
	"bufio"
	"bytes"
	"container/heap"
	"context"
	"errors"
	"io"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
)

// runFile holds sorted runs end to end, so that a sort needs one descriptor however many runs it has.
type runFile struct {
	file       *tempfile.File
	out        *bufio.Writer
	runs       []run
	start, end int64 // of the run being written
}

type run struct{ start, size int64 }

func diskError(err error) error {
	if err == nil {
		return nil
	}
	return errcode.SpillFailed.Errorf("cannot sort rows in the temporary folder (set TMPDIR to use another): %w", err)
}

func newRunFile(bufferSize int) (*runFile, error) {
	file, err := tempfile.New("sort")
	if err != nil {
		return nil, diskError(err)
	}
	return &runFile{file: file, out: bufio.NewWriterSize(file, bufferSize)}, nil
}

func (f *runFile) close() {
	_ = f.file.Close()
}

func (f *runFile) write(p pair) error {
	written, err := f.out.Write(p)
	f.end += int64(written)
	return diskError(err)
}

func (f *runFile) endRun() error {
	f.runs = append(f.runs, run{f.start, f.end - f.start})
	f.start = f.end
	return diskError(f.out.Flush())
}

// mergeGroups returns a new file in which each group of width neighbouring runs has become one.
func (f *runFile) mergeGroups(ctx context.Context, width int) (*runFile, error) {
	fewer, err := newRunFile(f.out.Size())
	if err != nil {
		return nil, err
	}

	for group := range slices.Chunk(f.runs, width) {
		err = f.merge(group, cancellable(ctx, fewer.write))
		if err == nil {
			err = fewer.endRun()
		}
		if err != nil {
			fewer.close()
			return nil, err
		}
	}

	return fewer, nil
}

func (f *runFile) merge(runs []run, use func(pair) error) error {
	open := make(cursors, len(runs))
	for i, r := range runs {
		open[i] = &cursor{rank: i, in: bufio.NewReaderSize(io.NewSectionReader(f.file, r.start, r.size), f.out.Size())}
		if err := open[i].advance(); err != nil {
			return diskError(err)
		}
	}

	for heap.Init(&open); len(open) > 0; {
		if err := use(open[0].current); err != nil {
			return err
		}
		switch err := open[0].advance(); {
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		case err != nil:
			return diskError(err)
		default:
			heap.Fix(&open, 0)
		}
	}

	return nil
}

// cursor reads one run.
type cursor struct {
	in      *bufio.Reader
	rank    int // an earlier run wins a tie, which keeps the sort stable
	current pair
	key     []byte
}

// advance returns io.EOF at the end of the run.
func (c *cursor) advance() error {
	header, err := c.in.Peek(headerSize)
	if err != nil {
		return err
	}
	size := pair(header).size()
	c.current = slices.Grow(c.current[:0], size)[:size]
	_, err = io.ReadFull(c.in, c.current)
	c.key = c.current.key()
	return err
}

// cursors is a heap with the least pair on top.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }

func (h cursors) Less(i, j int) bool {
	order := bytes.Compare(h[i].key, h[j].key)
	return order < 0 || order == 0 && h[i].rank < h[j].rank
}

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
