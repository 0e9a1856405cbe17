package inspector

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// ShowLink edits a link between the components with these titles.
func (in *Inspector) ShowLink(link script.Link, purpose diagram.Purpose, from, to string) {
	h := heading{"mapper", "Row link", from + " → " + to, draw.Blue}
	port := link.Source().Port
	option := func(label string, setting *bool) fyne.CanvasObject {
		return kit.NewCheck(label, *setting, func(on bool) {
			*setting = on
			in.OnEdit(edit.PutLink(link))
		})
	}
	explain := func(text string) fyne.CanvasObject { return kit.NewNote(text, draw.Body.In(draw.Muted)) }
	parts := kit.Column(10)
	switch purpose {
	case diagram.Columns:
		h.icon = "table-in"
		h.title = "Schema link"
		parts.Add(explain("No rows pass. " + to + " uses only the names and types of the columns that " + from + " gives."))
	case diagram.Totals:
		h.icon = "aggregate"
		h.title = "Totals link"
		parts.Add(explain("One row with the counts of " + from + " goes to " + to + ". " +
			"It is always held until that stage has ended, and comes even if it failed."))
	case diagram.Files:
		h.icon = "folder"
		h.title = "Files link"
		parts.Add(explain("A row for each file that " + from + " has read goes to " + to + ", once the files' rows have been loaded."))
	case diagram.Calls:
		h.icon = "script"
		h.title = "Calls link"
		parts.Add(explain("A row for each call that " + from + " has made goes to " + to + ", with how it ended. " +
			"The rows come once the loop has ended, even if it failed."))
	case diagram.Rows:
		parts.Objects = append(parts.Objects,
			explain("Rows stream along this link, so both ends run in one stage, which commits or rolls back whole."),
			option("Hold the rows", &link.Held),
			kit.NewHelp("Held rows are kept until their stage has ended. "+to+" then runs in a later stage."))
	case diagram.Errors:
		h.icon = "warning"
		h.title = "Error link"
		h.accent = draw.Red
		parts.Add(explain("The rows that " + from + " rejects go to " + to + " once its stage has ended, even if it failed."))
	case diagram.Order:
		h.icon = "clock"
		h.title = "Order link"
		h.accent = draw.Pink
		parts.Add(explain("No rows pass. " + to + " starts when " + from + " fires “" + port + "”."))
		if port == script.Failure {
			parts.Objects = append(parts.Objects,
				option("Recover from the failure", &link.Recover), kit.NewHelp("The run can then still succeed."))
		}
	}

	remove := kit.NewButton("Delete link", "trash", kit.Secondary, func() { in.OnEdit(edit.RemoveLink(link)) })
	in.show("link", h, nil, parts, kit.Row(0, remove))
}
