package delimited

import (
	"bytes"
	"io"
	"slices"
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
	neverQuoted    []bool // by column
	lines, scratch []byte
}

// NewWriter writes NULL as nothing, and the empty text as "".
func NewWriter(out io.Writer, schema record.Schema, options WriteOptions) formats.Writer {
	w := &writer{WriteOptions: options, out: out}
	for _, b := range []byte("\"\r\n" + options.Delimiter) {
		w.needsQuotes[b] = true
	}

	if len(schema) == 1 { // with no delimiter in the file, a reader could take any for it
		for _, delimiter := range []byte(candidates) {
			w.needsQuotes[delimiter] = true
		}
	}

	if options.BOM {
		w.lines = []byte("\uFEFF")
	}

	if options.Header {
		// Quoting the other delimiters lets a reader find this one from the header alone.
		for i, field := range schema {
			if i > 0 {
				w.lines = append(w.lines, w.Delimiter...)
			}
			w.lines = w.appendText(w.lines, []byte(field.Name), strings.ContainsAny(field.Name, candidates))
		}
		w.lines = append(w.lines, '\n')
	}

	return w
}

func (w *writer) Write(batch *record.Batch, _ func(row, column int, reason error) error) error {
	w.neverQuoted = w.neverQuoted[:0]
	for i := range batch.Columns {
		w.neverQuoted = append(w.neverQuoted, w.neverNeedsQuotes(batch.Columns[i].Type.Kind))
	}
	for row := range batch.Len() {
		w.lines = w.appendRow(w.lines, batch.Columns, row)
	}
	return w.Close()
}

// neverNeedsQuotes is true for the kinds whose values are made of characters that are not special here.
// Checking each such value would add a tenth to the CPU of a job from CSV to CSV.
func (w *writer) neverNeedsQuotes(kind record.Kind) bool {
	isSpecial := func(r rune) bool { return w.needsQuotes[r] }
	switch kind {
	case record.Integer, record.Decimal, record.Boolean, record.Date, record.Time, record.Timestamp, record.TimestampTZ:
		return !strings.ContainsFunc("0123456789-.: TZtruefals", isSpecial)
	}
	return false
}

func (w *writer) appendRow(out []byte, columns []record.Column, row int) []byte {
	for i := range columns {
		if i > 0 && len(w.Delimiter) == 1 { // much faster than a copy
			out = append(out, w.Delimiter[0])
		} else if i > 0 {
			out = append(out, w.Delimiter...)
		}

		switch values := &columns[i]; {
		case values.Nulls[row]:
		case w.neverQuoted[i]:
			out = values.Format(out, row)
		case values.Type.Kind == record.Text:
			out = w.appendText(out, values.Bytes(row), false)
		default:
			w.scratch = values.Format(w.scratch[:0], row)
			out = w.appendText(out, w.scratch, false)
		}
	}

	return append(out, '\n')
}

func (w *writer) appendText(out, text []byte, quote bool) []byte {
	if w.GuardFormulas && isFormula(text) {
		text = append([]byte{'\''}, text...)
	}
	if !quote && !hasFragileEdge(text) && !slices.ContainsFunc(text, func(b byte) bool { return w.needsQuotes[b] }) {
		return append(out, text...)
	}

	out = append(out, '"')
	for at := bytes.IndexByte(text, '"'); at >= 0; at = bytes.IndexByte(text, '"') {
		out = append(out, text[:at+1]...)
		out = append(out, '"')
		text = text[at+1:]
	}

	return append(append(out, text...), '"')
}

// hasFragileEdge tells whether a reader could take the text, unquoted, for NULL, or trim something off it.
func hasFragileEdge(text []byte) bool {
	if len(text) == 0 || text[0] <= ' ' || text[len(text)-1] <= ' ' {
		return true
	}
	const firstMultibyteLead = 0xc2
	return text[0] >= firstMultibyteLead && (len(bytes.TrimSpace(text)) == 0 || bytes.HasPrefix(text, []byte("\uFEFF")))
}

func isFormula(text []byte) bool {
	text = bytes.TrimSpace(text)
	if len(text) == 0 || !strings.ContainsRune("=+-@", rune(text[0])) {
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
