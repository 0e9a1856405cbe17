// Package delimited reads and writes CSV and its relatives. Unlike
// encoding/csv, it tells NULL from the empty text, allocates nothing for a row,
// and carries on after a stray quote.
package delimited

import (
	"bytes"
	"errors"
	"io"

	"github.com/dustin/go-humanize"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// Dialect is how a file marks its fields.
type Dialect struct {
	Delimiter     string
	Quote, Escape byte // 0 is none
	// CREndsLine is set for files whose lines end in a bare CR. In others a bare CR is data.
	CREndsLine bool `json:",omitempty"`
}

// scanner splits text into records.
type scanner struct {
	Dialect
	source io.Reader
	width  int // the fields that a record should have; 0 if unknown
	// mayBeShort says that it may have fewer.
	mayBeShort bool

	buffer   []byte
	unread   []byte
	fills    int
	atEOF    bool
	line     int64 // of the next record
	special  [256]bool
	row      formats.Row
	unescape []byte // holds the cells that differ from their raw text
}

func newScanner(source io.Reader, dialect Dialect, bufferSize int) *scanner {
	s := &scanner{Dialect: dialect, source: source, line: 1, buffer: newBuffer(bufferSize)}
	s.special['\n'] = true
	s.special['\r'] = true
	s.special[dialect.Delimiter[0]] = true
	if s.Escape == s.Quote { // doubling a quote is always understood
		s.Escape = 0
	}
	if s.Escape != 0 {
		s.special[s.Escape] = true
	}
	return s
}

func scanBytes(text []byte, dialect Dialect) *scanner {
	s := newScanner(nil, dialect, 0)
	s.unread, s.atEOF = text, true
	return s
}

type outcome uint8

const (
	complete outcome = iota
	incomplete
	strayQuote
	wrongFieldCount // it has more lines than one, and the wrong number of fields
)

var errStrayQuote = errcode.StrayQuote.Errorf(
	`has a quote that is not closed just before a delimiter or the line's end; double any quote inside a value, or set escape or quote`)

func (s *scanner) next() (*formats.Row, error) {
	for {
		if len(s.unread) == 0 && s.atEOF {
			return nil, io.EOF
		}

		end, lines, result := s.split(s.unread)
		if result == incomplete && len(s.unread) < formats.MaxRowBytes {
			if err := s.fill(); err != nil {
				return nil, err
			}
			continue
		}

		if len(s.row.Cells) > formats.MaxColumns {
			return nil, errcode.FileLayout.Errorf("line %d has more than %d fields; check the delimiter", s.line, formats.MaxColumns)
		}

		s.row.Fault, s.row.FaultCell = nil, -1
		if result != complete {
			// Only the first line is given up, so that one quote cannot swallow the rows after it.
			end = s.lineEnd(s.unread)
			lines = 0
			if end < 0 && len(s.unread) >= formats.MaxRowBytes {
				return nil, errcode.FileLayout.Errorf("line %d is longer than %s; check that this is a delimited text file",
					s.line, humanize.IBytes(formats.MaxRowBytes))
			}

			if end < 0 {
				if err := s.fill(); err != nil {
					return nil, err
				}
				continue
			}

			s.markStrayQuote(end)
		}

		s.row.Line, s.row.Raw = s.line, s.unread[:end]
		s.line += 1 + lines
		s.unread = s.unread[end+s.endingAt(s.unread, end):]
		return &s.row, nil
	}
}

// markStrayQuote marks the cell that starts on the first line and does not end properly there.
func (s *scanner) markStrayQuote(lineEnd int) {
	bad, start := 0, 0
	for ; bad < len(s.row.Cells) && s.row.Cells[bad].End < lineEnd; bad++ {
		start = s.row.Cells[bad].End + len(s.Delimiter)
	}
	start = min(start, lineEnd)
	s.row.Cells = append(s.row.Cells[:bad], formats.Cell{Text: s.unread[start:lineEnd], Start: start, End: lineEnd})
	s.row.Fault, s.row.FaultCell = errStrayQuote, bad
}

// A small file gets a small buffer.
const firstBufferSize, fullBufferSize = 4 << 10, 256 << 10

func newBuffer(size int) []byte { return make([]byte, size, size+spareCapacity(size)) }

// fill reads more after the unread text, in a buffer of twice the size if that text fills half of it.
func (s *scanner) fill() error {
	isHalfFull := len(s.unread) > len(s.buffer)/2 && len(s.buffer) < 2*formats.MaxRowBytes
	isStillGrowing := s.line > 1 && len(s.buffer) < fullBufferSize
	if isHalfFull || isStillGrowing {
		s.buffer = newBuffer(2 * len(s.buffer))
	}

	kept := copy(s.buffer, s.unread)
	for kept < len(s.buffer) && !s.atEOF { // not io.ReadFull, which would hide a truncated gzip stream's error
		n, err := s.source.Read(s.buffer[kept:])
		kept += n
		s.atEOF = errors.Is(err, io.EOF)
		if err != nil && !s.atEOF {
			return err
		}
	}

	s.unread = s.buffer[:kept]
	s.fills++
	return nil
}

// endingAt returns the length of the line ending at text[at], or 0.
func (s *scanner) endingAt(text []byte, at int) int {
	switch {
	case at >= len(text):
		return 0
	case text[at] == '\n':
		return 1
	case text[at] != '\r':
		return 0
	case at+1 < len(text) && text[at+1] == '\n':
		return 2
	case s.CREndsLine, at+1 == len(text) && s.atEOF:
		return 1
	}

	return 0
}

// lineEnd returns where the first line ends, or -1 if more must be read.
func (s *scanner) lineEnd(text []byte) int {
	for at := range text {
		if s.endingAt(text, at) > 0 && (at+1 < len(text) || s.atEOF) {
			return at
		}
	}
	if s.atEOF {
		return len(text)
	}
	return -1
}

func (s *scanner) delimiterAt(text []byte, at int) bool {
	return at < len(text) && text[at] == s.Delimiter[0] &&
		(len(s.Delimiter) == 1 || bytes.HasPrefix(text[at:], []byte(s.Delimiter)))
}

// split finds the cells of the first record, where it ends, and the line breaks inside it.
func (s *scanner) split(text []byte) (end int, lines int64, result outcome) {
	s.row.Cells, s.unescape = s.row.Cells[:0], s.unescape[:0]
	for at := 0; len(s.row.Cells) <= formats.MaxColumns; at += len(s.Delimiter) {
		cell, opening := formats.Cell{Start: at}, at
		for opening < len(text) && text[opening] == ' ' && !s.special[' '] {
			opening++
		}

		if s.Quote != 0 && opening < len(text) && text[opening] == s.Quote {
			cell.Quoted = true
			cell.Text, at, result = s.quoted(text, opening+1)
			if result != complete {
				return 0, 0, result
			}
		} else {
			cell.Text, cell.Quoted, at = s.unquoted(text, at)
		}

		// A delimiter or CRLF may lie across the buffer's end.
		if !s.atEOF && at+len(s.Delimiter) >= len(text) {
			return 0, 0, incomplete
		}
		if cell.Quoted {
			lines += s.lineBreaks(text[cell.Start:at])
		}

		more := s.delimiterAt(text, at)
		if !more && at < len(text) && s.endingAt(text, at) == 0 {
			return 0, 0, strayQuote
		}

		cell.End = at
		s.row.Cells = append(s.row.Cells, cell)
		if lines > 0 && s.hasWrongWidth(more) {
			return 0, 0, wrongFieldCount
		}
		if !more {
			return at, lines, complete
		}
	}

	return 0, 0, wrongFieldCount
}

// hasWrongWidth tells whether the cells so far are too many or, if no more follow, too few.
func (s *scanner) hasWrongWidth(more bool) bool {
	count := len(s.row.Cells)
	isShort := !more && count < s.width && !s.mayBeShort
	return s.width > 0 && (count > s.width || isShort)
}

func (s *scanner) lineBreaks(text []byte) int64 {
	count := bytes.Count(text, []byte{'\n'})
	if s.CREndsLine {
		count += bytes.Count(text, []byte{'\r'}) - bytes.Count(text, []byte("\r\n"))
	}
	return int64(count)
}

// unquoted reads a field with no quotes around it.
func (s *scanner) unquoted(text []byte, start int) (value []byte, escaped bool, end int) {
	for end = start; ; end++ {
		for end < len(text) && !s.special[text[end]] {
			end++
		}
		if end >= len(text) || s.delimiterAt(text, end) || s.endingAt(text, end) > 0 {
			break
		}
		if s.escapes(text, end) {
			escaped = true
			end++
		}
	}

	if escaped {
		return s.unescaped(text[start:end], false), true, end
	}

	return text[start:end], false, end
}

// escapes tells whether text[at] is an escape before a character that needs one. Before any other it is data, as in C:\new.
func (s *scanner) escapes(text []byte, at int) bool {
	return s.Escape != 0 && text[at] == s.Escape && at+1 < len(text) && (s.special[text[at+1]] || text[at+1] == s.Quote)
}

// quoted reads from just after an opening quote to just after the closing one and any spaces.
func (s *scanner) quoted(text []byte, start int) (value []byte, end int, result outcome) {
	escaped := false
	for at := start; at < len(text); at++ {
		if s.Escape == 0 && text[at] != s.Quote {
			found := bytes.IndexByte(text[at:], s.Quote)
			if found < 0 {
				break
			}
			at += found
		}

		if s.escapes(text, at) || s.doubledAt(text, at) {
			escaped = true
			at++
		} else if text[at] == s.Quote {
			value = text[start:at]
			if escaped {
				value = s.unescaped(value, true)
			}
			at++
			for at < len(text) && text[at] == ' ' && !s.special[' '] {
				at++
			}
			return value, at, complete
		}
	}

	if s.atEOF {
		return nil, 0, strayQuote
	}

	return nil, 0, incomplete
}

func (s *scanner) doubledAt(text []byte, at int) bool {
	return text[at] == s.Quote && at+1 < len(text) && text[at+1] == s.Quote
}

func (s *scanner) unescaped(raw []byte, inQuotes bool) []byte {
	start := len(s.unescape)
	if s.Escape == 0 {
		s.unescape = appendUndoubled(s.unescape, raw, s.Quote)
		return s.unescape[start:]
	}
	for at := 0; at < len(raw); at++ {
		if inQuotes && s.doubledAt(raw, at) || s.escapes(raw, at) {
			at++
		}
		s.unescape = append(s.unescape, raw[at])
	}
	return s.unescape[start:]
}
