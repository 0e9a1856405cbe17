package file

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/fixedwidth"
	"stevedore/internal/formats/headerline"
	"stevedore/internal/formats/jsonl"
	"stevedore/internal/formats/parquetfile"
	"stevedore/internal/formats/xlsx"
)

// This file hands each source to its format.

func (r *reader) findLayout(ctx context.Context, s *source, designing bool) error {
	format := r.formatOf(s.name)
	decoded, err := s.checkKind(ctx, format, r.Format == auto)
	if err != nil {
		return err
	}
	s.hasNames, s.footer = r.Header, r.SkipFooter
	switch format {
	case formats.Parquet:
		return findParquet(ctx, s)
	case formats.JSON, formats.JSONLines:
		options := jsonl.Options{Lines: format == formats.JSONLines, Records: r.Records}
		if designing {
			options.Sample = sampleRows
		}
		return s.findJSON(ctx, jsonl.Shape{Flatten: r.Flatten, Decoded: decoded}, options)
	}
	if !r.showsAll {
		s.extraRows = r.ExtraRows
	}
	switch format {
	case formats.Excel:
		return r.findSheet(ctx, s)
	case formats.FixedWidth:
		return r.findFixed(ctx, s, decoded)
	}
	return r.findDelimited(ctx, s, decoded)
}

func (r *reader) heading() headerline.Options {
	return headerline.Options{
		Header: r.Header, SkipLines: r.SkipLines, HeaderLines: r.HeaderLines, KeepBlankRows: r.KeepBlankRows, PadShortRows: r.PadShortRows,
		IsColumn: func(name string) bool { return len(r.known) > 0 && r.known[nameKey(name)] },
	}
}

func (s *source) readAsText(newReader func(io.Reader) (formats.Reader, error)) {
	s.withRows = func(p *pass, use func(formats.Reader) error) error {
		return s.withText(p, func(text io.Reader) error {
			rows, err := newReader(text)
			if err != nil {
				return err
			}
			return use(rows)
		})
	}
}

func (s *source) readByAccess(newReader func(io.ReaderAt, int64) (formats.Reader, error)) {
	s.cutting.List = &jsonl.List{Columns: len(s.Names)}
	s.withRows = func(p *pass, use func(formats.Reader) error) error {
		return s.withAccess(p, func(contents io.ReaderAt, size int64) error {
			rows, err := newReader(contents, size)
			if err != nil {
				return err
			}
			return use(stoppableRows{rows, p})
		})
	}
}

// stoppableRows is for the formats in which a few bytes can hold millions of rows.
type stoppableRows struct {
	formats.Reader
	pass *pass
}

func (s stoppableRows) Next() (*formats.Row, error) {
	if err := s.pass.check(); err != nil {
		return nil, err
	}
	return s.Reader.Next()
}

var samples = sync.Pool{New: func() any { return &bytes.Buffer{} }}

func (r *reader) findDelimited(ctx context.Context, s *source, decoded bool) error {
	sample := samples.Get().(*bytes.Buffer)
	defer samples.Put(sample)
	return s.withText(&pass{stopped: ctx.Err}, func(text io.Reader) error {
		sample.Reset()
		if _, err := sample.ReadFrom(io.LimitReader(text, delimited.SampleBytes)); err != nil {
			return err
		}
		layout, err := delimited.FindLayout(sample.Bytes(), delimited.Shape{Dialect: r.dialect, Decoded: decoded}, formats.NamingOf(s.name).Delimiter, r.heading())
		if err == nil {
			if first := r.sources[0]; slices.EqualFunc(layout.HeaderRows, first.HeaderRows, slices.Equal) && slices.Equal(layout.Names, first.Names) {
				layout.Names, layout.HeaderRows = first.Names, first.HeaderRows // there may be very many files
			}
			s.Head, s.cutting.Delimited = layout.Head, &layout.Shape
			if layout.QuotesAll && !r.EmptyIsNull {
				s.Notes = append(s.Notes, `every field has quotes, and "" is read as the empty text; turn on empty_is_null if it means a missing value`)
			}
			s.readAsText(layout.NewReader)
		}
		return err
	})
}

func (r *reader) findFixed(ctx context.Context, s *source, decoded bool) error {
	return s.withText(&pass{stopped: ctx.Err}, func(text io.Reader) error {
		layout, err := fixedwidth.FindLayout(text, fixedwidth.Shape{Widths: r.widths, Decoded: decoded}, r.heading())
		if err == nil {
			s.Head, s.cutting.Fixed = layout.Head, &layout.Shape
			s.readAsText(layout.NewReader)
		}
		return err
	})
}

func (s *source) findJSON(ctx context.Context, given jsonl.Shape, options jsonl.Options) error {
	layout, err := jsonl.FindLayout(func(use func(io.Reader) error) error { return s.withText(&pass{stopped: ctx.Err}, use) }, given, options)
	if err == nil {
		s.Head = layout.Head
		s.hasNames = true
		s.keysApart = layout.Apart
		s.cutting.JSON = &layout.Shape
		s.readAsText(layout.NewReader)
	}
	return err
}

func (r *reader) findSheet(ctx context.Context, s *source) error {
	return s.withAccess(&pass{stopped: ctx.Err}, func(contents io.ReaderAt, size int64) error {
		options := xlsx.Options{Options: r.heading(), Sheet: r.Sheet, FillMerged: r.FillMerged, MergedAsNull: r.MergedAsNull || r.showsAll, AnySheet: r.showsAll}
		options.Stopped = ctx.Err
		layout, err := xlsx.FindLayout(contents, size, options)
		if err == nil {
			s.Head = layout.Head
			s.readByAccess(layout.NewReader)
		}
		return err
	})
}

func findParquet(ctx context.Context, s *source) error {
	return s.withAccess(&pass{stopped: ctx.Err}, func(contents io.ReaderAt, size int64) error {
		rows, err := parquetfile.NewReader(contents, size)
		if err == nil {
			s.Head, s.hasNames = rows.Head, true
			s.readByAccess(func(contents io.ReaderAt, size int64) (formats.Reader, error) {
				return parquetfile.NewReader(contents, size)
			})
		}
		return err
	})
}
