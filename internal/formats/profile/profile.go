// Package profile describes the values of a file's columns, and suggests how to read them better.
package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"stevedore/connectors/record"
)

// Profile describes an input.
type Profile struct {
	Rows      int64    `json:"rows"`
	Malformed int64    `json:"malformed"` // rows that could not be cut into the columns, and count in none
	Sampled   bool     `json:"sampled"`   // the input has more rows
	Columns   []Column `json:"columns"`
}

// Column describes one column's values.
type Column struct {
	record.Field        // as it is read now
	Nulls        int64  `json:"nulls"`
	Misfits      int64  `json:"misfits"` // values that its type rejects
	Seen         []Seen `json:"seen"`    // the commonest first
	// Shortest and Longest are in characters, as written.
	Shortest int `json:"shortest"`
	Longest  int `json:"longest"`
	// Min and Max are in the order of its type or, for text, of the type that a fix suggests.
	Min   string `json:"min"`
	Max   string `json:"max"`
	Fixes []Fix  `json:"fixes"`
}

// Seen is how many values look like one kind.
type Seen struct {
	Kind  string `json:"type"`
	Count int64  `json:"count"`
}

// Fix is a change to Read file's properties.
type Fix struct {
	Text string `json:"text"` // such as "99% integer: make it an integer and reject these 37"
	// Column holds the fields to set, as a user would type them, in the column's item of "columns", such as type.
	Column map[string]string `json:"column,omitempty"`
	// Properties holds those to set on the node, such as date_order.
	Properties map[string]string `json:"properties,omitempty"`
	Rejects    int64             `json:"rejects"`
	Examples   []Example         `json:"examples,omitempty"` // the first of the rejects
}

// Example is one value, and where it stands.
type Example struct {
	File  string `json:"file"`
	Line  int64  `json:"line"`
	Value string `json:"value"`
}

func ranked(counts map[record.Kind]int) []Seen {
	seen := []Seen{}
	commonestFirst := func(a, b record.Kind) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }
	for _, kind := range slices.SortedFunc(maps.Keys(counts), commonestFirst) {
		seen = append(seen, Seen{kind.String(), int64(counts[kind])})
	}
	return seen
}

// Percent rounds down, so that 100% means all; what is not nothing is at least <1%.
func Percent(part, whole int64) string {
	if part > 0 && part*100 < whole {
		return "<1%"
	}
	return fmt.Sprintf("%d%%", part*100/max(1, whole))
}
