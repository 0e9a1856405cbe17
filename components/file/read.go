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
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
	"stevedore/internal/spill/download"
)

// reader is the step of Read file. It finds the files, has its parts work out their columns and types, and reads the rows.
type reader struct {
	config
	listing *builtinapi.FileListing // nil unless another step has found the file
	caches  []*download.Cache       // that it must close

	columns   columnSet
	inference typeInference
	parser    rowParser
	replay    *replay // nil unless it is reading rejects again

	blank, leftOut int64
}

func newReader() *reader {
	r := &reader{}
	r.columns.config = &r.config
	r.inference.columns = &r.columns
	r.parser.columns = &r.columns
	r.parser.inference = &r.inference
	return r
}

// UseListing lets Staging hand over a file that its own wildcard has matched.
func (r *reader) UseListing(listing builtinapi.FileListing) { r.listing = &listing }

func (r *reader) Prepare(ctx context.Context, node components.Node) (_ record.Schema, err error) {
	r.settings, err = r.check()
	if err != nil {
		return nil, err
	}

	for _, pattern := range append([]string{r.Path}, r.MorePaths...) {
		found, err := r.find(ctx, node, pattern)
		if err != nil {
			return nil, err
		}
		r.columns.sources = append(r.columns.sources, found...)
	}

	requested := connectors.SchemaOf(node.RequestedColumns())
	r.known = r.knownNames(requested)
	layouts := layoutFinder{config: &r.config, first: r.columns.sources[0]}
	r.columns.naming = builtinapi.Of(node).Naming()
	for _, s := range r.columns.sources {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := layouts.findLayout(ctx, s, node.Designing()); err != nil {
			return nil, cmp.Or(ctx.Err(), s.explain(s.withEncodingAnswers(ctx, err)))
		}
		for _, note := range s.Notes {
			node.Log(slog.LevelInfo, s.name+": "+note)
		}
	}

	if err := r.columns.resolveColumns(node, requested); err != nil {
		return nil, err
	}
	if err := r.inference.resolveTypes(ctx, node, requested); err != nil {
		return nil, err
	}

	return r.columns.schema, r.parser.makeConverters(node)
}

func (r *reader) find(ctx context.Context, node components.Node, pattern string) ([]*source, error) {
	found, err := r.findSources(ctx, node, pattern)
	if err != nil {
		return nil, components.ErrorIn("path", err)
	}

	for _, s := range found {
		if r.listing != nil {
			s.partitions = r.listing.Partitions
		}
		s.encoding = r.encoding
		s.compression = cmp.Or(r.Compression, auto)
		if s.compression == auto {
			s.compression = formats.NamingOf(s.name).Compression
		}
	}

	return found, nil
}

func (r *reader) Run(ctx context.Context, node components.Node) error {
	defer r.reportChanges(node)
	b := &batcher{parser: &r.parser, node: node, batch: record.NewBatch(r.columns.schema)}
	for _, s := range r.columns.sources {
		b.total += s.size
	}
	for _, s := range r.columns.sources {
		if err := r.readFile(ctx, node, s, b); err != nil {
			return err
		}
	}
	node.Progress(b.total, b.total)
	return node.Emit(ctx, "out", b.batch)
}

func (r *reader) readFile(ctx context.Context, node components.Node, s *source, b *batcher) error {
	p := &pass{stopped: ctx.Err}
	if !node.Designing() {
		p.hash = newChecksum()
	}
	if s.stored != nil {
		s.stored.cache.StopKeeping(s.stored.object)
	}

	r.parser.startFile(ctx, &s.rowLayout, s.group)
	b.source = s
	b.pass = p
	omitted, err := s.copyRows(p, batchSink{ctx, b})
	b.done += s.size
	r.blank += omitted.Blank
	r.leftOut += omitted.Count
	logOmissions(node, s.name, omitted)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}

	if p.hash != nil {
		s.read = components.InputFile{Name: s.name, Size: p.size, SHA256: p.hash.String()}
		node.RecordFile(withOmissions(s.read, omitted))
	}

	return nil
}

func withOmissions(file components.InputFile, omitted formats.Omissions) components.InputFile {
	file.Blank = omitted.Blank
	file.LeftOut = omitted.Count
	for _, line := range omitted.Lines {
		file.LeftOutLines = append(file.LeftOutLines, components.LeftOutLine(line))
	}
	return file
}

func logOmissions(node components.Node, file string, omitted formats.Omissions) {
	const maxLogged = 5
	logged := 0
	for _, line := range omitted.Lines {
		if line.Text != "" && logged < maxLogged {
			excerpt := formats.Excerpt([]byte(line.Text), 100)
			node.Log(slog.LevelInfo, fmt.Sprintf("%s: line %d is left out (%s): %s", file, line.Line, line.Reason, excerpt))
			logged++
		}
	}

	if logged == maxLogged {
		node.Log(slog.LevelInfo, fmt.Sprintf("%s: lines left out in all: %d", file, omitted.Count))
	}
	if omitted.Blank > 0 {
		node.Log(slog.LevelInfo, fmt.Sprintf("%s: blank rows skipped: %d", file, omitted.Blank))
	}
}

type namedCount struct {
	verb  string
	count int64
}

func (c changes) namedCounts() []namedCount {
	return []namedCount{{"trimmed", c.trimmed}, {"rounded", c.rounded}, {"cut", c.cut}, {"stripped", c.stripped}}
}

func (r *reader) setVariables(node components.Node) {
	for _, t := range append(r.parser.changes.namedCounts(), namedCount{"blank", r.blank}, namedCount{"left_out", r.leftOut}) {
		node.SetVariable(t.verb+"_count", record.IntValue(t.count))
	}
}

func (r *reader) reportChanges(node components.Node) {
	r.setVariables(node)
	for _, t := range r.parser.changes.namedCounts() {
		if t.count > 0 {
			node.Log(slog.LevelInfo, fmt.Sprintf("values %s: %d", t.verb, t.count))
		}
	}
}

// Close also logs what the rules changed in a replay, whose end is told in no other way.
func (r *reader) Close() error {
	for _, s := range r.columns.sources {
		if s.local != nil {
			s.local.close()
		}
	}
	for _, cache := range r.caches {
		_ = cache.Close() // it holds only copies
	}
	if r.replay != nil && r.parser.changes != (changes{}) {
		r.reportChanges(r.replay.node)
	}
	return nil
}

// LocateField points to the field of a row that a later node rejected.
func (r *reader) LocateField(reject record.Reject) (mark [2]int, ok bool) {
	i := slices.IndexFunc(r.columns.sources, func(s *source) bool { return s.name == reject.File })
	column := r.columns.schema.Index(reject.Field)
	if i < 0 || column < 0 {
		return mark, false
	}
	c := &r.columns.sources[i].rowLayout
	row := c.cutter().SplitRow([]byte(reject.Raw))
	if row.Fault != nil {
		return mark, false
	}
	cell := c.cell(row, column)
	return [2]int{cell.Start, cell.End}, true
}
