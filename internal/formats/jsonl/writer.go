// Package jsonl writes JSON Lines: one object for each row.
package jsonl

import (
	"bytes"
	"encoding/json"
	"io"
	"math"

	"stevedore/connectors/record"
	"stevedore/internal/formats"
)

type writer struct {
	out     io.Writer
	keys    []string
	lines   bytes.Buffer
	encoder *json.Encoder
	scratch []byte
}

// NewWriter writes numbers with all their digits, and json columns as nested values.
func NewWriter(out io.Writer, schema record.Schema) formats.Writer {
	w := &writer{out: out}
	w.encoder = json.NewEncoder(&w.lines)
	w.encoder.SetEscapeHTML(false)
	separator := "{"
	for _, field := range schema {
		w.writeString(field.Name)
		w.keys, separator = append(w.keys, separator+w.lines.String()+":"), ","
		w.lines.Reset()
	}
	return w
}

func (w *writer) Write(batch *record.Batch, _ func(row, column int, reason error) error) error {
	for row := range batch.Len() {
		for i, key := range w.keys {
			w.lines.WriteString(key)
			if err := w.writeValue(&batch.Columns[i], row); err != nil {
				return err
			}
		}
		w.lines.WriteString("}\n")
	}
	_, err := w.lines.WriteTo(w.out)
	return err
}

func (w *writer) writeValue(values *record.Column, row int) error {
	w.scratch = values.Format(w.scratch[:0], row)
	switch kind := values.Type.Kind; {
	case values.Nulls[row]:
		w.lines.WriteString("null")
	case kind == record.JSON:
		return json.Compact(&w.lines, w.scratch) // it must fit on one line
	case kind == record.Integer, kind == record.Decimal, kind == record.Boolean, kind == record.Float && math.Abs(values.Floats[row]) <= math.MaxFloat64:
		w.lines.Write(w.scratch)
	default:
		w.writeString(string(w.scratch))
	}
	return nil
}

func (w *writer) writeString(text string) {
	_ = w.encoder.Encode(text) // a string always encodes, and a buffer always takes it
	w.lines.Truncate(w.lines.Len() - len("\n"))
}

func (*writer) Close() error { return nil }
