package designer

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/components"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// This file has what is done to the selection as a whole.

func (d *designer) choose(selection canvas.Selection) {
	d.board.Select(selection)
	if len(selection.Cards) > 0 {
		d.board.Reveal(selection.Cards[0])
	}
	d.showSelection()
}

func (d *designer) selectAll() {
	var all canvas.Selection
	for _, node := range d.document.Script().Nodes {
		all.Cards = append(all.Cards, node.ID)
	}
	for i := range d.document.Script().Notes {
		all.Cards = append(all.Cards, edit.NoteID(i))
	}
	d.board.Select(all)
	d.showSelection()
}

// selectTowards moves the selection to the next card in a direction, or starts it on the first.
func (d *designer) selectTowards(direction fyne.Delta) {
	cards, nodes := d.board.Selection().Cards, d.document.Script().Nodes
	if len(cards) == 0 && len(nodes) > 0 {
		d.goTo(nodes[0].ID)
	} else if len(cards) > 0 {
		if next := d.board.Neighbour(cards[0], direction); next != "" {
			d.goTo(next)
		}
	}
}

func (d *designer) copied() *script.Script {
	return edit.Copy(d.document.Script(), d.toolbox.Components, d.board.Selection().Cards)
}

// copySelection puts a script on the clipboard, which any script in any window can take.
func (d *designer) copySelection() {
	fyne.CurrentApp().Clipboard().SetContent(string(d.copied().JSON()))
}

func (d *designer) cutSelection() {
	d.copySelection()
	d.deleteSelection()
}

func (d *designer) paste(at fyne.Position) {
	part, err := script.Parse([]byte(fyne.CurrentApp().Clipboard().Content()))
	if err != nil || len(part.Nodes)+len(part.Notes) == 0 {
		d.toast.Warn("There are no components on the clipboard. Select some, and copy them first.")
		return
	}
	d.addPart(part, position(at))
}

func (d *designer) duplicate() {
	const step = 32
	part := d.copied()
	corner := edit.Corner(part)
	d.addPart(part, edit.Position{corner[edit.X] + step, corner[edit.Y] + canvas.CardHeight + step})
}

func (d *designer) addPart(part *script.Script, at edit.Position) {
	command, ids := edit.Paste(d.document.Script(), part, d.toolbox.Components, at)
	d.do(command)
	d.choose(canvas.Selection{Cards: ids})
}

func (d *designer) addNote(at fyne.Position) {
	d.do(edit.AddNote(position(at)))
	d.goTo(edit.NoteID(len(d.document.Script().Notes) - 1))
	d.inspector.Focus()
}

func (d *designer) arrange() {
	d.do(edit.Arrange())
	d.board.Fit()
}

// showCanvasMenu offers what can be done to the selection or, with none, at that point.
func (d *designer) showCanvasMenu(pointer fyne.Position) {
	selection := d.board.Selection()
	at, _ := d.board.Locate(pointer)
	var commands []command
	switch {
	case selection.Link != nil:
		commands = []command{{"Insert a component…", "", func() { d.askInsertion(*selection.Link, at) }, !d.carriesRows(*selection.Link)}, d.deleteCommand()}
	case len(selection.Cards) > 1:
		commands = sections(d.clipboardCommands(), d.alignCommands())
	case d.selectedNode() != nil:
		commands = sections(d.nodeCommands(), d.clipboardCommands())
	case len(selection.Cards) == 1:
		commands = d.clipboardCommands()
	default:
		commands = []command{
			{"Add a component…", "", func() {
				kit.Find(d.window.Canvas(), "Add a component", d.componentFindings(func(spec *components.Spec) { d.place(d.newNode(spec), at) }))
			}, false},
			{"Add a note", "", func() { d.addNote(at) }, false},
			{"Paste", "Ctrl+V", func() { d.paste(at) }, false},
			{},
			{"Select all", "Ctrl+A", d.selectAll, false},
			{"Arrange automatically", "", d.arrange, false},
			{"Fit to view", "Ctrl+1", d.board.Fit, false},
		}
	}
	kit.ShowMenu(d.window.Canvas(), pointer, menuItems(commands))
}
