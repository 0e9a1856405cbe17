package designer

import (
	"errors"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/diagram"
	"stevedore/app/internal/kit"
	"stevedore/canvas"
	"stevedore/components"
	"stevedore/internal/edit"
	"stevedore/internal/engine"
	"stevedore/internal/script"
)

func (d *designer) wireBoard() {
	b, palette := d.board, d.sidebar.Palette
	b.Hint = "Drag Read file and Write table here from the left. Then drag from the circle at the edge of one card to the other."
	b.CheckLink, b.OnLink, b.OnMove = d.checkLink, d.link, d.move
	b.OnSelect = func(canvas.Selection) { d.showSelection() }
	b.OnMenu = func(at fyne.Position) { kit.ShowMenu(d.window.Canvas(), at, menuItems(d.selectionCommands())) }
	palette.OnPick = func(spec *components.Spec) { d.addNode(spec, b.FreeSpot()) }
	palette.OnDrop = func(spec *components.Spec, at fyne.Position) {
		if position, inside := b.Locate(at); inside {
			d.addNode(spec, position)
		}
	}
}

// do applies an edit. The inspector is left as it is, since the user may be typing in it, unless what it shows has gone.
func (d *designer) do(command edit.Command) {
	before := d.board.Selection()
	if !d.document.Do(command) {
		return
	}
	d.showScript()
	if after := d.board.Selection(); len(after.Cards) != len(before.Cards) || after.Link != before.Link {
		d.showSelection()
	}
	d.checkSoon()
}

// editSelected applies an edit from the inspector. Editing a node that uses a connection lets the checks connect.
func (d *designer) editSelected(command edit.Command) {
	if node := d.selectedNode(); node != nil && slices.ContainsFunc(d.specOf(node).Properties, isConnection) {
		d.online = true
	}
	d.do(command)
}

func isConnection(p components.Property) bool { return p.Kind == components.Connection }

func (d *designer) undo() { d.travelled(d.document.Undo()) }
func (d *designer) redo() { d.travelled(d.document.Redo()) }

func (d *designer) travelled(moved bool) {
	if moved {
		d.showScript()
		d.showSelection()
		d.checkSoon()
	}
}

func (d *designer) addNode(spec *components.Spec, at fyne.Position) {
	node := script.Node{ID: edit.FreeID(d.document.Script(), spec.Type), Type: spec.Type}
	for _, p := range spec.Properties {
		if !isConnection(p) || !p.Required {
			continue
		}
		if usable := d.connectionsOf(p.Choices); len(usable) == 1 {
			node.Set(p.Name, script.Text(usable[0].Value))
		}
	}
	d.do(edit.AddNode(node, edit.Position{float64(at.X), float64(at.Y)}))
	d.goTo(node.ID)
}

func (d *designer) checkLink(l canvas.Link) error {
	if err := engine.CanLink(d.toolbox.Components, d.document.Script(), diagram.Link(l)); err != nil {
		return errors.New(kit.Sentence(err.Error()))
	}
	return nil
}

func (d *designer) link(l canvas.Link) {
	if err := d.checkLink(l); err != nil {
		d.toast.Warn("Not linked. " + err.Error())
		return
	}
	d.do(edit.PutLink(diagram.Link(l)))
}

func (d *designer) move(to map[string]fyne.Position) {
	positions := map[string]edit.Position{}
	for id, at := range to {
		positions[id] = edit.Position{float64(at.X), float64(at.Y)}
	}
	if d.document.Do(edit.MoveNodes(positions)) { // a move changes nothing that a check looks at
		d.showScript()
	}
}

func (d *designer) deleteSelection() {
	if selection := d.board.Selection(); selection.Link != nil {
		d.do(edit.RemoveLink(diagram.Link(*selection.Link)))
	} else {
		d.do(edit.RemoveNodes(selection.Cards...))
	}
}

// selectedNode is nil unless exactly one node is selected.
func (d *designer) selectedNode() *script.Node {
	if cards := d.board.Selection().Cards; len(cards) == 1 {
		return d.document.Script().Node(cards[0])
	}
	return nil
}

// goTo selects a node, or the script itself if there is no such node.
func (d *designer) goTo(id string) {
	d.board.Select(canvas.Selection{Cards: []string{id}})
	d.board.Reveal(id)
	d.showSelection()
}

func isDisabled(node *script.Node) bool { return node.Execution == script.Disabled }

func (d *designer) toggleDisabled() {
	node, mode := d.selectedNode(), script.Disabled
	if isDisabled(node) {
		mode = ""
	}
	d.do(edit.ChangeNode(node.ID, "execution mode", func(n *script.Node) { n.Execution = mode }))
	d.showSelection()
}

func (d *designer) toggleBreakpoint() {
	id := d.selectedNode().ID
	d.setBreakpoint(id, !d.document.Breakpoints[id])
	d.showSelection()
}

func (d *designer) setBreakpoint(id string, on bool) {
	d.document.Breakpoints[id] = on
	if d.active != nil {
		d.active.SetBreakpoints(d.document.Breakpoints)
	}
	d.showGraph()
}
