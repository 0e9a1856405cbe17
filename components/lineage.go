package components

import (
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// LineageProvider is a Step that says where its columns come from. It need list only those that its Spec does not explain:
// the columns of a Source, of a Mapping or a FieldMap, and those that KeepsColumns passes on, are traced without it.
type LineageProvider interface {
	// Lineage is asked once the properties are set. Prepare is not called first, and it must do no I/O.
	Lineage(schemas Schemas) []Derivation
}

// Schemas is the columns that were found around a node when its script was described.
type Schemas struct {
	Inputs map[string][]record.Schema // by inlet, one for each link
	Output record.Schema              // nil for a target
	// Table is what a target's RequestColumns returned: the columns of its table, if that was found.
	Table []connectors.Column
}

// Input returns the schema of an inlet's first link, or nil if it has none.
func (s Schemas) Input(port string) record.Schema {
	if len(s.Inputs[port]) == 0 {
		return nil
	}
	return s.Inputs[port][0]
}

// Derivation says where one column of a node's output comes from or, for a target, one column that it fills.
type Derivation struct {
	Column string
	// Table names the table or file that a target fills. Empty is the node's caption.
	Table string

	From []InputRef
	// Expression is over the columns of "in". Those that it names need not be listed in From.
	Expression string
	// Field is the field that the node reads by itself for this column, and Source the table or file that has it.
	// An empty Source is the node's caption.
	Field, Source string

	// Rule says in a few words what is done to the values, such as "sum of amount". Empty is nothing.
	Rule string
	// Unknown says what cannot be known before a run, if anything.
	Unknown string
}

// InputRef is one column of one of a node's inputs.
type InputRef struct {
	Port   string // empty is "in"
	Link   int    // which of the links of an inlet that takes Many, from 0
	Column string
}

// FromInput refers to columns of the inlet "in".
func FromInput(columns ...string) []InputRef {
	refs := make([]InputRef, len(columns))
	for i, column := range columns {
		refs[i].Column = column
	}
	return refs
}
