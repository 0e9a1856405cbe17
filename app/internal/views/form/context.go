package form

import (
	"encoding/json"

	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// Context is what editors need beyond their own value. They ask each time, so no answer is stale.
type Context struct {
	Node        Node
	Variables   Variables
	Scripts     Scripts
	Connections Connections
	Tables      Tables
	Files       Files
	Sources     Sources
	// Proposals, if set, returns the names that the node proposes for one of its lists of columns.
	Proposals func(property string) []string
	// SampleValues, if set, finds the values that reach the node in the column which a property names. It answers later, or not at all.
	SampleValues func(property string, found func(values []string))
	// Lookup, if set, returns the lookup for a field, or nil if it has none. Beside are the values of its form, kept up to date.
	Lookup func(field string, beside Values) Lookup
	// Reword, if set, puts labels in the place of the names that a help text uses.
	Reword func(text string) string
}

// Lookup finds names in a database. It may connect, and so answers later or, if that fails, not at all.
type Lookup func(listed func([]kit.Option))

func (c Context) reword(text string) string {
	if c.Reword == nil {
		return text
	}
	return c.Reword(text)
}

// Node is the node that is being edited.
type Node interface {
	// Input is the schema that arrives at an inlet.
	Input(port string) record.Schema
	// Output is the schema that the node gives.
	Output() record.Schema
	// Value is one of its properties.
	Value(property string) json.RawMessage
}

// Variables are the variables that the node can use.
type Variables interface {
	// Options are all that may stand inside ${...}.
	Options() []kit.Option
	// InUse reports whether anything refers to one of the script's variables.
	InUse(name string) bool
	// Rename asks for a variable's new name.
	Rename(name string)
	// Resolve says what a value's variables stand for, as far as that is known before a run.
	Resolve(p components.Property, value json.RawMessage) (string, bool)
	// Expand is the bare text that one value stands for, if that is known.
	Expand(value json.RawMessage) (string, bool)
}

// Scripts are the project's scripts.
type Scripts interface {
	// Current is the script that is being edited.
	Current() *script.Script
	// Named returns nil if the project has no such script.
	Named(name string) *script.Script
	// OtherNames leaves out the current script.
	OtherNames() []string
	// Spec returns nil for a component that this program lacks.
	Spec(componentType string) *components.Spec
}

// Connections are the project's connections.
type Connections interface {
	// Options are those that a Connection property can take.
	Options(p components.Property) []kit.Option
	// Describe names what they reach, such as "PostgreSQL".
	Describe(p components.Property) string
	// Add asks for a new connection that the property can take.
	Add(p components.Property, added func(name string))
	// EditList opens the list of them all.
	EditList()
}

// Tables is the node's database.
type Tables interface {
	// Browse lists the schemas or the tables of the node's connection.
	Browse(kind components.PropertyKind, listed func([]string))
	// Columns looks up the table that a FieldMap fills. If it finds no columns, missing says why.
	Columns(p components.Property, found func(columns []connectors.Column, missing string))
	// EditMapping opens the mapping editor.
	EditMapping(p components.Property)
	// ShowSQL offers the SQL that makes the node's table fit its input.
	ShowSQL()
	// ShowPlan shows what a node that copies tables would do.
	ShowPlan()
}

// Files chooses the file for a path property.
type Files interface {
	Choose(p components.Property, current string, chosen func(path string))
}

// Sources are the data sources that Staging loads.
type Sources interface {
	// All are those that the script carries, and then the project's.
	All() []script.Source
	// Edit edits one of the project's data sources, or adds one.
	Edit(name string, saved func(name string))
	// ShowLedger lists the files that have been loaded.
	ShowLedger()
}
