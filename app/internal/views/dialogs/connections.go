package dialogs

import (
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/workspace"
)

// Connections lists the project's connections.
func (d Dialogs) Connections() {
	d.showRoster(roster{
		title: "Connections", advice: "The project has no connections yet. Add one to load into a database.",
		headings: kit.Headings("Name", "Kind", "Address"),
		rows: func() (rows [][]kit.Cell) {
			for _, c := range d.Project.Connections {
				rows = append(rows, []kit.Cell{{Text: c.Name}, {Text: c.Title, Style: kit.Dim}, {Text: c.Connection.URL, Style: kit.Data}})
			}
			return rows
		},
		add:  func(done func()) { d.AddConnection(nil, func(string) { done() }) },
		edit: d.EditConnection, remove: d.DeleteConnection,
	})
}

// AddConnection asks for a new connection of one of these kinds, or of any if there are none.
func (d Dialogs) AddConnection(kinds []string, added func(name string)) {
	d.openConnection("Add a connection", project.Connection{}, kinds, added)
}

// EditConnection changes a connection.
func (d Dialogs) EditConnection(name string, done func()) {
	if c, found := d.Project.FindConnection(name); found {
		d.openConnection("Edit the connection", c, nil, func(string) { done() })
	}
}

// DeleteConnection removes a connection, after asking.
func (d Dialogs) DeleteConnection(name string, done func()) {
	kit.NewMessage(d.Window, "Delete the connection?", "Scripts that use "+name+" will not run until they are given another. The database itself is not touched.").
		Cancel("Cancel").Answer("Delete", kit.Danger, func() {
		d.Project.ChangeSettings(func(w *workspace.Workspace) error { return w.DeleteConnection(name) }, d.deleted(done))
	}).Open()
}
