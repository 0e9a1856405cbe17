package designer

import (
	"cmp"
	"errors"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/components"
	"stevedore/internal/engine/plan"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// linkController adds components to the script, and links them.
type linkController struct {
	*shared
	canvas  *canvasController
	code    *codeController
	board   *canvas.Board
	palette *frame.Palette
}

func newLinkController(s *shared, canvas *canvasController, code *codeController, palette *frame.Palette) *linkController {
	c := &linkController{shared: s, canvas: canvas, code: code, board: canvas.board, palette: palette}
	c.board.CheckLink = c.checkLink
	c.board.OnLink = c.link
	c.board.OnInsert = c.insertCard
	c.board.OnWireDropped = c.askNext
	palette.OnPick = c.addAfterSelected
	palette.OnDrag = c.dragComponent
	palette.OnDrop = c.dropComponent
	return c
}

// newNode gives a required connection its value if the project has only one that fits.
func (c *linkController) newNode(spec *components.Spec) script.Node {
	node := script.Node{ID: edit.FreeID(c.docs.Script(), spec.Type), Type: spec.Type}
	for _, p := range spec.Properties {
		if p.Kind != components.Connection || !p.Required {
			continue
		}
		if usable := c.docs.Project.ConnectionsOf(c.docs.Project.KindsFor(p)); len(usable) == 1 {
			node.Set(p.Name, script.Text(usable[0].Name))
		}
	}
	return node
}

// add adds a node and selects it. Any other commands are undone with it.
func (c *linkController) add(node script.Node, at fyne.Position, with ...edit.Command) {
	all := append([]edit.Command{edit.AddNode(node, position(at))}, with...)
	c.docs.Do(edit.All("add component", all...))
	c.code.goToNode(node.ID)
}

// addAfterSelected adds a component, and links the selected one to it if that one's rows go nowhere yet.
func (c *linkController) addAfterSelected(spec *components.Spec) {
	c.code.onCanvas(func() {
		node := c.newNode(spec)
		var with []edit.Command
		if from, free := c.freeOutlet(c.canvas.selectedNode(), spec); free {
			if link, fits := c.linkToNew(from, node); fits {
				with = append(with, edit.PutLink(link))
			}
		}
		c.add(node, c.board.FreeSpot(), with...)
	})
}

// freeOutlet returns the outlet of a node that a new component would follow, if it has no link.
// That is the first of a node that passes rows on or, for a component such as Move files, the one of the node's files.
func (c *linkController) freeOutlet(node *script.Node, next *components.Spec) (outlet script.End, free bool) {
	if node == nil {
		return outlet, false
	}

	isOfFiles := func(port components.Port) bool { return port.Files }
	at := slices.IndexFunc(c.outletsOf(node), isOfFiles)
	if at < 0 || !slices.ContainsFunc(next.Inputs, isOfFiles) {
		if !c.givesRows(node) {
			return outlet, false
		}
		at = 0
	}

	outlet = script.End{Node: node.ID, Port: c.outletsOf(node)[at].Name}
	linked := slices.ContainsFunc(c.docs.Script().Links, func(l script.Link) bool { return l.Source() == outlet })
	return outlet, !linked
}

// givesRows is false for a target, whose outlet gives only its totals.
func (c *linkController) givesRows(node *script.Node) bool {
	return len(c.outletsOf(node)) > 0 && c.specOf(node).Role != components.Target
}

// passesRows reports whether a node could be put into a link.
func (c *linkController) passesRows(node *script.Node) bool {
	return len(c.specOf(node).Inputs) > 0 && c.givesRows(node)
}

// linkToNew finds a link to a node that is yet to be added.
func (c *linkController) linkToNew(from script.End, node script.Node) (script.Link, bool) {
	s := c.docs.Script().Clone()
	s.Nodes = append(s.Nodes, node)
	for _, inlet := range append([]components.Port{{Name: script.In}}, c.specOf(&node).Inputs...) {
		link := script.NewLink(from, script.End{Node: node.ID, Port: inlet.Name})
		if !inlet.SchemaOnly && plan.CanLink(c.toolbox.Components, s, link) == nil {
			return link, true
		}
	}
	return script.Link{}, false
}

// splice puts a node into a link, by its first inlet and its first outlet.
func (c *linkController) splice(node *script.Node, into canvas.Link) edit.Command {
	inlet := script.End{Node: node.ID, Port: c.specOf(node).Inputs[0].Name}
	outlet := script.End{Node: node.ID, Port: c.outletsOf(node)[0].Name}
	return edit.Splice(diagram.Link(into), inlet, outlet)
}

func (c *linkController) dragComponent(spec *components.Spec, to fyne.Position) {
	if c.passesRows(&script.Node{Type: spec.Type}) {
		c.board.HighlightDropTarget(to)
	}
}

func (c *linkController) dropComponent(spec *components.Spec, pointer fyne.Position) {
	into := c.board.HighlightDropTarget(pointer)
	c.board.ClearDropTarget()
	at, inside := c.board.DropPosition(pointer)
	if !inside {
		return
	}

	node := c.newNode(spec)
	if into != nil && c.passesRows(&node) && !c.code.visible() {
		c.add(node, at, c.splice(&node, *into))
		return
	}

	c.code.onCanvas(func() { c.add(c.newNode(spec), at) }) // applying the code may take the id that was free
}

// insertCard puts a card that was dragged onto a wire into that link.
func (c *linkController) insertCard(id string, at fyne.Position, into canvas.Link) {
	node := c.docs.Script().Node(id)
	command := edit.MoveNodes(map[string]edit.Position{id: position(at)})
	if c.passesRows(node) {
		command = edit.All("insert", command, c.splice(node, into))
	}
	c.docs.Do(command)
}

func (c *linkController) checkLink(l canvas.Link) error {
	if err := plan.CanLink(c.toolbox.Components, c.docs.Script(), diagram.Link(l)); err != nil {
		return errors.New(c.sentence(err))
	}
	return nil
}

func (c *linkController) link(l canvas.Link) {
	if err := c.checkLink(l); err != nil {
		c.toast.Warn("Not linked. " + err.Error())
		return
	}
	c.docs.Do(edit.PutLink(diagram.Link(l)))
	c.checks.Check() // nobody is typing, so there is nothing to wait for
}

func (c *linkController) carriesRows(l canvas.Link) bool {
	return diagram.PurposeOf(c.docs.Script(), c.toolbox.Components, diagram.Link(l)) != diagram.Order
}

func componentItem(spec *components.Spec, action func()) kit.PickerItem {
	return kit.PickerItem{
		Icon: spec.Icon, Color: diagram.Accent(spec.Category), Label: spec.Title, Detail: spec.Summary, Hint: string(spec.Category),
		Keywords: spec.Keywords, Action: action,
	}
}

// componentItems lists every component of the palette for a picker.
func componentItems(palette *frame.Palette, chosen func(*components.Spec)) (items []kit.PickerItem) {
	for _, spec := range palette.Specs() {
		items = append(items, componentItem(spec, func() { chosen(spec) }))
	}
	return items
}

func (c *linkController) askComponent(at fyne.Position) {
	items := componentItems(c.palette, func(spec *components.Spec) { c.add(c.newNode(spec), at) })
	kit.ShowPicker(c.window.Canvas(), "Add a component", items)
}

// askNext offers the components that can take a wire that was let go on empty space.
func (c *linkController) askNext(from canvas.End, at fyne.Position) {
	var items []kit.PickerItem
	for _, spec := range c.palette.Specs() {
		node := c.newNode(spec)
		if link, fits := c.linkToNew(script.End{Node: from.Card, Port: from.Port}, node); fits {
			items = append(items, componentItem(spec, func() { c.add(node, at, edit.PutLink(link)) }))
		}
	}
	kit.ShowPicker(c.window.Canvas(), "What comes after "+c.title(from.Card)+"?", items)
}

// askInsertion offers the components that can be put into a link.
func (c *linkController) askInsertion(into canvas.Link, at fyne.Position) {
	var items []kit.PickerItem
	for _, spec := range c.palette.Specs() {
		node := c.newNode(spec)
		if c.passesRows(&node) {
			items = append(items, componentItem(spec, func() { c.add(node, at, c.splice(&node, into)) }))
		}
	}
	kit.ShowPicker(c.window.Canvas(), "Insert between "+c.title(into.From.Card)+" and "+c.title(into.To.Card), items)
}

// askLink draws a link from the selected node without the mouse.
func (c *linkController) askLink() {
	node := c.canvas.selectedNode()
	spec := c.specOf(node)

	var items []kit.PickerItem
	offer := func(port string, carriesRows bool) {
		items = append(items, c.linkItems(canvas.End{Card: node.ID, Port: port}, carriesRows)...)
	}
	for _, outlet := range c.outletsOf(node) {
		offer(outlet.Name, true)
	}

	if spec.HasErrors() {
		offer(script.Errors, true)
	}

	for _, port := range slices.Concat(spec.Branches, []string{script.Success, script.Failure, script.Always}) {
		offer(port, false)
	}

	kit.ShowPicker(c.window.Canvas(), "Link "+c.title(node.ID)+" to…", items)
}

// linkItems lists the links from a port that the script does not have yet.
func (c *linkController) linkItems(from canvas.End, carriesRows bool) (items []kit.PickerItem) {
	s := c.docs.Script()
	for _, other := range s.Nodes {
		spec := c.specOf(&other)
		inlets := []components.Port{{}} // an order link ends on the node itself
		if carriesRows {
			inlets = spec.Inputs
		}

		for _, inlet := range inlets {
			link := canvas.Link{From: from, To: canvas.End{Card: other.ID, Port: inlet.Name}}
			ends := diagram.Link(link)
			if other.ID == from.Card || edit.FindLink(s, ends.Source(), ends.Target()) >= 0 {
				continue
			}
			items = append(items, kit.PickerItem{
				Icon: spec.Icon, Color: diagram.Accent(spec.Category), Label: diagram.Title(other, spec),
				Detail: from.Port + " → " + cmp.Or(inlet.Name, "start"), Hint: other.ID, Action: func() { c.link(link) },
			})
		}
	}

	return items
}

// askSelectLink selects one of the selected node's links without the mouse.
func (c *linkController) askSelectLink() {
	id := c.canvas.selectedNode().ID
	var items []kit.PickerItem
	for _, wire := range diagram.Graph(c.docs.Script(), c.toolbox.Components).Wires {
		if wire.From.Card != id && wire.To.Card != id {
			continue
		}
		items = append(items, kit.PickerItem{
			Icon: "link", Color: diagram.Accent(""), Label: c.title(wire.From.Card) + " → " + c.title(wire.To.Card), Detail: wire.From.Port,
			Action: func() { c.canvas.setSelection(canvas.Selection{Link: &wire.Link}) },
		})
	}
	kit.ShowPicker(c.window.Canvas(), "Select a link of "+c.title(id), items)
}
