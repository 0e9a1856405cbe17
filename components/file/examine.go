package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/profile"
	"stevedore/internal/formats/spelling"
)

// FirstLines returns the start of the first file. A long line is cut, and bad bytes show as U+FFFD.
func (r *reader) FirstLines(ctx context.Context, node components.Node, count int) (lines []string, err error) {
	const longest, sampleBytes = 2000, 4 << 20
	if r.encoding, err = r.findEncoding(); err != nil {
		return nil, err
	}
	found, err := r.find(ctx, node, r.Path)
	if err != nil {
		return nil, err
	}
	add := func(line []byte) {
		text := fmt.Sprintf("%.*s", longest, line)
		if len(text) < len(line) {
			text += "…"
		}
		lines = append(lines, strings.ToValidUTF8(text, "\uFFFD"))
	}
	s := found[0]
	if format := r.formatOf(s.name); format == formats.Excel || format == formats.Parquet {
		r.sources, r.Header, r.SkipLines, r.SkipFooter = found[:1], false, nil, 0
		if err := r.findLayout(ctx, s, true); err != nil {
			return nil, s.explain(err)
		}
		_, err = r.eachRow(ctx, max(1, count), func(_ *source, row *formats.Row) {
			for len(lines) < min(count, int(row.Line-1)) { // the blank rows of a sheet
				add(nil)
			}
			add(row.Raw)
		})
		return lines[:min(len(lines), count)], err
	}
	err = s.withText(&pass{}, func(text io.Reader) error {
		for all := formats.NewLines(io.LimitReader(text, sampleBytes)); len(lines) < count; {
			line, err := all.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			add(line)
		}
		return nil
	})
	return lines, s.explain(err)
}

// Profile describes the columns over the first rows or, with a limit of 0, over all.
func (r *reader) Profile(ctx context.Context, limit int) (found profile.Profile, err error) {
	studies := make([]*profile.Study, len(r.schema))
	for i, field := range r.schema {
		studies[i] = profile.NewStudy(field)
	}
	complete, err := r.eachRow(ctx, limit, func(s *source, row *formats.Row) {
		if found.Rows++; row.Fault != nil {
			found.Malformed++
			return
		}
		for i, study := range studies {
			c, cell := &r.converters[i], &row.Cells[s.cutting.Cells[i]]
			study.See(cell, c.isNull(cell.Text, cell.Quoted, r.schema[i].Type.Kind == record.Text))
			c.addTo(&study.Spellings, cell, row.Line)
		}
	})
	if found.Sampled = !complete; err != nil {
		return found, err
	}
	var current *source
	for i, study := range studies {
		habits := study.Spellings.Habits()
		study.Plan(r.spellingsOf(i), func(reading profile.Reading) profile.Appender {
			c := r.converters[i]
			if c.parser = (spelling.Parser{Options: reading.Options, Sample: habits, Whole: func() spelling.Habits { return habits }, Rounded: c.parser.Rounded}); reading.Type != r.schema[i].Type {
				c.respell, c.plain = nil, false
			}
			return func(values *record.Column, cell *formats.Cell, raw []byte) error {
				c.jsonAsIs = current.cutting.JSON != nil
				return c.append(values, cell, raw)
			}
		})
	}
	_, err = r.eachRow(ctx, limit, func(s *source, row *formats.Row) {
		current = s
		for i := 0; i < len(studies) && row.Fault == nil; i++ {
			studies[i].Try(&row.Cells[s.cutting.Cells[i]], s.name, row)
		}
	})
	for i, study := range studies {
		found.Columns = append(found.Columns, study.Column(r.converters[i].Trim, r.converters[i].StripNUL))
	}
	return found, err
}
