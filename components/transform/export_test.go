package transform

import "stevedore/connectors/record"

// SortKey returns the key by which a row sorts on one column.
func SortKey(batch *record.Batch, column, row int, descending bool) []byte {
	return rowKey{{column: column, descending: descending}}.append(nil, batch, row)
}
