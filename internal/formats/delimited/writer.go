package delimited

import (
	"bytes"
	"io"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/formats"
)

// WriteOptions says how to write a file.
type WriteOptions struct {
	Delimiter string
	Header    bool
	BOM       bool // Excel takes a file without one for the machine's own encoding
	// GuardFormulas puts an apostrophe before text that a spreadsheet would run.
	GuardFormulas bool
}

type writer struct {
	WriteOptions
	out            io.Writer
	needsQuotes    [256]bool
	lines, scratch []byte
}

// NewWriter writes NULL as nothing, and the empty text as "".
func NewWriter(out io.Writer, schema record.Schema, options WriteOptions) formats.Writer {
	w := &writer{WriteOptions: options, out: out}
	for _, b := range []byte("\"\r\n" + options.Delimiter) {
		w.needsQuotes[b] = true
	}
	if len(schema) == 1 { // with no delimiter in the file, a reader could take any for it
		for _, delimiter := range delimiters {
			w.needsQuotes[delimiter[0]] = true
		}
	}
	if options.BOM {
		w.lines = []byte("\uFEFF")
	}
	if options.Header {
		// Quoting the other delimiters lets a reader find this one from the header alone.
		for i, field := range schema {
			w.appendText([]byte(field.Name), strings.ContainsAny(field.Name, strings.Join(delimiters, "")))
			w.endField(i, len(schema))
		}
	}
	return w
}

func (w *writer) Write(batch *record.Batch, _ func(row, column int, reason error) error) error {
	for row := range batch.Len() {
		for i := range batch.Columns {
			if values := &batch.Columns[i]; !values.Nulls[row] {
				w.scratch = values.Format(w.scratch[:0], row)
				w.appendText(w.scratch, false)
			}
			w.endField(i, len(batch.Columns))
		}
	}
	return w.Close()
}

func (w *writer) endField(index, count int) {
	if index < count-1 {
		w.lines = append(w.lines, w.Delimiter...)
	} else {
		w.lines = append(w.lines, '\n')
	}
}

func (w *writer) appendText(text []byte, quote bool) {
	if w.GuardFormulas && isFormula(text) {
		text = append([]byte{'\''}, text...)
	}
	quote = quote || len(text) == 0 || text[0] <= ' ' || text[len(text)-1] <= ' ' || text[0] >= 0xc2 && len(bytes.TrimSpace(text)) == 0 || bytes.HasPrefix(text, []byte("\uFEFF"))
	for i := 0; i < len(text) && !quote; i++ {
		quote = w.needsQuotes[text[i]]
	}
	if !quote {
		w.lines = append(w.lines, text...)
		return
	}
	w.lines = append(w.lines, '"')
	for _, b := range text {
		if w.lines = append(w.lines, b); b == '"' {
			w.lines = append(w.lines, b)
		}
	}
	w.lines = append(w.lines, '"')
}

func isFormula(text []byte) bool {
	if text = bytes.TrimSpace(text); len(text) == 0 || !strings.ContainsRune("=+-@", rune(text[0])) {
		return false
	}
	_, err := record.ParseValue(string(text), record.Type{Kind: record.Decimal})
	return err != nil
}

// Close writes what is pending.
func (w *writer) Close() error {
	_, err := w.out.Write(w.lines)
	w.lines = w.lines[:0]
	return err
}
