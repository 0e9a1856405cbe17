package delimited

import (
	"bytes"
	"io"
	"slices"
	"unicode/utf8"

	"stevedore/internal/formats"
	"stevedore/internal/message"
)

type reader struct {
	*Layout
	scanner *scanner
	skipped int
	// ahead holds copies of the rows that may turn out to be the footer.
	ahead []*formats.Row
}

// NewReader returns the data rows of the text whose layout this is.
func (l *Layout) NewReader(text io.Reader) (formats.Reader, error) {
	const bufferSize = 256 << 10
	r := &reader{Layout: l, scanner: newScanner(text, l.Dialect, bufferSize)}
	err := r.scanner.skipLines(l.lastSkip)
	if err == nil && l.Header {
		_, err = r.scanner.next()
	}
	if r.scanner.width = l.width; len(l.Names) < l.width {
		r.scanner.width = 0 // rows may come with or without the last delimiter
	}
	return r, err
}

// skipLines passes over physical lines, whatever quotes they hold.
func (s *scanner) skipLines(count int64) error {
	for s.line <= count && (len(s.unread) > 0 || !s.atEOF) {
		if end := s.lineEnd(s.unread); end >= 0 {
			s.unread = s.unread[end+s.endingAt(s.unread, end):]
			s.line++
			continue
		}
		s.unread = s.unread[max(0, len(s.unread)-2):] // only its ending matters
		if err := s.fill(); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) Skipped() int { return r.skipped }

func (r *reader) Next() (*formats.Row, error) {
	if r.SkipFooter == 0 {
		return r.next()
	}
	for len(r.ahead) <= r.SkipFooter {
		row, err := r.next()
		if err != nil {
			return nil, err
		}
		r.ahead = append(r.ahead, clone(row))
	}
	row := r.ahead[0]
	r.ahead = r.ahead[1:]
	return row, nil
}

func clone(row *formats.Row) *formats.Row {
	copied := *row
	copied.Raw, copied.Cells = bytes.Clone(row.Raw), slices.Clone(row.Cells)
	for i, cell := range copied.Cells {
		copied.Cells[i].Text = bytes.Clone(cell.Text)
	}
	return &copied
}

var errEncoding = message.InvalidEncoding.Errorf("has bytes that are not text in this encoding; set encoding, such as to windows-1252 or shift_jis")

func (r *reader) next() (*formats.Row, error) {
	for {
		row, err := r.scanner.next()
		if err != nil || row.Fault != nil {
			return row, err
		}
		columns := len(r.Names)
		if isBlank(row) && (!r.KeepBlankRows || len(row.Cells) < columns) {
			r.skipped++
			continue
		}
		if len(row.Cells) == r.width && isBlank(&formats.Row{Cells: row.Cells[columns:]}) {
			row.Cells = row.Cells[:columns]
		}
		if len(row.Cells) != columns {
			row.Fault = message.FieldCount.Errorf("has %d fields where %d are expected; quote values that hold %q, or set skip_lines or skip_footer if it is not data",
				len(row.Cells), columns, r.Delimiter)
		} else if r.garbled(row.Raw) {
			row.Fault, row.FaultCell = errEncoding, slices.IndexFunc(row.Cells, func(cell formats.Cell) bool { return r.garbled(cell.Text) })
		}
		return row, nil
	}
}

func (r *reader) garbled(text []byte) bool {
	return !utf8.Valid(text) || r.Decoded && bytes.Contains(text, []byte("\uFFFD"))
}
