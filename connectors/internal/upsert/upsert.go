// Package upsert holds what the upserts of several databases share.
package upsert

import (
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// NoIndex is the error for a key that the table does not enforce.
func NoIndex(load connectors.Load) error {
	return errcode.ColumnMismatch.Errorf("upsert needs a primary key or unique index of %s on exactly (%s); add one, or choose another key",
		load.Table.Name, strings.Join(load.Key, ", "))
}
