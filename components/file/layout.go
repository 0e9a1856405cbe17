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
	"stevedore/internal/formats/jsonl"
	"stevedore/internal/formats/parquetfile"
	"stevedore/internal/formats/xlsx"
	"stevedore/internal/formats/xmlfile"
)

// layoutFinder has each file's format find its header and the shape of its rows.
type layoutFinder struct {
	*config
	first     *source
	sharedXML *xmlfile.Shared
	// showsAll reads every row as it stands, for a look at the file.
	showsAll bool
}

func (f *layoutFinder) findLayout(ctx context.Context, s *source, designing bool) error {
	format := f.formatOf(s.name)
	decoded, err := s.checkKind(ctx, format, f.Format == auto)
	if err != nil {
		return err
	}

	s.hasNames = f.Header
	s.footer = f.SkipFooter
	sample := 0
	if designing {
		sample = sampleRows
	}

	switch format {
	case formats.XML:
		return s.findXML(ctx, xmlfile.Options{Records: f.Records, Sample: sample, Decoded: decoded, Shared: f.sharedXML})
	case formats.Parquet:
		return findParquet(ctx, s)
	case formats.JSON, formats.JSONLines:
		options := jsonl.Options{Lines: format == formats.JSONLines, Records: f.Records, Sample: sample}
		return s.findJSON(ctx, jsonl.Shape{Flatten: f.Flatten, Decoded: decoded}, options)
	}

	if !f.showsAll {
		s.extraRows = f.ExtraRows
	}

	switch format {
	case formats.Excel:
		return f.findSheet(ctx, s)
	case formats.FixedWidth:
		return f.findFixed(ctx, s, decoded)
	}

	return f.findDelimited(ctx, s, decoded)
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
	s.rowLayout.List = &jsonl.List{Columns: len(s.Names)}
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

func (f *layoutFinder) findDelimited(ctx context.Context, s *source, decoded bool) error {
	sample := samples.Get().(*bytes.Buffer)
	defer samples.Put(sample)
	return s.withText(&pass{stopped: ctx.Err}, func(text io.Reader) error {
		sample.Reset()
		if _, err := sample.ReadFrom(io.LimitReader(text, delimited.SampleBytes)); err != nil {
			return err
		}

		given := delimited.Shape{Dialect: f.dialect, Decoded: decoded}
		layout, err := delimited.FindLayout(sample.Bytes(), given, formats.NamingOf(s.name).Delimiter, f.headerOptions())
		if err != nil {
			return err
		}

		sameHeader := slices.EqualFunc(layout.HeaderRows, f.first.HeaderRows, slices.Equal)
		if sameHeader && slices.Equal(layout.Names, f.first.Names) { // one copy will do, for there may be very many files
			layout.Names = f.first.Names
			layout.HeaderRows = f.first.HeaderRows
		}

		s.Head = layout.Head
		s.rowLayout.Delimited = &layout.Shape
		if layout.QuotesAll && !f.EmptyIsNull {
			const note = `every field has quotes, and "" is read as the empty text; turn on empty_is_null if it means a missing value`
			s.Notes = append(s.Notes, note)
		}

		s.readAsText(layout.NewReader)
		return nil
	})
}

func (f *layoutFinder) findFixed(ctx context.Context, s *source, decoded bool) error {
	return s.withText(&pass{stopped: ctx.Err}, func(text io.Reader) error {
		layout, err := fixedwidth.FindLayout(text, fixedwidth.Shape{Widths: f.widths, Decoded: decoded}, f.headerOptions())
		if err != nil {
			return err
		}
		s.Head = layout.Head
		s.rowLayout.Fixed = &layout.Shape
		s.readAsText(layout.NewReader)
		return nil
	})
}

func (s *source) findJSON(ctx context.Context, given jsonl.Shape, options jsonl.Options) error {
	withText := func(use func(io.Reader) error) error { return s.withText(&pass{stopped: ctx.Err}, use) }
	layout, err := jsonl.FindLayout(withText, given, options)
	if err != nil {
		return err
	}
	s.Head = layout.Head
	s.hasNames = true
	s.keysApart = layout.DistinctByCase
	s.nullKeys = layout.NullKeys
	s.rowLayout.JSON = &layout.Shape
	s.readAsText(layout.NewReader)
	return nil
}

func (f *layoutFinder) findSheet(ctx context.Context, s *source) error {
	return s.withAccess(&pass{stopped: ctx.Err}, func(contents io.ReaderAt, size int64) error {
		options := xlsx.Options{
			Options: f.headerOptions(), Sheet: f.Sheet, FillMerged: f.FillMerged, MergedAsNull: f.MergedAsNull || f.showsAll,
			AnySheet: f.showsAll,
		}
		options.Stopped = ctx.Err
		layout, err := xlsx.FindLayout(contents, size, options)
		if err != nil {
			return err
		}
		s.Head = layout.Head
		s.readByAccess(layout.NewReader)
		return nil
	})
}

func findParquet(ctx context.Context, s *source) error {
	return s.withAccess(&pass{stopped: ctx.Err}, func(contents io.ReaderAt, size int64) error {
		rows, err := parquetfile.NewReader(contents, size)
		if err != nil {
			return err
		}
		s.Head = rows.Head
		s.hasNames = true
		s.readByAccess(func(contents io.ReaderAt, size int64) (formats.Reader, error) {
			return parquetfile.NewReader(contents, size)
		})
		return nil
	})
}
