// Package lineage says where each column of a script comes from, and which columns it fills. It does no I/O.
//
// Build makes a Graph from the Specs and from the schemas that engine.Describe found. The Graph then gives any number of Traces.
package lineage

import (
	"cmp"
	"strings"
)

// Kind is the part that a column plays in its node.
type Kind string

// The kinds of column.
const (
	SourceField  Kind = "source"  // read from a file or a table
	Passed       Kind = "passed"  // passed on with its name and values
	Derived      Kind = "derived" // renamed, converted, merged or worked out
	TargetColumn Kind = "target"  // filled in a table or a file
	ErrorData    Kind = "errors"  // of an errors port
	Totals       Kind = "totals"  // of a totals port
	Files        Kind = "files"   // of the port that gives the files that were read
	// Unknown stands for whatever a node does with columns that cannot be followed through it. It has no name.
	Unknown Kind = "unknown"
)

// Column is one column at one node.
type Column struct {
	ID   int    `json:"id"` // in its Graph. It is higher than those of the columns that it comes from
	Node string `json:"node"`
	Name string `json:"column,omitempty"`
	Kind Kind   `json:"kind"`
	// Table is the table or file of a SourceField or a TargetColumn, where that is known.
	Table      string `json:"table,omitempty"`
	Expression string `json:"expression,omitempty"`
	Rule       string `json:"rule,omitempty"`
	// NotKnown says why the trace may be incomplete here.
	NotKnown string `json:"not_known,omitempty"`
}

// Change says on one line what is done to the column's values or name at its node. It is empty if nothing is.
func (c Column) Change() string {
	return joinPhrases(strings.Join(strings.Fields(c.Expression), " "), c.Rule)
}

// Summary says on one line what happens to the column at its node, such as "read from orders.csv" or "price * quantity".
func (c Column) Summary() string {
	var role, doubt string
	switch c.Kind {
	case SourceField:
		role = "read from " + cmp.Or(c.Table, "this source")
	case TargetColumn:
		role = "written to " + cmp.Or(c.Table, "this target")
	case Passed:
		role = "passed on"
	case ErrorData:
		role = "error data"
	case Files:
		role = "list of the files that were read"
	case Totals:
		role = "count of loaded rows"
	}
	if c.NotKnown != "" {
		doubt = "not known: " + c.NotKnown
	}
	return joinPhrases(role, c.Change(), doubt)
}

func joinPhrases(phrases ...string) (text string) {
	for _, phrase := range phrases {
		if text != "" && phrase != "" {
			text += ", "
		}
		text += phrase
	}
	return text
}
