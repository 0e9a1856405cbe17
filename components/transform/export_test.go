package transform

import (
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/record"
)

// SortKey returns the key by which a row sorts on one column.
func SortKey(batch *record.Batch, column, row int, descending bool) []byte {
	return rowpack.Key{{Column: column, Descending: descending}}.Append(nil, batch, row)
}
