package tablewriter

import (
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

var _ builtinapi.TableExaminer = (*Writer)(nil)

// ExistingTable returns nil if the table is yet to be created.
func (w *Writer) ExistingTable() *connectors.Table { return w.Found }

// KeyOf returns the input columns that fill the table's key, or nil if it has none or the input lacks a part of it.
func (w *Writer) KeyOf(input record.Schema) (columns []int, overwrites bool) {
	key := w.Key
	if w.TakesKey() {
		key = w.upsertKey()
	} else if w.Found != nil {
		key = w.Found.Key
	}

	for _, name := range key {
		at := input.Index(name)
		if at < 0 {
			return nil, false
		}
		columns = append(columns, at)
	}

	return columns, w.Mode == Upsert || w.changesRows()
}

// CheckRows rejects the rows that the table's columns would refuse, and drops them from the batch.
func (w *Writer) CheckRows(node components.Node, batch *record.Batch) error {
	if w.Converter == nil {
		key, _ := w.KeyOf(batch.Schema)
		return rejectNullKeys(batch, key, node.RejectRow)
	}
	w.fitter.fitValues(batch)
	_, err := w.Converter.Apply(batch)
	return err
}

// rejectNullKeys is for a new table, whose key is all that is NOT NULL.
func rejectNullKeys(batch *record.Batch, key []int, reject RejectFunc) error {
	if len(key) == 0 {
		return nil
	}

	var kept []int
	for row := range batch.Len() {
		missing := slices.IndexFunc(key, func(column int) bool { return batch.Columns[column].Nulls[row] })
		if missing < 0 {
			kept = append(kept, row)
		} else if err := reject(batch, row, batch.Schema[key[missing]].Name, errNull); err != nil {
			return err
		}
	}

	batch.Keep(kept)
	return nil
}
