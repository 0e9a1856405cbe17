package file

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
)

// mostRecalled bounds the files that are held open.
const mostRecalled = 64

// recall finds rows in their files again. It borrows the reader's converters, which is safe only once the reader has run.
type recall struct {
	*reader
	source *source
	line   int64 // of the row that is wanted, or was last found
	next   func() (*formats.Row, error, bool)
	stop   func()
}

// OpenRecall offers only what is quick to read twice: delimited files on this machine.
func (r *reader) OpenRecall() builtinapi.Recall {
	isQuick := func(s *source) bool { return s.local != nil && s.cutting.Delimited != nil }
	if len(r.sources) > mostRecalled || slices.ContainsFunc(r.sources, func(s *source) bool { return !isQuick(s) || !s.local.pin() }) {
		return nil
	}
	return &recall{reader: r, stop: func() {}}
}

func (c *recall) Append(ctx context.Context, batch *record.Batch, origin record.Origin) error {
	if c.source == nil || c.source.name != origin.File || origin.Line <= c.line {
		if err := c.begin(ctx, origin.File); err != nil {
			return err
		}
	}
	c.line = origin.Line
	row, err, _ := c.next()
	if err != nil {
		return err
	}
	counted := c.changes
	defer func() { c.changes = counted }()
	if row == nil || row.Line != origin.Line {
		return c.source.changed()
	} else if _, fault := c.take(batch, &c.source.cutting, row); fault != nil {
		return c.source.changed()
	}
	batch.EndRow(origin, row.Raw)
	return nil
}

// begin starts on a file, once it is sure that the bytes are those that were read. Any that were added since do not matter.
func (c *recall) begin(ctx context.Context, name string) error {
	c.stop()
	s := c.sources[slices.IndexFunc(c.sources, func(s *source) bool { return s.name == name })]
	p := &pass{hash: newChecksum(), limit: s.read.Size, stopped: ctx.Err}
	if err := s.withBytes(p, func(*bufio.Reader) error { return nil }); err != nil {
		return cmp.Or(ctx.Err(), s.explain(err))
	} else if p.hash.String() != s.read.SHA256 {
		return s.changed()
	}
	c.source = s
	c.startOn(ctx, &s.cutting, s.family)
	c.next, c.stop = iter.Pull2(c.wantedRows(ctx))
	return nil
}

// wantedRows passes over the rows before the line that is wanted at the time.
func (c *recall) wantedRows(ctx context.Context) iter.Seq2[*formats.Row, error] {
	return func(yield func(*formats.Row, error) bool) {
		_, err := c.source.copyRows(&pass{limit: c.source.read.Size, stopped: ctx.Err}, offer{c, yield})
		if err != nil && !errors.Is(err, errEnoughRows) {
			yield(nil, cmp.Or(ctx.Err(), err))
		}
	}
}

// offer is the sink of wantedRows.
type offer struct {
	*recall
	yield func(*formats.Row, error) bool
}

func (o offer) Row(row *formats.Row) error {
	if row.Line >= o.line && !o.yield(row, nil) {
		return errEnoughRows
	}
	return nil
}

func (o offer) Block(block *formats.Block) (err error) {
	for row := int64(0); err == nil; row++ {
		row = max(row, o.line-block.FirstLine)
		if row >= int64(block.Len()) {
			break
		}
		err = o.Row(block.Row(int(row)))
	}
	return err
}

func (offer) End() error { return nil }

func (s *source) changed() error {
	return errcode.FileChanged.Errorf("%s was overwritten during the load, so the rows that the server rejected cannot be kept, and nothing was committed; "+
		"run it again once the file is complete", s.name)
}

// Close leaves the files pinned, since after a failure the reader may still be at work on them.
func (c *recall) Close() { c.stop() }
