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

// A batch of this size stays in the processor's cache.
const batchBytes, batchRows = 256 << 10, 8192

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
		s.warn(node, s.Warnings)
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
	var done, total int64
	for _, s := range r.sources {
		total += s.size
	}
	batch, pendingBytes, pendingRows := record.NewBatch(r.schema), 0, 0
	for _, s := range r.sources {
		p, watch := &pass{}, heading.Watch{Names: s.Names}
		if !node.Designing() {
			p.hash = newChecksum()
		}
		r.startOn(&s.cutting)
		laidOutByHand := s.cutting.JSON == nil && s.Types == nil
		remarks, err := s.each(p, func(row *formats.Row) error {
			if laidOutByHand {
				watch.See(row)
			}
			if column, fault := r.take(batch, &s.cutting, row); r.surveyErr != nil {
				return r.surveyErr
			} else if fault == nil {
				batch.EndRow(record.Origin{File: s.name, Line: row.Line}, row.Raw)
			} else if err := node.Reject(r.rejectOf(batch, &s.cutting, record.Origin{File: s.name, Line: row.Line}, row, column), fault); err != nil {
				return err
			}
			// Each cell takes room in the batch, even an empty one.
			if pendingBytes, pendingRows = pendingBytes+len(row.Raw)+len(row.Cells), pendingRows+1; pendingBytes < batchBytes && pendingRows < batchRows {
				return nil
			}
			pendingBytes, pendingRows = 0, 0
			node.Progress(done+min(p.position, s.size), total)
			return node.Emit(ctx, "out", batch)
		})
		if done += s.size; err != nil {
			return err
		}
		if p.hash != nil {
			node.RecordFile(components.InputFile{Name: s.name, Size: p.size, SHA256: p.hash.String()})
		}
		s.warn(node, append(remarks.Warnings, watch.Warnings()...))
		if r.blank += remarks.Blank; remarks.Blank > 0 {
			node.Log(slog.LevelInfo, fmt.Sprintf("%s: blank rows skipped: %d", s.name, remarks.Blank))
		}
	}
	node.Progress(total, total)
	return node.Emit(ctx, "out", batch)
}

// startOn readies the converters for the rows of one file.
func (r *reader) startOn(c *cutting) {
	for i := range r.converters {
		r.converters[i].jsonAsIs = c.JSON != nil
	}
}

// take appends a row's values to the batch's columns. On a fault it appends and counts nothing, and returns the column to blame or -1.
func (r *reader) take(batch *record.Batch, c *cutting, row *formats.Row) (column int, fault error) {
	if row.Fault != nil {
		return slices.Index(c.Cells, row.FaultCell), row.Fault
	}
	before := r.changes
	for i := r.takeUsual(batch, c, row, 0); i < len(c.Cells); i = r.takeUsual(batch, c, row, i+1) {
		if fault = r.converters[i].append(&batch.Columns[i], &row.Cells[c.Cells[i]], row.Raw); fault != nil {
			r.changes = before
			batch.Truncate(batch.Len())
			return i, fault
		}
	}
	return -1, nil
}

// takeUsual appends values from a column on, and returns the first column that needs its converter. Most cells go no further than this.
func (r *reader) takeUsual(batch *record.Batch, c *cutting, row *formats.Row, i int) int {
	for ; i < len(c.Cells); i++ {
		cell := &row.Cells[c.Cells[i]]
		if !r.converters[i].usual || cell.Form != formats.Written || len(cell.Text) == 0 || !batch.Columns[i].AppendUsual(cell.Text) {
			break
		}
	}
	return i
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
