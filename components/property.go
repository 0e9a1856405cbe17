package components

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"stevedore/connectors"
)

// Property declares one setting of a component.
type Property struct {
	Name  string
	Label string
	Help  string
	Group string // a heading in the inspector; empty is the first, untitled group
	Kind  PropertyKind
	// Default is written as a user would type it: "true", "50", "append". Empty is none.
	Default  string
	Required bool
	// Variables says that it accepts ${...} and {"expr": ...}. SQL and expressions always accept ${...}.
	Variables bool
	Secret    bool // it may hold only ${env:NAME}
	// TakesFolder says that a path may name a folder, so the file picker offers that.
	TakesFolder bool
	// Multiline gives a Text an editor that takes line breaks.
	Multiline bool
	// RowValues says that SQL or a Text accepts ${row.column} while the inlet "in" is linked.
	// The step gets it as it is written, and puts in those values and the variables.
	RowValues bool

	// Needs is what a Connection must offer. Empty is nothing in particular.
	Needs connectors.Capability

	Choices []string   // of a Choice or of Names; of a Connection that is for one vendor alone, the kind of its driver
	Min     int        // of an Integer
	Port    string     // whose columns an InputColumn, InputColumns or Expression sees; empty is "in"
	Fields  []Property // of each item of a List, Columns or Mapping
	// MorePorts are other inlets whose columns an Expression sees.
	MorePorts []string
	// ValuesOf, on Names, is an InputColumn property. The form can fill the list with that column's values in a sample.
	ValuesOf string
	// ChoiceLabels are what the window shows in place of Choices. Choices that share a label mean the same, and are offered once.
	// A Boolean with labels for "true" and "false" is shown as a choice between them.
	ChoiceLabels map[string]string
	// EnabledBy names a Boolean property that must be on for this one to apply.
	EnabledBy string
	// Applies, if set, tells whether the property matters to a node with these properties, as they are written.
	// One of a list's Fields is given its item. The form leaves out one that does not, unless it has a value.
	Applies func(properties map[string]json.RawMessage) bool
	// InsteadOf names a property of which this one takes the place. The form offers the two as a choice, and shows one.
	InsteadOf string
	// FileOf, on an InputPath, names an SQL property whose text the file holds. The engine reads it, so the step sees only that text.
	FileOf string
	// Builder, if set, is a form that writes the property's text for the user.
	Builder *Builder
}

// ChoiceLabel returns what the window calls one of the Choices.
func (p *Property) ChoiceLabel(choice string) string { return cmp.Or(p.ChoiceLabels[choice], choice) }

// Meaning describes the property for a reader who types its values: its label, each labelled value, and its help.
// mark sets a value off from the text.
func (p *Property) Meaning(mark func(value string) string) string {
	values := p.Choices
	if p.Kind == Boolean {
		values = []string{"true", "false"}
	}

	sentences := []string{p.Label + "."}
	for _, value := range values {
		if label, labelled := p.ChoiceLabels[value]; labelled {
			sentences = append(sentences, mark(value)+": "+label+".")
		}
	}
	return strings.TrimSpace(strings.Join(append(sentences, p.Help), " "))
}

// IsDataConnection tells a Connection through which rows or files go, from any other property and from one that only finds workers.
func (p *Property) IsDataConnection() bool {
	return p.Kind == Connection && p.Needs != connectors.SharesWork
}

// ConnectionKinds returns the kinds of those drivers whose connections the property takes, or nil if it takes any.
func (p *Property) ConnectionKinds(drivers []connectors.Driver) []string {
	if p.Needs == "" {
		return p.Choices
	}

	kinds := []string{}
	for _, driver := range drivers {
		if driver.Offers(p.Needs) {
			kinds = append(kinds, driver.Kind)
		}
	}
	return kinds
}

// Builder turns the answers to a few single-valued Fields into a property's text.
type Builder struct {
	Title  string
	Fields []Property
	Build  func(answers map[string]string) (string, error)
}

// PropertyKind picks a property's JSON form and its editor.
type PropertyKind string

// The kinds of property. Each is a JSON string unless its comment says otherwise.
const (
	Text           PropertyKind = "text"
	Integer        PropertyKind = "integer" // a number
	Boolean        PropertyKind = "boolean" // true or false
	Choice         PropertyKind = "choice"
	InputPath      PropertyKind = "input_path"
	OutputPath     PropertyKind = "output_path"
	Connection     PropertyKind = "connection"
	SchemaName     PropertyKind = "schema" // in the node's connection
	TableName      PropertyKind = "table"  // in the node's connection and schema
	SQL            PropertyKind = "sql"
	Expression     PropertyKind = "expression"
	DataType       PropertyKind = "type"
	ScriptName     PropertyKind = "script"
	ScriptVariable PropertyKind = "variable"
	CalledVariable PropertyKind = "called_variable" // of the script that the node calls
	CalledNode     PropertyKind = "called_node"     // in that script
	CalledProperty PropertyKind = "called_property" // of the item's "node"
	InputColumn    PropertyKind = "column"
	InputColumns   PropertyKind = "column_list"    // a list of strings
	Names          PropertyKind = "name_list"      // a list of strings
	Texts          PropertyKind = "text_list"      // a list of strings, each of which stays one item whatever it holds
	JSONTemplate   PropertyKind = "json"           // JSON as text, in which each ${...} is put in as a value
	List           PropertyKind = "list"           // a list of objects with the given Fields
	Columns        PropertyKind = "columns"        // a List of name and type, edited beside the types that the node found
	Mapping        PropertyKind = "mapping"        // a List of name, expr and type, edited in the mapping editor
	FieldMap       PropertyKind = "field_map"      // a List of table_field and stream_field, filled from the input or in the mapping editor
	DataSource     PropertyKind = "source"         // one of the project's data sources
	StagedSchemas  PropertyKind = "staged_schemas" // a List with one item for each chosen schema of the node's "source"
	Grid           PropertyKind = "grid"           // a list of rows, each a list of Cells, under the node's "columns"
)

// Cell is one value of a Grid: a JSON string, number or boolean as text, or null.
type Cell struct {
	Null bool
	Text string
}

// UnmarshalJSON keeps a number's digits as they are written.
func (c *Cell) UnmarshalJSON(data []byte) error {
	*c = Cell{Null: string(data) == "null"}
	if data[0] == '"' || c.Null {
		return json.Unmarshal(data, &c.Text)
	}
	c.Text = string(data)
	return nil
}

// MeansAllColumns tells whether a list of column names stands for all the columns: it is empty, or holds only * or "".
func MeansAllColumns(names []string) bool {
	return len(names) == 0 || slices.Equal(names, []string{"*"}) || slices.Equal(names, []string{""})
}
