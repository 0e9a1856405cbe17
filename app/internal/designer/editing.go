package designer

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

func (d *designer) wireBoard() {
	b, palette := d.board, d.sidebar.Palette
	b.Hint = "Drop a file here, or drag a component from the left. Then drag from the circle at its edge to choose what comes next. Ctrl+K finds anything."
	b.CheckLink = d.checkLink
	b.OnLink = d.link
	b.OnMove = d.move
	b.OnSelect = func(canvas.Selection) { d.showSelection() }
	b.OnMenu = d.showCanvasMenu
	b.OnInsert = d.insert
	b.OnLoose = d.askNext
	b.OnTip = func(part draw.Rect, text string) { kit.ShowTip(b, part, text) }
	palette.OnPick = d.pick
	palette.OnDrag = d.dragComponent
	palette.OnDrop = d.dropComponent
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
	d.do(command)
	if node := d.selectedNode(); node != nil && usesConnection(node, d.specOf(node)) {
		d.online = true
	}
}

func usesConnection(node *script.Node, spec *components.Spec) bool {
	return slices.ContainsFunc(spec.Properties, func(p components.Property) bool {
		value := node.Properties[p.Name]
		return p.Kind == components.Connection && value != nil || p.Kind == components.InputPath && inStore(form.Text(value))
	})
}

// inStore tells a path such as s3://bucket/key from one on this machine.
func inStore(path string) bool { return strings.Contains(path, "://") }

func (d *designer) undo() { d.settle(func() { d.travel(d.document.UndoLabel(), d.document.Undo) }) }
func (d *designer) redo() { d.settle(func() { d.travel(d.document.RedoLabel(), d.document.Redo) }) }

func (d *designer) travel(label string, move func() bool) {
	before := d.document.Script()
	moved := move()
	if edit.IsRename(label) {
		d.followRenames(before)
	}
	d.travelled(moved)
}

func (d *designer) travelled(moved bool) {
	if moved {
		d.writeCode()
		d.showScript()
		d.showSelection()
		d.checkSoon()
	}
}

func (d *designer) move(to map[string]fyne.Position) {
	positions := map[string]edit.Position{}
	for id, at := range to {
		positions[id] = position(at)
	}
	if d.document.Do(edit.MoveNodes(positions)) { // a move changes nothing that a check looks at
		d.showScript()
	}
}

func (d *designer) deleteSelection() {
	if selection := d.board.Selection(); selection.Link != nil {
		d.do(edit.RemoveLink(diagram.Link(*selection.Link)))
	} else {
		d.choose(canvas.Selection{}) // or a later note would take a deleted one's id, and its place in the selection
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
func (d *designer) goTo(id string) { d.goToProblem(engine.Problem{Node: id}) }

func (d *designer) goToProblem(p engine.Problem) {
	if d.inCode() {
		d.code.GoTo(d.lineOf(p))
		return
	}
	d.choose(canvas.Selection{Cards: []string{p.Node}})
}

func (d *designer) editVariables() { d.onCanvas(func() { d.goTo("") }) }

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
