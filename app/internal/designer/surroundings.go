package designer

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/app/internal/background"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/script"
	"stevedore/internal/script/template"
)

// surroundings answers the editors of one node, or of the script itself if the id is empty.
type surroundings struct {
	d  *designer
	id string
}

func (a surroundings) Input(port string) record.Schema {
	return a.d.design.Nodes[a.id].Inputs[cmp.Or(port, script.In)]
}

func (a surroundings) Output() record.Schema { return a.d.design.Nodes[a.id].Output }

func (a surroundings) Value(property string) json.RawMessage {
	if node := a.Script("").Node(a.id); node != nil {
		return node.Properties[property]
	}
	return nil
}

// Variables leaves out those that cannot be set in time: a node's own, and every node's in a script variable's default.
func (a surroundings) Variables() (options []kit.Option) {
	for _, v := range panels.VariablesOf(a.Script(""), a.d.toolbox.Components) {
		if v.Node == "" || a.id != "" && v.Node != a.id {
			options = append(options, kit.Option{Value: v.Name, Label: v.Name, Hint: v.Type.String()})
		}
	}
	return options
}

func (a surroundings) Resolve(p components.Property, value json.RawMessage) (string, bool) {
	if a.d.design.Lookup == nil {
		return "", false
	}
	if parts, _ := template.Parse(form.Text(value)); p.Kind == components.SQL || p.Kind == components.Expression {
		return a.valuesIn(parts)
	}
	text, err := a.d.design.Resolve(value)
	return "= " + cmp.Or(text, "(empty)"), err == nil
}

// valuesIn lists the variables of SQL or an expression. They go in as values, so pasting them would show what never runs.
func (a surroundings) valuesIn(parts []template.Part) (string, bool) {
	var known []string
	for _, part := range parts {
		if part.Name == "" {
			continue
		}
		if value, err := a.d.design.Lookup(part.Name); err == nil && !value.Null && !slices.Contains(known, part.Name+" = "+value.Text) {
			known = append(known, part.Name+" = "+value.Text)
		}
	}
	return strings.Join(known, ", "), len(known) > 0
}

func (a surroundings) Script(name string) *script.Script {
	if name == "" {
		return a.d.document.Script()
	}
	if document := a.d.project.Document(name); document != nil {
		return document.Script()
	}
	return nil
}

func (a surroundings) ScriptNames() (names []string) {
	for _, document := range a.d.project.Documents {
		if document != a.d.document {
			names = append(names, document.Name())
		}
	}
	return names
}

func (a surroundings) Spec(componentType string) *components.Spec {
	return a.d.toolbox.Components.Spec(componentType)
}

func (a surroundings) Connections(kinds []string) []kit.Option { return a.d.connectionsOf(kinds) }

func (d *designer) connectionsOf(kinds []string) []kit.Option {
	return d.dialogs().ConnectionsOf(kinds)
}

// orDatabases gives a property that names no kind of connection every database, and no store of files.
func (d *designer) orDatabases(kinds []string) []string {
	if len(kinds) > 0 {
		return kinds
	}
	return d.dialogs().DatabaseKinds()
}

func (a surroundings) ConnectionKind(kinds []string) string {
	if len(kinds) == 1 && a.d.toolbox.Driver(kinds[0]) != nil {
		return a.d.toolbox.Driver(kinds[0]).Title
	}
	return "a database"
}

func (a surroundings) AddConnection(kinds []string, added func(name string)) {
	a.d.dialogs().AddConnection(a.d.orDatabases(kinds), added)
}

func (a surroundings) EditConnections() { a.d.dialogs().Connections() }

// resolved returns the node's property of this kind with its variables filled in, or nothing if that cannot be done yet.
func (a surroundings) resolved(kind components.PropertyKind) string {
	properties := a.Spec(a.Script("").Node(a.id).Type).Properties
	i := slices.IndexFunc(properties, func(p components.Property) bool { return p.Kind == kind })
	if i < 0 || a.d.design.Lookup == nil {
		return ""
	}
	text, _ := a.d.design.Resolve(a.Value(properties[i].Name))
	return text
}

func (a surroundings) Browse(kind components.PropertyKind, listed func([]string)) {
	d := a.d
	connection := a.resolved(components.Connection)
	schema := a.resolved(components.SchemaName)
	if connection == "" {
		d.toast.Warn("Choose a connection first.")
		return
	}
	d.online = true
	w, setup := d.project.Workspace, d.project.Setup()
	background.Run(&d.browsing, func(ctx context.Context) (names []string, err error) {
		err = w.Browse(mayAsk(ctx, true), setup, connection, func(b connectors.Browser) (err error) {
			if kind == components.SchemaName {
				names, err = b.Schemas(ctx)
			} else {
				names, err = b.Tables(ctx, schema)
			}
			return err
		})
		return names, err
	}, func(names []string, err error) {
		if node := d.selectedNode(); !d.failed("Cannot look in "+connection, err) && node != nil && node.ID == a.id {
			listed(names)
		}
	})
}

func (a surroundings) ChoosePath(p components.Property, current string, chosen func(path string)) {
	project := a.d.project
	choice := kit.FileChoice{
		Title: "Choose a file", Verb: "Choose", Folder: project.Folder(), New: p.Kind == components.OutputPath,
		Chosen: func(path string) {
			path = project.Portable(path)
			if p.Variables {
				path = template.Escape(path)
			}
			chosen(path)
		},
	}
	if current != "" && !strings.Contains(current, "${") && !inStore(current) {
		choice.Folder = filepath.Dir(project.Absolute(current))
		choice.Name = filepath.Base(current)
	}
	kit.ChooseFile(a.d.window.Canvas(), choice)
}
