// Package fixedwidth reads text in which each column takes a set number of characters.
package fixedwidth

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"stevedore/internal/formats"
	"stevedore/internal/formats/heading"
	"stevedore/internal/message"
)

// Shape is all that it takes to cut and check a row.
type Shape struct {
	Widths []int
	// Ragged says that the file leaves out the spaces at the ends of lines. In any other, a short line has lost something.
	Ragged  bool `json:",omitempty"`
	Decoded bool `json:",omitempty"` // as for formats.IsGarbled
}

// Layout is how one file is laid out.
type Layout struct {
	formats.Head
	Shape
	heading.Options
	lastSkip int64
}

// FindLayout reads the header, and sees whether the first lines are ragged.
func FindLayout(text io.Reader, given Shape, options heading.Options) (*Layout, error) {
	l := &Layout{Shape: given, Options: options}
	if l.Names = make([]string, len(l.Widths)); options.SkipLines != nil {
		l.lastSkip = int64(*options.SkipLines)
	}
	rows := &reader{Layout: l, lines: formats.NewLines(text)}
	if l.Header {
		row, err := rows.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, message.FileLayout.Errorf("it is empty, so its columns are not known")
		case err != nil:
			return nil, err
		case formats.IsGarbled(row.Raw, l.Decoded):
			return nil, message.FileLayout.Errorf("line %d, the header, %w", row.Line, formats.ErrEncoding)
		}
		header := heading.OutlineOf(row, false)
		_, l.Warnings = heading.Find([]heading.Outline{header}, len(l.Widths), options)
		l.Names, l.lastSkip = header.Cells, row.Line
	}
	padded := false
	for range heading.Enough {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		padded = padded || bytes.HasSuffix(row.Raw, []byte(" "))
		// A line that stops before or in a last column whose values start at its left has lost nothing but spaces.
		lastStart := l.length() - l.Widths[len(l.Widths)-1]
		if length := utf8.RuneCount(row.Raw); length < l.length() && (length <= lastStart || []rune(string(row.Raw))[lastStart] != ' ') {
			l.Ragged = true
		}
	}
	if l.Ragged = l.Ragged && !padded; l.Ragged {
		l.Warnings = append(l.Warnings, "some lines are shorter than the widths, and were read as if spaces filled them; check widths")
	}
	return l, nil
}

func (s *Shape) length() (sum int) {
	for _, width := range s.Widths {
		sum += width
	}
	return sum
}

// Cut takes the text of one row.
func (s *Shape) Cut(raw []byte) *formats.Row {
	row := &formats.Row{}
	s.cut(raw, row)
	return row
}

func (s *Shape) cut(raw []byte, row *formats.Row) {
	row.Raw, row.Cells, row.Fault, row.FaultCell = raw, row.Cells[:0], nil, -1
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
		row.Fail(-1, message.FieldCount.Errorf("has %d characters where the widths add up to %d; check widths, or set skip_lines or skip_footer if it is not data", utf8.RuneCount(raw), s.length()))
	}
}

type reader struct {
	*Layout
	lines   *formats.Lines
	row     formats.Row
	remarks formats.Remarks
}

// NewReader returns the data rows of the text whose layout this is.
func (l *Layout) NewReader(text io.Reader) (formats.Reader, error) {
	return &reader{Layout: l, lines: formats.NewLines(text)}, nil
}

func (r *reader) Remarks() formats.Remarks { return r.remarks }

func (r *reader) Next() (*formats.Row, error) {
	for {
		line, err := r.lines.Next()
		switch {
		case err != nil:
			return nil, err
		case r.lines.Number <= r.lastSkip:
		case len(bytes.TrimSpace(line)) == 0 && (!r.KeepBlankRows || len(line) < r.length()):
			r.remarks.Blank++
		default:
			r.cut(line, &r.row)
			r.row.Line = r.lines.Number
			return &r.row, nil
		}
	}
}
