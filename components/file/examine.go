package file

import (
	"context"
	"errors"
	"io"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
	"stevedore/internal/formats/profile"
)

var _ builtinapi.FileExaminer = (*reader)(nil)

// FirstLines returns the start of the first file. A long line is cut, and bad bytes show as U+FFFD.
func (r *reader) FirstLines(ctx context.Context, node components.Node, count int) (lines []string, err error) {
	const longest, sampleBytes = 2000, 4 << 20
	r.encoding, err = r.findEncoding()
	if err != nil {
		return nil, err
	}

	files, err := r.finder.findFiles(ctx, node, []string{r.Path})
	if err != nil {
		return nil, err
	}
	if err := r.expander.expand(ctx, node, files[0]); err != nil {
		return nil, err
	}

	add := func(line []byte) { lines = append(lines, formats.Excerpt(line, longest)) }
	s := files[0].sources[0]
	if format := r.formatOf(s.name); format == formats.Excel || format == formats.Parquet {
		r.Header = false
		r.SkipLines = new(0)
		r.SkipFooter = 0
		layouts := layoutFinder{config: &r.config, first: s, showsAll: true}
		if err := layouts.findLayout(ctx, s, true); err != nil {
			return nil, s.explain(err)
		}

		_, err = eachRow(ctx, []*source{s}, max(1, count), func(_ *source, row *formats.Row) error {
			for len(lines) < min(count, int(row.Line-1)) { // the blank rows of a sheet
				add(nil)
			}
			add(row.Raw)
			return nil
		})
		return lines[:min(len(lines), count)], err
	}

	if r.formatOf(s.name) == formats.XML && s.encoding == nil {
		_ = s.useDeclaredEncoding(ctx) // the lines are of use even if it is not known
	}

	err = s.withText(&pass{stopped: ctx.Err}, func(text io.Reader) error {
		for all := formats.NewLines(io.LimitReader(text, sampleBytes)); len(lines) < count; {
			line, err := all.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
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
	studies := make([]*profile.Profiler, len(r.columns.schema))
	spellings := make([]*locale.Profile, len(r.columns.schema))
	for i, field := range r.columns.schema {
		studies[i] = profile.NewProfiler(field)
		spellings[i] = &studies[i].Values
	}

	complete, err := eachRow(ctx, r.columns.sources, limit, func(s *source, row *formats.Row) error {
		found.Rows++
		if row.Fault != nil {
			found.Malformed++
			return nil
		}
		for i, study := range studies {
			c, cell := &r.parser.converters[i], s.rowLayout.cell(row, i)
			study.Observe(cell, c.isNull(cell.Text, cell.Quoted, r.columns.schema[i].Type.Kind == record.Text))
			c.addTo(&study.Values, cell, row.Line, false)
		}
		return nil
	})
	found.Sampled = !complete
	if err != nil {
		return found, err
	}

	seen := &fileGroup{commaLikely: r.inference.groups[0].commaLikely}
	seen.sample = seen.learnHabits(spellings)
	var current *source
	for i, study := range studies {
		study.Plan(r.columns.localeOf(i, seen), func(reading profile.Interpretation) profile.Appender {
			c := r.parser.converters[i]
			c.parser.Options = reading.Options
			if reading.Type != r.columns.schema[i].Type {
				c.normalize = nil
				c.parser.IsNumber = true // as it would be once the fix is applied
			}

			f := seen
			whole := func() locale.Conventions { return f.sample[i] }
			return func(values *record.Column, cell *formats.Cell, raw []byte) error {
				if len(r.inference.groups) > 1 {
					f = current.group
				}
				c.useLocaleOf(f, i, whole)
				c.startFile(&current.rowLayout, i, false)
				return c.append(values, cell, raw)
			}
		})
	}

	_, err = eachRow(ctx, r.columns.sources, limit, func(s *source, row *formats.Row) error {
		current = s
		for i := 0; i < len(studies) && row.Fault == nil; i++ {
			studies[i].Try(s.rowLayout.cell(row, i), s.name, row)
		}
		return nil
	})
	for i, study := range studies {
		found.Columns = append(found.Columns, study.Column(r.parser.converters[i].Trim, r.parser.converters[i].StripNUL))
	}

	return found, err
}
