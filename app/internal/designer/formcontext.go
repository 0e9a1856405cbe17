package designer

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// newFormContext answers the editors of one node, or of the script itself if the id is empty.
func newFormContext(c *inspectorController, id string) form.Context {
	node := formNode{c.shared, id}
	tables := formTables{c.shared, c, node}
	return form.Context{
		Node:         node,
		Variables:    formVariables{c.shared, id},
		Scripts:      formScripts{c.shared},
		Connections:  formConnections{c.shared},
		Files:        formFiles{c.shared, c, node},
		Sources:      formSources{c.shared},
		Tables:       tables,
		Lookup:       tables.nameLookup,
		Proposals:    func(property string) []string { return c.checks.Design.Nodes[id].Proposals[property] },
		SampleValues: tables.sampleValues,
		Reword:       func(text string) string { return c.docs.Project.Names(c.docs.Script()).Reword(id, text) },
	}
}

// formNode implements form.Node.
type formNode struct {
	*shared
	id string
}

func (n formNode) Input(port string) record.Schema {
	return n.checks.Design.Nodes[n.id].Inputs[cmp.Or(port, script.In)]
}

func (n formNode) Output() record.Schema { return n.checks.Design.Nodes[n.id].Output }

func (n formNode) Value(property string) json.RawMessage {
	if node := n.docs.Script().Node(n.id); node != nil {
		return node.Properties[property]
	}
	return nil
}

// resolved returns the node's property of this kind with its variables filled in, or nothing if that cannot be done yet.
func (n formNode) resolved(kind components.PropertyKind) string {
	properties := n.specOf(n.docs.Script().Node(n.id)).Properties
	i := slices.IndexFunc(properties, func(p components.Property) bool { return p.Kind == kind })
	if i < 0 || !n.checks.Checked() {
		return ""
	}
	text, _ := n.checks.Design.Resolve(n.Value(properties[i].Name))
	return text
}

// formVariables implements form.Variables.
type formVariables struct {
	*shared
	nodeID string
}

// Options leaves out those that cannot be set in time: a node's own, and every node's in a script variable's default.
func (v formVariables) Options() (options []kit.Option) {
	for _, variable := range panels.VariablesOf(v.docs.Script(), v.toolbox.Components) {
		ofOtherNode := v.nodeID != "" && variable.Node != v.nodeID
		if variable.Node == "" || ofOtherNode {
			options = append(options, kit.Option{Value: variable.Name, Label: variable.Name, Hint: variable.Type.String()})
		}
	}
	return options
}

func (v formVariables) InUse(name string) bool {
	return name != "" && edit.UsedVariables(v.docs.Script(), v.toolbox.Components)[name]
}

func (v formVariables) Rename(from string) {
	kit.AskText(v.window.Canvas(), "Rename the variable", "Name", from, "Rename", func(to string) error {
		to = strings.TrimSpace(to)
		if to == from {
			return nil
		}
		if err := edit.CheckVariableName(v.docs.Script(), v.toolbox.Components, to); err != nil {
			return err
		}

		v.approvals.Type(func() { v.docs.Rename(edit.RenameVariable(v.toolbox.Components, from, to)) })
		v.docs.Project.CopyVariableValues(from, to, func(err error) { v.failed("The environments still have only the old name", err) })
		return nil
	})
}

func (v formVariables) Resolve(p components.Property, value json.RawMessage) (string, bool) {
	if !v.checks.Checked() {
		return "", false
	}
	if p.Kind == components.SQL || p.Kind == components.Expression || p.Kind == components.JSONTemplate {
		return v.valuesIn(form.Text(value))
	}
	text, isKnown := v.Expand(value)
	return "= " + cmp.Or(text, "(empty)"), isKnown
}

func (v formVariables) Expand(value json.RawMessage) (string, bool) {
	if !v.checks.Checked() {
		return "", false
	}
	text, err := v.checks.Design.Resolve(value)
	return text, err == nil
}

// valuesIn lists the variables of SQL or an expression. They go in as values, so pasting them would show what never runs.
func (v formVariables) valuesIn(source string) (string, bool) {
	parts, _ := template.Parse(source) // the check reports a text that does not parse
	var known []string
	for _, part := range parts {
		if part.Name == "" {
			continue
		}
		value, err := v.checks.Design.Lookup(part.Name)
		if err != nil || value.Null {
			continue
		}
		if pair := part.Name + " = " + value.Text; !slices.Contains(known, pair) {
			known = append(known, pair)
		}
	}

	return strings.Join(known, ", "), len(known) > 0
}

// formScripts implements form.Scripts.
type formScripts struct{ *shared }

func (s formScripts) Current() *script.Script { return s.docs.Script() }

func (s formScripts) Named(name string) *script.Script {
	if document := s.docs.Project.Document(name); document != nil {
		return document.Script()
	}
	return nil
}

func (s formScripts) OtherNames() (names []string) {
	for _, document := range s.docs.Project.Documents {
		if document != s.docs.Current {
			names = append(names, document.Name())
		}
	}
	return names
}

func (s formScripts) Spec(componentType string) *components.Spec {
	return s.toolbox.Components.Spec(componentType)
}

// formConnections implements form.Connections.
type formConnections struct{ *shared }

func (c formConnections) Options(p components.Property) []kit.Option {
	return c.dialogs().Connections().Options(c.docs.Project.KindsFor(p))
}

func (c formConnections) Describe(p components.Property) string {
	kinds := p.ConnectionKinds(c.toolbox.Drivers)
	var titles []string
	onlyDatabases := true
	for _, kind := range kinds {
		if driver := c.toolbox.Driver(kind); driver != nil {
			titles = append(titles, driver.Title)
			onlyDatabases = onlyDatabases && driver.Offers(connectors.Database)
		}
	}

	if onlyDatabases && len(titles) != 1 {
		return "a database"
	}

	return strings.Join(titles, " or ")
}

func (c formConnections) Add(p components.Property, added func(name string)) {
	c.dialogs().Connections().Add(c.docs.Project.KindsFor(p), added)
}

func (c formConnections) EditList() { c.dialogs().Connections().List() }

// formSources implements form.Sources.
type formSources struct{ *shared }

func (s formSources) All() []script.Source {
	sources := slices.Clone(s.docs.Script().Sources)
	for _, source := range s.docs.Project.Sources {
		if !hasSource(sources, source.Name) {
			sources = append(sources, source)
		}
	}
	return sources
}

func (s formSources) Edit(name string, saved func(name string)) {
	if hasSource(s.docs.Script().Sources, name) {
		s.toast.Warn("This script carries " + name + " in its own code, which comes before the project's. Edit it under Code.")
		return
	}
	s.dialogs().Sources().Edit(name, saved)
}

func (s formSources) ShowLedger() { s.dialogs().Incremental().Ledger() }
