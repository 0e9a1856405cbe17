package file

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/spelling"
)

// A batch of this size stays in the processor's cache.
const batchBytes, batchRows = 256 << 10, 8192

type reader struct {
	readOptions

	sources []*source
	schema  record.Schema
	parsers []spelling.Parser

	surveyed  []int
	whole     []*spelling.Profile
	surveyErr error

	trimmed int64
}

func (r *reader) Prepare(ctx context.Context, node components.Node) (record.Schema, error) {
	layout, encoding, err := r.layout()
	if err != nil {
		return nil, err
	}
	spellings, err := r.spelling()
	if err != nil {
		return nil, err
	}
	for _, pattern := range append([]string{r.Path}, r.MorePaths...) {
		found, err := findSources(ctx, node, r.Connection, pattern)
		if err != nil {
			return nil, &components.PropertyError{Property: "path", Err: err}
		}
		r.sources = append(r.sources, found...)
	}
	for _, s := range r.sources {
		s.encoding = encoding
		if err := cmp.Or(ctx.Err(), s.findLayout(r.Format, layout)); err != nil {
			return nil, err
		}
		for _, warning := range s.layout.Warnings {
			node.Log(slog.LevelWarn, s.name+": "+warning)
		}
	}
	err = r.settleColumns(ctx, node, spellings)
	return r.schema, err
}

func (r *reader) Run(ctx context.Context, node components.Node) error {
	for i := range r.parsers {
		r.parsers[i].Whole = func() *spelling.Profile { return r.wholeProfile(ctx, i) }
	}
	var done, total int64
	for _, s := range r.sources {
		total += s.size
	}
	batch, pendingBytes, pendingRows := record.NewBatch(r.schema), 0, 0
	for _, s := range r.sources {
		blank, err := s.each(func(row *formats.Row) error {
			if err := r.take(node, batch, s, row); err != nil {
				return err
			}
			// Each cell takes room in the batch, even an empty one.
			if pendingBytes, pendingRows = pendingBytes+len(row.Raw)+len(row.Cells), pendingRows+1; pendingBytes < batchBytes && pendingRows < batchRows {
				return nil
			}
			pendingBytes, pendingRows = 0, 0
			node.Progress(done+s.position, total)
			return node.Emit(ctx, "out", batch)
		})
		if done += s.size; err != nil {
			return err
		}
		if blank > 0 {
			node.Log(slog.LevelInfo, fmt.Sprintf("%s: blank rows skipped: %d", s.name, blank))
		}
	}
	if r.trimmed > 0 {
		node.Log(slog.LevelInfo, fmt.Sprintf("values trimmed: %d", r.trimmed))
	}
	node.Progress(total, total)
	return node.Emit(ctx, "out", batch)
}

// take adds a row to the batch, or rejects it.
func (r *reader) take(node components.Node, batch *record.Batch, s *source, row *formats.Row) error {
	fault, faultCell := row.Fault, row.FaultCell
	for i := 0; i < len(s.cells) && fault == nil; i++ {
		faultCell = s.cells[i]
		fault = r.appendCell(&batch.Columns[i], &r.parsers[i], &row.Cells[faultCell])
	}
	if r.surveyErr != nil {
		return r.surveyErr
	}
	if fault == nil {
		batch.EndRow(record.Origin{File: s.name, Line: row.Line}, row.Raw)
		return nil
	}
	batch.Truncate(batch.Len())
	reject := record.Reject{File: s.name, Line: row.Line, Raw: string(row.Raw)}
	if i := slices.Index(s.cells, faultCell); i >= 0 {
		cell := row.Cells[faultCell]
		reject.Field, reject.Value, reject.Mark = r.schema[i].Name, string(cell.Text), [2]int{cell.Start, cell.End}
	}
	return node.Reject(reject, fault)
}

func (r *reader) appendCell(values *record.Column, parser *spelling.Parser, cell *formats.Cell) error {
	isText := values.Type.Kind == record.Text
	if text := cell.Text; len(text) > 0 && isInk(text[0]) && isInk(text[len(text)-1]) && string(text) != r.Null { // nothing to trim, and not NULL
		if isText {
			return values.AppendText(text)
		}
		return parser.Append(values, text)
	}
	if isText && r.Trim && !cell.Quoted {
		before := len(cell.Text)
		if cell.Text = bytes.TrimSpace(cell.Text); len(cell.Text) < before {
			r.trimmed++
		}
	}
	switch {
	case r.isNull(cell, isText):
		values.AppendNull()
		return nil
	case isText, values.Type.Kind == record.JSON:
		return values.AppendText(cell.Text)
	}
	return parser.Append(values, bytes.TrimSpace(cell.Text))
}

// isInk tells a byte that is no part of any space.
func isInk(b byte) bool { return ' ' < b && b <= '~' }

// isNull tells NULL from the empty text. No type but text has an empty value, so there "" and spaces are NULL too.
func (r *reader) isNull(cell *formats.Cell, isText bool) bool {
	text := cell.Text
	if !isText {
		text = bytes.TrimSpace(text)
	}
	return (len(text) == 0 || string(text) == r.Null) && (!cell.Quoted || !isText)
}

// Locate points to the field of a row that a later node rejected.
func (r *reader) Locate(reject record.Reject) (mark [2]int, ok bool) {
	i, column := slices.IndexFunc(r.sources, func(s *source) bool { return s.name == reject.File }), r.schema.Index(reject.Field)
	if i < 0 || column < 0 {
		return mark, false
	}
	return r.sources[i].layout.Locate(reject.Raw, r.sources[i].cells[column])
}
