package formats

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/segmentio/asm/utf8"

	"stevedore/connectors/errcode"
)

// Text calls use with a file's contents as UTF-8, from the start each time.
type Text func(use func(io.Reader) error) error

// ErrEncoding is the fault of a row with bytes that are not text.
var ErrEncoding = errcode.InvalidEncoding.Errorf(
	"has bytes that are not text in this encoding; set encoding, such as to windows-1252 or shift_jis")

// HasInvalidBytes finds bytes that are invalid in the encoding. If the text was decoded, U+FFFD stands in their place.
func HasInvalidBytes(text []byte, decoded bool) bool {
	return !utf8.Valid(text) || decoded && bytes.Contains(text, []byte("\uFFFD"))
}

// CheckEncoding fails a row that has such bytes.
func (r *Row) CheckEncoding(decoded bool) {
	if r.Fault == nil && HasInvalidBytes(r.Raw, decoded) {
		r.Fail(slices.IndexFunc(r.Cells, func(cell Cell) bool { return HasInvalidBytes(cell.Text, decoded) }), ErrEncoding)
	}
}

// TooLong is the refusal of a record past MaxRowBytes.
func TooLong(line int64) error {
	return errcode.FileLayout.Errorf("the record on line %d is longer than %s; check the format", line, humanize.IBytes(MaxRowBytes))
}

// Lines reads lines that end in LF, CRLF or CR.
type Lines struct {
	Number  int64 // of the latest
	scanner *bufio.Scanner
}

// NewLines starts before the first line.
func NewLines(text io.Reader) *Lines {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, 32<<10), MaxRowBytes)
	scanner.Split(splitLine)
	return &Lines{scanner: scanner}
}

// Next returns a line without its ending, which is valid until the next call, or io.EOF.
func (l *Lines) Next() ([]byte, error) {
	l.Number++
	found := l.scanner.Scan()
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, TooLong(l.Number)
	case err != nil:
		return nil, err
	case !found:
		return nil, io.EOF
	}
	return l.scanner.Bytes(), nil
}

func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	line, _, found := bytes.Cut(data, []byte("\n"))
	switch cr := bytes.IndexByte(line, '\r'); {
	case cr >= 0 && cr+1 < len(line):
		return cr + 1, line[:cr], nil
	case found, atEOF && len(data) > 0:
		return min(len(line)+1, len(data)), bytes.TrimSuffix(line, []byte("\r")), nil
	}
	return 0, nil, nil
}
