package api

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/headerline"
)

// csvReader reads pages of delimited text, each with its own header.
type csvReader struct {
	options   *options
	delimiter string   // of the first page
	names     []string // of the first page
}

var delimiterNames = map[string]string{"tab": "\t", `\t`: "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}

func (r *csvReader) open(p *page) error {
	if len(p.start()) == 0 {
		return nil
	}

	sample, err := io.ReadAll(io.LimitReader(p.text(), delimited.SampleBytes))
	if err != nil {
		return errTempFile(err)
	}

	dialect := delimited.Dialect{Delimiter: cmp.Or(r.delimiter, delimiterNames[r.options.Delimiter], r.options.Delimiter), Quote: '"'}
	header := headerline.Options{Header: r.options.Header, SkipLines: &r.options.SkipLines, HeaderLines: 1}
	layout, err := delimited.FindLayout(sample, delimited.Shape{Dialect: dialect}, "", header)
	if err != nil {
		return err
	}

	isOneLine := !strings.ContainsAny(strings.TrimSpace(string(sample)), "\r\n")
	switch {
	case isOneLine && len(layout.Names) == 1 && formatByLabel(p.Header.Get("Content-Type")) != formats.CSV:
		return p.unexpected("the reply is a line of text, and not CSV")
	case r.names != nil && !slices.Equal(r.names, layout.Names):
		return p.unexpected("the reply has other columns than the first, which had %s", strings.Join(r.names, ", "))
	}

	r.names = layout.Names
	r.delimiter = layout.Delimiter
	p.shape = textLines
	p.eachRecord = func(use func([]byte) error) error { return eachRow(p, layout, use) }
	p.eachValue = func(raw []byte, use func(name, text []byte)) {
		cells := layout.SplitRow(raw).Cells
		for i := range min(len(cells), len(layout.Names)) {
			use([]byte(layout.Names[i]), cells[i].Text)
		}
	}
	return nil
}

func eachRow(p *page, layout *delimited.Layout, use func([]byte) error) error {
	rows, err := layout.NewReader(p.text())
	if err != nil {
		return err
	}

	var previous []byte // held back, since a preview may have cut the last row
	for {
		row, err := rows.Next()
		isEnd := errors.Is(err, io.EOF)
		if err != nil && !isEnd {
			return err
		}

		if previous != nil && (!isEnd || !p.isCut) {
			if err := use(previous); err != nil {
				return err
			}
		}
		if isEnd {
			return nil
		}
		previous = append(slices.Grow(previous[:0], 1), row.Raw...)
	}
}

func (r *csvReader) frame(file *recordFile) map[string]any {
	if r.names == nil {
		return linesReader{}.frame(file)
	}

	if r.options.Header {
		quoted := make([]string, len(r.names))
		for i, name := range r.names {
			quoted[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		file.head = []byte(strings.Join(quoted, r.delimiter) + "\n")
	}
	return map[string]any{"format": formats.CSV, "delimiter": r.delimiter, "header": r.options.Header, "skip_lines": 0, "header_lines": 1}
}
