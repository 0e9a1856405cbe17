// Package script is the document: a script's nodes, links, variables and
// layout, and its JSON form. It knows nothing about what a node does.
package script

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/expr/template"
)

// The versions of the JSON form. A script is written in the oldest that can hold it.
const (
	Format = 1
	// NewestFormat adds "$schema", a text as a list of lines, and a node's "sql_files".
	NewestFormat = 2
)

// Script is one load script.
type Script struct {
	Schema      string                `json:"$schema,omitempty"` // for editors; it is a path on one machine, so Parse drops it
	Format      int                   `json:"format"`
	Name        string                `json:"name"`
	Folder      string                `json:"folder,omitempty"` // in the designer's list of scripts; it has no effect on a run
	Comment     string                `json:"comment,omitempty"`
	Transaction string                `json:"transaction,omitempty"` // PerStage if empty
	MassData    string                `json:"mass_data,omitempty"`   // MassDataOn if empty
	MemoryMB    int                   `json:"memory_mb,omitempty"`   // DefaultMemoryMB if 0
	TimeZone    string                `json:"time_zone,omitempty"`   // in which ${today} is worked out; UTC if empty
	Retries     *int                  `json:"retries,omitempty"`     // of a stage whose connection failed
	Sources     []Source              `json:"sources,omitempty"`     // they win over the project's
	Variables   []Variable            `json:"variables,omitempty"`
	Nodes       []Node                `json:"nodes"`
	Links       []Link                `json:"links"`
	Notes       []Note                `json:"notes,omitempty"`
	Layout      map[string][2]float64 `json:"layout,omitempty"`

	Path     string   `json:"-"` // of the file that it was read from, if any
	Warnings []string `json:"-"` // of the import that made it
	Includes []string `json:"-"` // the paths of the .sql files that have been read into it
}

// The values of the script's and the nodes' settings.
const (
	PerStage    = "stage"
	WholeScript = "script"

	MassDataOn     = "on"
	MassDataOff    = "off"
	MassDataScript = "script"

	ValidateAndExecute = "validate_and_execute"
	ExecuteOnly        = "execute_only"
	Disabled           = "disabled"

	DefaultMemoryMB = 256
)

// The ports that the engine knows by name.
const (
	In      = "in"
	Out     = "out"
	Errors  = "errors"
	Success = "success"
	Failure = "failure"
	Always  = "always"
)

// Variable declares a script variable.
type Variable struct {
	Name string      `json:"name"`
	Type record.Type `json:"type"`
	// Default is written like a property that accepts variables: a plain value, text with ${...}, or {"expr": ...}.
	Default  json.RawMessage `json:"default,omitempty"`
	Required bool            `json:"required,omitempty"`
	Secret   *bool           `json:"secret,omitempty"` // nil leaves it to the name; see Script.Secrecy
	Comment  string          `json:"comment,omitempty"`
}

// Node is one component on the canvas.
type Node struct {
	ID        string `json:"id"`
	Type      string `json:"type"`
	Name      string `json:"name,omitempty"`
	Comment   string `json:"comment,omitempty"`
	Execution string `json:"execution,omitempty"` // ValidateAndExecute if empty
	MassData  string `json:"mass_data,omitempty"` // MassDataScript if empty
	// Properties stay as JSON, so that a node of an unknown type survives a save.
	Properties map[string]json.RawMessage `json:"properties,omitempty"`
	// Assign copies component variables (the keys) to script variables when the node's stage ends.
	Assign map[string]string `json:"assign,omitempty"`
	// SQLFiles has, for a property whose text came from a .sql file, that file's name. A project's folder keeps it there.
	SQLFiles map[string]string `json:"sql_files,omitempty"`
}

// Note is a remark on the canvas. It has no effect on a run.
type Note struct {
	Text string     `json:"text"`
	At   [2]float64 `json:"at"`
}

// Link joins two ports. Each end is "node" or "node.port".
type Link struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Held    bool   `json:"held,omitempty"`
	Recover bool   `json:"recover,omitempty"`
}

// End is one end of a link.
type End struct{ Node, Port string }

// NewLink joins two ends, leaving out the default ports.
func NewLink(from, to End) Link { return Link{From: from.text(Out), To: to.text(In)} }

// Source returns the end that the link leaves.
func (l Link) Source() End { return parseEnd(l.From, Out) }

// Target returns the end that the link reaches.
func (l Link) Target() End { return parseEnd(l.To, In) }

func parseEnd(text, defaultPort string) End {
	node, port, named := strings.Cut(text, ".")
	if !named {
		port = defaultPort
	}
	return End{Node: node, Port: port}
}

func (e End) text(defaultPort string) string {
	if e.Port == defaultPort || e.Port == "" {
		return e.Node
	}
	return e.Node + "." + e.Port
}

// New returns an empty script.
func New(name string) *Script { return &Script{Format: Format, Name: name} }

// SharesTransaction tells whether all the script's stages commit as one.
func (s *Script) SharesTransaction() bool { return s.Transaction == WholeScript }

// Files returns the paths of the files that the script was read from.
func (s *Script) Files() []string {
	if s.Path == "" {
		return s.Includes
	}
	return append([]string{s.Path}, s.Includes...)
}

// Node returns the node with this id, or nil.
func (s *Script) Node(id string) *Node {
	if i := slices.IndexFunc(s.Nodes, func(n Node) bool { return n.ID == id }); i >= 0 {
		return &s.Nodes[i]
	}
	return nil
}

// Clone returns a copy that can be edited on its own. JSON values are shared: replace them, never write into them.
func (s *Script) Clone() *Script {
	clone := *s
	clone.Variables = slices.Clone(s.Variables)
	clone.Sources = slices.Clone(s.Sources)
	clone.Notes = slices.Clone(s.Notes)
	clone.Links = slices.Clone(s.Links)
	clone.Layout = maps.Clone(s.Layout)
	clone.Nodes = slices.Clone(s.Nodes)
	for i := range clone.Nodes {
		node := &clone.Nodes[i]
		node.Properties = maps.Clone(node.Properties)
		node.Assign = maps.Clone(node.Assign)
		node.SQLFiles = maps.Clone(node.SQLFiles)
	}

	return &clone
}

// Set gives a property a value, or removes it if the value is nil.
func (n *Node) Set(property string, value json.RawMessage) {
	if value == nil {
		delete(n.Properties, property)
		return
	}
	if n.Properties == nil {
		n.Properties = map[string]json.RawMessage{}
	}
	n.Properties[property] = value
}

// Text returns a string as a JSON value.
func Text(text string) json.RawMessage { return rawjson.Encode(text) }

// Texts returns strings as a JSON list.
func Texts(texts []string) json.RawMessage { return rawjson.Encode(texts) }

// Plain returns text as the value of a property that accepts variables, so that a ${ in it is no reference.
func Plain(text string) json.RawMessage { return Text(template.Escape(text)) }

// PlainList does the same for a list of names.
func PlainList(texts []string) json.RawMessage {
	items := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		items[i] = Plain(text)
	}
	list, _ := json.Marshal(items) // each item is JSON already
	return list
}

// Call asks the engine to run another script.
type Call struct {
	Script    string
	Variables map[string]record.Value
	Inject    []Injection
	MaxDepth  int
	// Inline, if set, is the script itself, which a component has made. Script is then only its name.
	Inline *Script `json:",omitempty"`
}

// Injection sets one property of one node in a called script.
type Injection struct {
	Node, Property string
	Value          record.Value
	// Items, if not nil, take the place of Value: one item of a list property for each row, by field name.
	Items []map[string]record.Value
}
