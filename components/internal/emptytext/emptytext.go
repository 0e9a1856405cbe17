// Package emptytext tells the user of the values that are changed by a database which stores the empty text as NULL.
package emptytext

import (
	"fmt"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors/record"
)

// Notice is what the user is told of such a database.
const Notice = "This database stores the empty text as NULL."

// Count counts the values that a database with EmptyIsNull would change.
func Count(batch *record.Batch) (count int64) {
	for i := range batch.Columns {
		values := &batch.Columns[i]
		if values.Type.Kind != record.Text && values.Type.Kind != record.Binary {
			continue
		}
		for row, null := range values.Nulls {
			if !null && len(values.Bytes(row)) == 0 {
				count++
			}
		}
	}
	return count
}

// Warn logs such a count, unless it is 0.
func Warn(node components.Node, count int64) {
	if count > 0 {
		node.Log(slog.LevelWarn, fmt.Sprintf("%s Empty values sent: %d", Notice, count))
	}
}
