// Package fixedwidth reads text in which each column takes a set number of characters.
package fixedwidth

import (
	"bytes"
	"io"
	"unicode/utf8"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// Shape is all that it takes to split and check a row.
type Shape struct {
	Widths []int
	// Ragged says that the file leaves out the spaces at the ends of lines. In any other, a short line has lost something.
	Ragged  bool `json:",omitempty"`
	Decoded bool `json:",omitempty"` // as for formats.HasInvalidBytes
}

func (s *Shape) length() (sum int) {
	for _, width := range s.Widths {
		sum += width
	}
	return sum
}

// SplitRow takes the text of one row.
func (s *Shape) SplitRow(raw []byte) *formats.Row {
	row := &formats.Row{}
	s.cut(raw, row)
	return row
}

func (s *Shape) cut(raw []byte, row *formats.Row) {
	row.Raw = raw
	row.Cells = row.Cells[:0]
	row.Fault = nil
	row.FaultCell = -1
	at, short := 0, false
	for _, width := range s.Widths {
		start := at
		for ; width > 0 && at < len(raw); width-- {
			_, size := utf8.DecodeRune(raw[at:])
			at += size
		}
		short = width > 0
		row.Cells = append(row.Cells, formats.Cell{Text: bytes.Trim(raw[start:at], " "), Start: start, End: at})
	}

	row.CheckEncoding(s.Decoded)
	if short && !s.Ragged || len(bytes.TrimRight(raw[at:], " ")) > 0 {
		row.Fail(-1, errcode.FieldCount.Errorf("has %d characters where the widths add up to %d; "+
			"check widths, turn on pad_short_rows if it only lacks spaces, or set skip_lines or skip_footer if it is not data",
			utf8.RuneCount(raw), s.length()))
	}
}

type reader struct {
	*Layout
	lines   *formats.Lines
	row     formats.Row
	omitted formats.Omissions
}

// NewReader returns the data rows of the text whose layout this is.
func (l *Layout) NewReader(text io.Reader) (formats.Reader, error) {
	return &reader{Layout: l, lines: formats.NewLines(text)}, nil
}

func (r *reader) Omitted() *formats.Omissions { return &r.omitted }

func (r *reader) Next() (*formats.Row, error) {
	r.row.AfterBlank = false
	for {
		line, err := r.lines.Next()
		switch {
		case err != nil:
			return nil, err
		case r.lines.Number <= r.lastSkip:
			r.omitted.Add(r.lines.Number, formats.AboveHeader, line)
		case r.lines.Number <= r.headerEnd:
		case len(bytes.TrimSpace(line)) == 0 && (!r.KeepBlankRows || len(line) < r.length()):
			r.omitted.Blank++
			r.row.AfterBlank = true
		default:
			r.cut(line, &r.row)
			r.row.Line = r.lines.Number
			return &r.row, nil
		}
	}
}
