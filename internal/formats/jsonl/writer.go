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
	keys    [][]byte
	lines   bytes.Buffer
	scratch []byte
	// What stands before the next record, between two, and at the end.
	before, between, ending string
	asArray                 bool
}

// NewWriter writes JSON Lines, or one array with a record on each line. Numbers keep all their digits, and json columns are nested values.
// There null is a value, so a NULL is written by leaving the key out.
func NewWriter(out io.Writer, schema record.Schema, asArray bool) formats.Writer {
	w := &writer{out: out, between: "\n", asArray: asArray}
	if asArray {
		w.before = "[\n"
		w.between = ",\n"
		w.ending = "[]\n"
	}
	for _, field := range schema {
		w.keys = append(w.keys, append(AppendString([]byte{','}, []byte(field.Name)), ':'))
	}
	return w
}

func (w *writer) Write(batch *record.Batch, _ func(row, column int, reason error) error) error {
	for row := range batch.Len() {
		w.lines.WriteString(w.before)
		w.lines.WriteByte('{')
		comma := len(",") // how much of a key to leave out, since the first needs none
		for i, key := range w.keys {
			values := &batch.Columns[i]
			if values.Type.Kind == record.JSON && values.Nulls[row] {
				continue
			}
			w.lines.Write(key[comma:])
			if err := w.writeValue(values, row); err != nil {
				return err
			}
			comma = 0
		}

		w.lines.WriteByte('}')
		w.before, w.ending = w.between, "\n"
		if w.asArray {
			w.ending = "\n]\n"
		}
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
	case kind == record.Integer, kind == record.Decimal, kind == record.Boolean,
		kind == record.Float && math.Abs(values.Floats[row]) <= math.MaxFloat64:
		w.lines.Write(w.scratch)
	default:
		w.lines.Write(AppendString(w.lines.AvailableBuffer(), w.scratch))
	}

	return nil
}

func (w *writer) Close() error {
	_, err := io.WriteString(w.out, w.ending)
	return err
}
