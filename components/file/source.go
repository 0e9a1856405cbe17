package file

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/message"
)

// source is one file of the input.
type source struct {
	name     string // as the user wrote it
	open     func() (io.ReadCloser, error)
	size     int64
	position int64 // how far the latest pass has read
	encoding encoding.Encoding
	layout   *delimited.Layout
	cells    []int // the cell that holds each column of the schema
}

func (s *source) explain(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if message.Of(err) == message.Unexpected {
		return message.FileUnreadable.Errorf("cannot read %s: %w", s.name, err)
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

// countingReader tells the source how far it has been read.
type countingReader struct {
	io.Reader
	source *source
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.source.position += int64(n)
	return n, err
}

func (s *source) ending() string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(s.name), ".gz"))
}

// withText lends the file's contents as UTF-8.
func (s *source) withText(use func(io.Reader) error) error {
	file, err := s.open()
	if err != nil {
		return s.explain(err)
	}
	defer file.Close()
	s.position = 0
	var contents io.Reader = bufio.NewReaderSize(countingReader{file, s}, 64<<10)
	if strings.EqualFold(filepath.Ext(s.name), ".gz") {
		if contents, err = gzip.NewReader(contents); err != nil {
			return s.explain(err)
		}
	}
	return use(transform.NewReader(contents, unicode.BOMOverride(s.encoding.NewDecoder())))
}

var otherFormats = []string{".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson", ".xml", ".zip", ".zst"}

func (s *source) findLayout(format string, options delimited.Options) error {
	if format == "auto" && slices.Contains(otherFormats, s.ending()) {
		return message.FileLayout.Errorf("%s: only delimited text can be read; save it as CSV, or set format to csv if it is that already", s.name)
	}
	return s.withText(func(text io.Reader) error {
		sample, err := io.ReadAll(io.LimitReader(text, delimited.SampleBytes))
		if err == nil {
			s.layout, err = delimited.FindLayout(sample, options)
		}
		if err != nil {
			return s.explain(err)
		}
		return nil
	})
}

var errEnoughRows = errors.New("enough rows have been read")

// each passes every row to use, and returns the number of blank rows.
func (s *source) each(use func(*formats.Row) error) (blank int, err error) {
	err = s.withText(func(text io.Reader) error {
		rows, err := s.layout.NewReader(text)
		for err == nil {
			var row *formats.Row
			if row, err = rows.Next(); err == nil {
				if err := use(row); err != nil {
					return err
				}
			}
		}
		if blank = rows.Skipped(); !errors.Is(err, io.EOF) {
			return s.explain(err)
		}
		return nil
	})
	return blank, err
}
