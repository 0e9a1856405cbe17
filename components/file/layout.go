package file

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"

	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/fixedwidth"
	"stevedore/internal/formats/heading"
	"stevedore/internal/formats/jsonl"
	"stevedore/internal/formats/parquetfile"
	"stevedore/internal/formats/workbook"
	"stevedore/internal/message"
)

// This file hands each source to its format.

func (r *reader) findLayout(ctx context.Context, s *source, designing bool) error {
	s.hasNames, s.footer = r.Header, r.SkipFooter
	switch format := r.formatOf(s.name); format {
	case formats.Excel:
		return r.findSheet(s)
	case formats.Parquet:
		return findParquet(s)
	default:
		decoded, err := s.checkIsText(r.Format == auto)
		switch {
		case err != nil:
			return err
		case format == formats.CSV:
			return r.findDelimited(s, decoded)
		case format == formats.FixedWidth:
			return r.findFixed(s, decoded)
		}
		options := jsonl.Options{Lines: format == formats.JSONLines, Records: r.Records}
		if designing {
			options.Sample = sampleRows
		}
		return s.findJSON(ctx, jsonl.Shape{Flatten: r.Flatten, Decoded: decoded}, options)
	}
}

var (
	otherEndings = []string{".xls", ".xlsb", ".ods", ".numbers", ".xml", ".html", ".pdf", ".avro", ".orc", ".zip", ".7z", ".tar", ".tgz", ".bz2", ".xz"}
	signatures   = map[string]string{
		"PK\x03\x04":       "a workbook or a zip file; set format to xlsx, or unzip it",
		"\xd0\xcf\x11\xe0": "an old Excel workbook; save it as .xlsx or CSV",
		"PAR1\x15":         "Parquet; set format to parquet",
		"\x1f\x8b":         "compressed; set compression to gzip",
		"\x28\xb5\x2f\xfd": "compressed; set compression to zstd",
	}
)

// checkIsText says what a file is if it is plainly no text, and otherwise whether it goes through a decoder.
func (s *source) checkIsText(byEnding bool) (decoded bool, err error) {
	if ending := formats.NamingOf(s.name).Ending; byEnding && slices.Contains(otherEndings, ending) {
		return false, message.FileLayout.Errorf("%s files cannot be read; unpack it or save it as CSV or .xlsx, or set format if it is one of those already", ending)
	}
	err = s.withBytes(&pass{}, func(contents *bufio.Reader) error {
		start, _ := contents.Peek(8) // reading it meets any error again
		for signature, what := range signatures {
			if bytes.HasPrefix(start, []byte(signature)) {
				return message.FileLayout.Errorf("it is not text, but %s", what)
			}
		}
		decoded = s.encoding != nil && !bytes.HasPrefix(start, []byte("\uFEFF")) || bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
		return nil
	})
	return decoded, err
}

func (r *reader) heading() heading.Options {
	return heading.Options{Header: r.Header, SkipLines: r.SkipLines, KeepBlankRows: r.KeepBlankRows}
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
			return use(rows)
		})
	}
}

func (r *reader) findDelimited(s *source, decoded bool) error {
	return s.withText(&pass{}, func(text io.Reader) error {
		sample, err := io.ReadAll(io.LimitReader(text, delimited.SampleBytes))
		if err != nil {
			return err
		}
		layout, err := delimited.FindLayout(sample, delimited.Shape{Dialect: r.dialect, Decoded: decoded}, formats.NamingOf(s.name).Delimiter, r.heading())
		if err == nil {
			if first := r.sources[0]; slices.Equal(layout.Names, first.Names) {
				layout.Names = first.Names // there may be very many files
			}
			if s.Head, s.cutting.Delimited = layout.Head, &layout.Shape; layout.QuotesAll && !r.EmptyIsNull {
				s.Warnings = append(s.Warnings, `every field has quotes, and "" is read as the empty text; turn on empty_is_null if it means a missing value`)
			}
			s.readAsText(layout.NewReader)
		}
		return err
	})
}

func (r *reader) findFixed(s *source, decoded bool) error {
	return s.withText(&pass{}, func(text io.Reader) error {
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
		s.Head, s.hasNames, s.cutting.JSON = layout.Head, true, &layout.Shape
		s.readAsText(layout.NewReader)
	}
	return err
}

func (r *reader) findSheet(s *source) error {
	return s.withAccess(&pass{}, func(contents io.ReaderAt, size int64) error {
		layout, err := workbook.FindLayout(contents, size, workbook.Options{Options: r.heading(), Sheet: r.Sheet, FillMerged: r.FillMerged})
		if err == nil {
			s.Head = layout.Head
			s.readByAccess(layout.NewReader)
		}
		return err
	})
}

func findParquet(s *source) error {
	return s.withAccess(&pass{}, func(contents io.ReaderAt, size int64) error {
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
