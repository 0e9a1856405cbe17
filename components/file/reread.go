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

// mostHeldOpen bounds the files that are held open for a rereader.
const mostHeldOpen = 64

// rereader finds rows in their files again. It borrows the reader's parser, which is safe only once the reader has run.
type rereader struct {
	parser  *rowParser
	sources []*source

	source *source // the one that it is in
	line   int64   // of the row that is wanted, or was last found
	next   func() (*formats.Row, error, bool)
	stop   func()
}

// NewRereader offers only what is quick to read twice: delimited files on this machine.
func (r *reader) NewRereader() builtinapi.Rereader {
	sources := r.columns.sources
	if len(sources) > mostHeldOpen {
		return nil
	}
	for _, s := range sources {
		if s.local == nil || s.rowLayout.Delimited == nil || !s.local.holdOpen() {
			return nil
		}
	}
	return &rereader{parser: &r.parser, sources: sources, stop: func() {}}
}

func (r *rereader) Append(ctx context.Context, batch *record.Batch, origin record.Origin) error {
	if r.source == nil || r.source.name != origin.File || origin.Line <= r.line {
		if err := r.begin(ctx, origin.File); err != nil {
			return err
		}
	}

	r.line = origin.Line
	row, err, _ := r.next()
	if err != nil {
		return err
	}
	if row == nil || row.Line != origin.Line {
		return errOverwritten(r.source)
	}

	counted := r.parser.changes
	defer func() { r.parser.changes = counted }() // the first reading has counted what the rules change
	if _, fault := r.parser.appendRow(batch, &r.source.rowLayout, row); fault != nil {
		return errOverwritten(r.source)
	}

	batch.EndRow(origin, row.Raw)
	return nil
}

// begin starts on a file, once it is sure that the bytes are those that were read. Any that were added since do not matter.
func (r *rereader) begin(ctx context.Context, name string) error {
	r.stop()
	s := r.sources[slices.IndexFunc(r.sources, func(s *source) bool { return s.name == name })]
	p := &pass{hash: newChecksum(), limit: s.read.Size, stopped: ctx.Err}
	if err := s.withBytes(p, func(*bufio.Reader) error { return nil }); err != nil {
		return cmp.Or(ctx.Err(), s.explain(err))
	}
	if p.hash.String() != s.read.SHA256 {
		return errOverwritten(s)
	}

	r.source = s
	r.parser.startFile(ctx, &s.rowLayout, s.group)
	r.next, r.stop = iter.Pull2(r.wantedRows(ctx))
	return nil
}

// wantedRows skips the rows before the line that is wanted at the time.
func (r *rereader) wantedRows(ctx context.Context) iter.Seq2[*formats.Row, error] {
	return func(yield func(*formats.Row, error) bool) {
		_, err := r.source.copyRows(&pass{limit: r.source.read.Size, stopped: ctx.Err}, skippingSink{line: &r.line, yield: yield})
		if err != nil && !errors.Is(err, errEnoughRows) {
			yield(nil, cmp.Or(ctx.Err(), err))
		}
	}
}

// Close leaves the files open, since after a failure the reader may still be at work on them.
func (r *rereader) Close() { r.stop() }

func errOverwritten(s *source) error {
	return errcode.FileChanged.Errorf("%s was overwritten during the load, so the rows that the server rejected cannot be kept, "+
		"and nothing was committed; run it again once the file is complete", s.name)
}

// skippingSink yields the rows from a line on. That line moves forward between two rows.
type skippingSink struct {
	line  *int64
	yield func(*formats.Row, error) bool
}

func (s skippingSink) Row(row *formats.Row) error {
	if row.Line >= *s.line && !s.yield(row, nil) {
		return errEnoughRows
	}
	return nil
}

func (s skippingSink) Block(block *formats.Block) error {
	for row := int64(0); ; row++ {
		row = max(row, *s.line-block.FirstLine)
		if row >= int64(block.Len()) {
			return nil
		}
		if err := s.Row(block.Row(int(row))); err != nil {
			return err
		}
	}
}

func (skippingSink) End() error { return nil }
