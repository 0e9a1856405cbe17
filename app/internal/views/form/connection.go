package form

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
)

// connectionEditor lists the connections that the property takes, and offers to add one when there is none.
func connectionEditor(f *field) fyne.CanvasObject {
	connections := f.form.context.Connections
	add := func() { connections.Add(f.Property, func(name string) { f.replace(FromText(name)) }) }
	list := kit.NewSelect(nil, Text(f.value()), func(name string) { f.set(FromText(name)) })
	list.Placeholder = "Choose a connection"
	list.Options = func() []kit.Option {
		if f.Required {
			return connections.Options(f.Property)
		}
		return append([]kit.Option{{Label: "(none)"}}, connections.Options(f.Property)...)
	}
	list.Extras = []kit.MenuItem{{Label: "Add…", Action: add}, {Label: "Edit list…", Action: connections.EditList}}
	offer := kit.Row(0, kit.NewButton(addLabel(connections.Describe(f.Property)), "plus", kit.Link, add))
	f.refresh = func([]Problem) { kit.SetVisible(offer, len(list.Options()) == 0) }
	offer.Hidden = len(list.Options()) > 0
	return kit.Column(4, list, offer)
}

// addLabel leaves out a list of kinds that is too long for the inspector.
func addLabel(kinds string) string {
	const longest = 20
	if len(kinds) > longest {
		return "Add a connection"
	}
	return "Add a connection to " + kinds
}
