package file

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/heading"
	"stevedore/internal/formats/spelling"
	"stevedore/internal/message"
)

type reader struct {
	readOptions
	settings

	sources []*source
	schema  record.Schema
	listed  []int // each column's item in Columns, from 1; 0 if it has none

	surveyed      []int
	sample, whole []spelling.Habits // whole is nil until it is known
	surveyErr     error

	converters []converter
	changes    changes
	blank      int

	noted  *notedLayout
	replay *replay
}

func (r *reader) Prepare(ctx context.Context, node components.Node) (_ record.Schema, err error) {
	if r.settings, err = r.check(); err != nil {
		return nil, err
	}
	for _, pattern := range append([]string{r.Path}, r.MorePaths...) {
		found, err := r.find(ctx, node, pattern)
		if err != nil {
			return nil, err
		}
		r.sources = append(r.sources, found...)
	}
	for _, s := range r.sources {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.findLayout(ctx, s, node.Designing()); err != nil {
			return nil, s.explain(err)
		}
		if s.warn(node, s.Warnings); s.local != nil && len(r.sources) > mostRecalled {
			s.local.found = nil // it will not be pinned, and takes much of a source's memory
		}
	}
	if err := r.settleColumns(ctx, node); err != nil {
		return nil, err
	}
	return r.schema, r.makeConverters(node)
}

func (r *reader) find(ctx context.Context, node components.Node, pattern string) ([]*source, error) {
	found, err := findSources(ctx, node, pattern, &r.readOptions)
	if err != nil {
		return nil, &components.PropertyError{Property: "path", Err: err}
	}
	for _, s := range found {
		if s.encoding, s.compression = r.encoding, cmp.Or(r.Compression, auto); s.compression == auto {
			s.compression = formats.NamingOf(s.name).Compression
		}
	}
	return found, nil
}

func (s *source) warn(node components.Node, warnings []string) {
	for _, warning := range warnings {
		node.Log(slog.LevelWarn, s.name+": "+warning)
	}
}

func (r *reader) makeConverters(node components.Node) (err error) {
	wanted := connectors.SchemaOf(node.Wanted())
	r.converters = make([]converter, len(r.schema))
	for i, field := range r.schema {
		c := &r.converters[i]
		if *c, err = r.newConverter(i, field.Type, r.spellingsOf(i), &r.changes); err != nil {
			return &components.PropertyError{Property: "columns", Item: r.listed[i], Err: message.InvalidProperty.Errorf("%w", err)}
		}
		if !c.Cut {
			continue
		}
		if at := wanted.Index(field.Name); at >= 0 && wanted[at].Type.Kind == record.Text {
			c.check = node.Wanted()[at].Check
		}
	}
	return nil
}

func (r *reader) Run(ctx context.Context, node components.Node) error {
	defer r.reportChanges(node)
	for i := range r.converters {
		parser := &r.converters[i].parser
		parser.Sample, parser.Whole = r.sample[i], func() spelling.Habits { return r.wholeHabits(ctx, i) }
	}
	b := &batcher{reader: r, node: node, batch: record.NewBatch(r.schema)}
	for _, s := range r.sources {
		b.total += s.size
	}
	for _, s := range r.sources {
		if err := r.readFile(ctx, node, s, b); err != nil {
			return err
		}
	}
	node.Progress(b.total, b.total)
	return node.Emit(ctx, "out", b.batch)
}

func (r *reader) readFile(ctx context.Context, node components.Node, s *source, b *batcher) error {
	p := &pass{}
	if !node.Designing() {
		p.hash = newChecksum()
	}
	r.startOn(&s.cutting)
	if b.source, b.pass, b.watch = s, p, nil; s.cutting.JSON == nil && s.Types == nil {
		b.watch = &heading.Watch{Names: s.Names}
	}
	remarks, err := s.eachBlock(p,
		func(block *formats.Block) error { return b.addBlock(ctx, block) },
		func(row *formats.Row) error { return b.addRow(ctx, row) })
	if b.done += s.size; err != nil {
		return err
	}
	if p.hash != nil {
		s.read = components.InputFile{Name: s.name, Size: p.size, SHA256: p.hash.String()}
		node.RecordFile(s.read)
	}
	if s.warn(node, remarks.Warnings); b.watch != nil {
		s.warn(node, b.watch.Warnings())
	}
	if r.blank += remarks.Blank; remarks.Blank > 0 {
		node.Log(slog.LevelInfo, fmt.Sprintf("%s: blank rows skipped: %d", s.name, remarks.Blank))
	}
	return nil
}

// startOn readies the converters for the rows of one file.
func (r *reader) startOn(c *cutting) {
	for i := range r.converters {
		r.converters[i].jsonAsIs = c.JSON != nil
	}
}

type tally struct {
	verb  string
	count int64
}

func (c changes) tallies() []tally {
	return []tally{{"trimmed", c.trimmed}, {"rounded", c.rounded}, {"cut", c.cut}, {"stripped", c.stripped}}
}

func (r *reader) setVariables(node components.Node) {
	for _, t := range append(r.changes.tallies(), tally{"blank", int64(r.blank)}) {
		node.SetVariable(t.verb+"_count", record.IntValue(t.count))
	}
}

func (r *reader) reportChanges(node components.Node) {
	r.setVariables(node)
	for _, t := range r.changes.tallies() {
		if t.count > 0 {
			node.Log(slog.LevelInfo, fmt.Sprintf("values %s: %d", t.verb, t.count))
		}
	}
}

// Close also logs what the rules changed in a replay, whose end is told in no other way.
func (r *reader) Close() error {
	for _, s := range r.sources {
		if s.local != nil {
			s.local.unpin()
		}
	}
	if r.replay != nil && r.changes != (changes{}) {
		r.reportChanges(r.replay.node)
	}
	return nil
}

// Locate points to the field of a row that a later node rejected.
func (r *reader) Locate(reject record.Reject) (mark [2]int, ok bool) {
	i, column := slices.IndexFunc(r.sources, func(s *source) bool { return s.name == reject.File }), r.schema.Index(reject.Field)
	if i < 0 || column < 0 {
		return mark, false
	}
	c := &r.sources[i].cutting
	row := c.cutter().Cut([]byte(reject.Raw))
	if row.Fault != nil {
		return mark, false
	}
	cell := row.Cells[c.Cells[column]]
	return [2]int{cell.Start, cell.End}, true
}
