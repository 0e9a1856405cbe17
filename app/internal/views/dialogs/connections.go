package dialogs

import (
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/definition"
)

// List lists the project's connections.
func (d Connections) List() {
	d.showList(listDialog{
		title: "Connections", emptyText: "The project has no connections yet. Add one to load into a database.",
		headings: kit.Headings("Name", "Kind", "Address"),
		rows: func() (rows [][]kit.Cell) {
			for _, c := range d.Project.Settings.Connections {
				rows = append(rows, []kit.Cell{{Text: c.Name}, {Text: c.Title, Style: kit.Dim}, {Text: c.Connection.URL, Style: kit.Data}})
			}
			return rows
		},
		add:  func(done func()) { d.Add(nil, func(string) { done() }) },
		edit: d.Edit, remove: d.Delete,
	})
}

// Add asks for a new connection of one of these kinds, or of any kind if they are nil.
func (d Connections) Add(kinds []string, added func(name string)) {
	d.openForm("Add a connection", project.Connection{}, kinds, added)
}

// Edit changes a connection.
func (d Connections) Edit(name string, done func()) {
	if c, found := d.Project.FindConnection(name); found {
		d.openForm("Edit the connection", c, nil, func(string) { done() })
	}
}

// Delete removes a connection, after asking.
func (d Connections) Delete(name string, done func()) {
	text := "Scripts that use " + name + " will not run until they are given another. The database itself is not touched."
	d.ConfirmDelete(definition.Key{Kind: definition.Connection, Name: name}, text, func() {
		d.Project.ChangeSettings(func(w *workspace.Workspace) error { return w.Connections().Delete(name) }, d.deleted(done))
	})
}

// Options lists the connections of these kinds for a select.
func (d Connections) Options(kinds []string) (options []kit.Option) {
	for _, c := range d.Project.ConnectionsOf(kinds) {
		options = append(options, kit.Option{Value: c.Name, Label: c.Name, Hint: c.Title})
	}
	return options
}
