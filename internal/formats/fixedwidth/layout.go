package fixedwidth

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
	"stevedore/internal/formats/headerline"
)

// Layout is how one file is laid out.
type Layout struct {
	formats.Head
	Shape
	headerline.Options
	lastSkip  int64 // the last line above the header
	headerEnd int64 // the header's last line, or 0
}

// FindLayout finds the header, and sees whether the first lines are ragged.
func FindLayout(text io.Reader, given Shape, options headerline.Options) (*Layout, error) {
	l := &Layout{Shape: given, Options: options}
	if options.SkipLines != nil {
		l.lastSkip = int64(*options.SkipLines)
	}

	rows, lines, err := l.readSample(text)
	switch {
	case err != nil:
		return nil, err
	case len(lines) == 0 && l.Header:
		return nil, errcode.FileLayout.Errorf("it is empty, so its columns are not known")
	case len(lines) == 0:
		l.Names = make([]string, len(l.Widths))
		return l, nil
	}

	found, err := l.findHeader(rows, lines)
	if err != nil {
		return nil, err
	}

	for i := found.Header; i < found.Data; i++ {
		if formats.HasInvalidBytes(lines[i], l.Decoded) {
			return nil, errcode.FileLayout.Errorf("line %d, the header, %w", rows[i].Line, formats.ErrEncoding)
		}
		l.lastSkip = rows[found.Header].Line - 1
		l.headerEnd = rows[i].Line
	}

	l.Head, l.Ragged = found.Head, options.PadShortRows
	if !l.Ragged && l.areRagged(lines[found.Data:]) {
		l.Ragged = true
		l.Notes = append(l.Notes, "its lines leave out their last spaces, "+
			"so those shorter than the widths are read as if spaces filled them")
	}

	return l, nil
}

func (l *Layout) readSample(text io.Reader) (rows []headerline.SampleRow, lines [][]byte, err error) {
	const sampleBytes = 4 << 20
	var sample headerline.Sample
	r := &reader{Layout: l, lines: formats.NewLines(text)}
	for size := 0; len(lines) < headerline.SampleSize && size < sampleBytes; {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		if sample.Add(row) != nil {
			lines = append(lines, bytes.Clone(row.Raw))
			size += len(row.Raw)
		}
	}

	return sample.Rows, lines, nil
}

// findHeader first tries the lines at the top that ignore the columns as titles, each one text.
func (l *Layout) findHeader(rows []headerline.SampleRow, lines [][]byte) (headerline.Found, error) {
	whole, count := slices.Clone(rows), 0
	for ; count < len(lines)-1; count++ {
		if rows[count].Filled != 1 && !l.mayBeTitle(lines[count], rows[count], rows[count+1]) {
			break
		}
		whole[count].Cells = []string{strings.TrimSpace(string(lines[count]))}
		whole[count].Filled = 1
		whole[count].Span = 1
	}

	if found, err := headerline.Find(whole, len(l.Widths), l.Options); err == nil && l.Header && found.Header >= count {
		return found, nil
	}

	return headerline.Find(rows, len(l.Widths), l.Options)
}

// mayBeTitle is true for a line that stands above a gap, or has a word across two columns and the wrong length.
func (s *Shape) mayBeTitle(line []byte, own, next headerline.SampleRow) bool {
	if next.AfterGap && own.Filled < len(s.Widths) {
		return true
	}
	for _, cell := range s.SplitRow(line).Cells {
		if cell.End < len(line) && line[cell.End-1] != ' ' && line[cell.End] != ' ' {
			return own.Faulty || next.AfterGap
		}
	}
	return false
}

// areRagged tells whether no line ends in a space, and some stop before or in a last column whose values start at its left.
func (s *Shape) areRagged(lines [][]byte) bool {
	lastStart := s.length() - s.Widths[len(s.Widths)-1]
	isPadded := func(line []byte) bool { return bytes.HasSuffix(line, []byte(" ")) }
	lacksOnlySpaces := func(line []byte) bool {
		characters := bytes.Runes(line)
		return len(characters) < s.length() && (len(characters) <= lastStart || characters[lastStart] != ' ')
	}
	return !slices.ContainsFunc(lines, isPadded) && slices.ContainsFunc(lines, lacksOnlySpaces)
}
