package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"stevedore/connectors/record"
)

const (
	longestKey = 6000 // an index holds about 6,400 bytes with the usual blocks of 8 KB, less some for each column
	longestRaw = 2000
)

// keyTypes shares an index's bytes among a key's columns. Those that need least are served first, and keep their usual types.
func keyTypes(key []record.Type) []string {
	order := make([]int, len(key))
	for i := range order {
		order[i] = i
	}

	slices.SortStableFunc(order, func(a, b int) int { return bytesInKey(key[a]) - bytesInKey(key[b]) })

	natives := make([]string, len(key))
	left := longestKey
	for served, i := range order {
		size := min(bytesInKey(key[i]), left/(len(key)-served))
		natives[i] = keyType(key[i], size)
		left -= size
	}

	return natives
}

// bytesInKey is the most that a column can use.
func bytesInKey(t record.Type) int {
	const longestOther = 100 // a time with its zone, as text
	switch t.Kind {
	case record.Text, record.JSON:
		return min(cmp.Or(t.Length*utf8.UTFMax, longestVarchar), longestVarchar)
	case record.Binary:
		return longestRaw
	}
	return longestOther
}

// keyType avoids LOBs and TIMESTAMP WITH TIME ZONE, which cannot be in a key.
func keyType(t record.Type, size int) string {
	isText := t.Kind == record.Text || t.Kind == record.JSON
	switch {
	case isText && size != t.Length*utf8.UTFMax:
		return fmt.Sprintf("VARCHAR2(%d BYTE)", size)
	case t.Kind == record.Binary:
		return fmt.Sprintf("RAW(%d)", size)
	case t.Kind == record.TimestampTZ:
		return localTimestamp
	}
	return columnType(t)
}
