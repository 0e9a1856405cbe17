package components

import (
	"encoding/json"
	"slices"

	"stevedore/connectors/record"
)

// Spec declares a component.
type Spec struct {
	Type     string // as scripts name it, such as "file.read"
	Title    string
	Summary  string // a few words for the palette and the inspector
	Help     string // the manual's paragraph
	Category Category
	Icon     string
	Role     Role
	// Keywords are other words by which a search finds it, such as other tools' names for it.
	Keywords []string

	Inputs  []Port
	Outputs []Port // row ports; they carry the schema that Prepare returns, unless they have RowsOf
	// MoreOutputs, if set, returns the outlets that a node's properties name, as they are written. They come before Outputs.
	MoreOutputs func(properties map[string]json.RawMessage) []Port
	// Branches are order ports beyond success, failure and always. Node.Branch fires one.
	Branches []string

	Properties []Property
	Caption    string // the property that a card shows under its name
	Variables  []Variable
	// MoreVariables, if set, returns the variables that depend on a node's properties, as they are written.
	MoreVariables func(properties map[string]json.RawMessage) []Variable

	// KeepsColumns says that the columns of "in" go out unchanged, so a table downstream can guide a reader upstream.
	KeepsColumns bool
	// HoldsRows says that it keeps rows in memory, and so takes a share of the script's budget.
	HoldsRows bool
	// NeedsAllRows says that its result depends on the input as a whole, so rejects cannot be replayed through it.
	NeedsAllRows bool
	// MultipliesRows says that one row can become several, all with its origin. So the row cannot be sent through again for one of them.
	MultipliesRows bool
	// CommitsItself marks a target that commits as it goes, on sessions of its own. What it counts as Written is loaded for good.
	CommitsItself bool
	// ErrorSchema, if set, is the schema of the errors port, whose rows are then each reject's Row.
	ErrorSchema record.Schema

	// New returns a pointer to a struct. The engine decodes the resolved properties into it as JSON.
	New func() Step
	// NewForRows is for a source with an optional inlet "in". It takes the place of New if that is linked, and the node is
	// then a transform that keeps its input's columns and may make several rows of one.
	NewForRows func() Step
}

// ForRows returns the Spec of a node whose inlet "in" is linked.
func (s *Spec) ForRows() *Spec {
	if s.NewForRows == nil {
		return s
	}

	linked := *s
	linked.Role = Transformer
	linked.KeepsColumns = true
	linked.MultipliesRows = true
	linked.New = s.NewForRows
	linked.Variables = slices.DeleteFunc(slices.Clone(s.Variables), func(v Variable) bool { return v.Name == readCount.Name })
	return &linked
}

// Category is a section of the palette.
type Category string

// The palette's sections, in order.
const (
	Sources   Category = "Sources"
	Transform Category = "Transform"
	Quality   Category = "Quality"
	Targets   Category = "Targets"
	Flow      Category = "Flow"
)

// Role says what a component does with rows, and whether it has side effects.
type Role uint8

// The roles. Targets and actions never run in a preview.
const (
	Transformer Role = iota // turns rows into rows
	Source                  // what it emits or rejects counts as read
	Target                  // writes rows; with no inlet, it also reads them. It has the error policy, or an OwnErrorRule
	Action                  // does something once; shares its stage with no target or other action
)

// Port is a row inlet or outlet.
type Port struct {
	Name     string
	Label    string
	Optional bool // it may be left unlinked
	Many     bool // an inlet that takes several links
	// Data marks an inlet whose rows are the data itself, as each side of a join is. The inlet "in" always is one.
	// Any other inlet takes a reference, such as the table of a lookup. A component that sets Data is taken to need all its rows.
	Data bool
	// RowsOf, on an outlet after the first, names the inlet whose rows it passes on, with their own columns.
	RowsOf string
	// SchemaOnly marks an inlet that takes its link's columns and none of its rows.
	SchemaOnly bool
	// Totals marks a target's outlet, which gives one row: its CountsLoaded variables.
	// It is always held, and delivered after a failure too.
	Totals bool
	// Files marks the outlet of a built-in component that gives a row for each file that it has read. The engine fills it.
	// It is always held, and delivered once every stage that the files' rows go to has ended well.
	// On an inlet, it has the window link such an outlet by preference.
	Files bool
	// Calls marks the outlet of a built-in component that gives a row for each script that it has called. The engine fills it.
	// It is always held, and delivered after a failure too.
	Calls bool
}

// Variable is a component variable.
type Variable struct {
	Name string
	Type record.Type
	Help string
	// CountsLoaded has the engine set it to the rows that the node wrote, or to 0 if they were rolled back.
	CountsLoaded bool
}

// Property returns the named property, or nil.
func (s *Spec) Property(name string) *Property {
	if i := slices.IndexFunc(s.Properties, func(p Property) bool { return p.Name == name }); i >= 0 {
		return &s.Properties[i]
	}
	return nil
}

// OutputsFor returns all the row outlets of a node with these properties.
func (s *Spec) OutputsFor(properties map[string]json.RawMessage) []Port {
	if s.MoreOutputs == nil {
		return s.Outputs
	}
	return slices.Concat(s.MoreOutputs(properties), s.Outputs)
}

// VariablesFor returns all the variables of a node with these properties.
func (s *Spec) VariablesFor(properties map[string]json.RawMessage) []Variable {
	if s.MoreVariables == nil {
		return s.Variables
	}
	return slices.Concat(s.MoreVariables(properties), s.Variables)
}

// HasOtherDataInlets tells a component such as Join, which has rows of data on an inlet other than "in".
func (s *Spec) HasOtherDataInlets() bool {
	return slices.ContainsFunc(s.Inputs, func(port Port) bool { return port.Data && port.Name != "in" })
}

// ReplayRule says in a sentence whether rejects can be replayed through a transform. It is empty for any other component.
func (s *Spec) ReplayRule() string {
	switch {
	case s.Role != Transformer:
		return ""
	case s.NeedsAllRows || s.HasOtherDataInlets():
		return "Rejects cannot be replayed through it, since its result depends on all its rows."
	case s.MultipliesRows:
		return "Rejects can be replayed through it, unless it has made their rows already."
	}
	return "Rejects can be replayed through it."
}

// HasErrors tells whether the component has an errors port.
func (s *Spec) HasErrors() bool { return s.Role != Action }
