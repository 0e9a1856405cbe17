package designer

import (
	"cmp"
	"errors"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/components"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// This file has the ways to add components and join them.

func position(at fyne.Position) edit.Position { return edit.Position{float64(at.X), float64(at.Y)} }

func (d *designer) newNode(spec *components.Spec) script.Node {
	node := script.Node{ID: edit.FreeID(d.document.Script(), spec.Type), Type: spec.Type}
	for _, p := range spec.Properties {
		if p.Kind != components.Connection || !p.Required {
			continue
		}
		if usable := d.connectionsOf(p.Choices); len(usable) == 1 {
			node.Set(p.Name, script.Text(usable[0].Value))
		}
	}
	return node
}

// place adds a node and selects it. Whatever else is given is undone with it.
func (d *designer) place(node script.Node, at fyne.Position, with ...edit.Command) {
	d.do(edit.All("add component", append([]edit.Command{edit.AddNode(node, position(at))}, with...)...))
	d.goTo(node.ID)
}

// pick adds a component after the selected one, and links the two if that one's rows go nowhere yet.
func (d *designer) pick(spec *components.Spec) {
	d.onCanvas(func() {
		node, at := d.newNode(spec), d.board.FreeSpot()
		if before := d.selectedNode(); before != nil && len(d.specOf(before).Outputs) > 0 && d.specOf(before).Role != components.Target {
			from := script.End{Node: before.ID, Port: d.specOf(before).Outputs[0].Name}
			free := !slices.ContainsFunc(d.document.Script().Links, func(l script.Link) bool { return l.Source() == from })
			if link, fits := d.linkToNew(from, node); free && fits {
				d.place(node, at, edit.PutLink(link))
				return
			}
		}
		d.place(node, at)
	})
}

// linkToNew finds a link to a node that is yet to be added.
func (d *designer) linkToNew(from script.End, node script.Node) (script.Link, bool) {
	s := d.document.Script().Clone()
	s.Nodes = append(s.Nodes, node)
	for _, inlet := range append([]components.Port{{Name: script.In}}, d.specOf(&node).Inputs...) {
		link := script.NewLink(from, script.End{Node: node.ID, Port: inlet.Name})
		if !inlet.SchemaOnly && engine.CanLink(d.toolbox.Components, s, link) == nil {
			return link, true
		}
	}
	return script.Link{}, false
}

func componentFinding(spec *components.Spec, action func()) kit.Finding {
	return kit.Finding{Icon: spec.Icon, Color: diagram.Accent(spec.Category), Label: spec.Title, Detail: spec.Summary, Hint: string(spec.Category), Action: action}
}

func (d *designer) componentFindings(chosen func(*components.Spec)) (found []kit.Finding) {
	for _, spec := range d.sidebar.Palette.Specs() {
		found = append(found, componentFinding(spec, func() { chosen(spec) }))
	}
	return found
}

// askNext offers the components that can take a wire that was let go on empty space.
func (d *designer) askNext(from canvas.End, at fyne.Position) {
	var found []kit.Finding
	for _, spec := range d.sidebar.Palette.Specs() {
		node := d.newNode(spec)
		if link, fits := d.linkToNew(script.End{Node: from.Card, Port: from.Port}, node); fits {
			found = append(found, componentFinding(spec, func() { d.place(node, at, edit.PutLink(link)) }))
		}
	}
	kit.Find(d.window.Canvas(), "What comes after "+d.title(from.Card)+"?", found)
}

func passesRows(spec *components.Spec) bool {
	return len(spec.Inputs) > 0 && len(spec.Outputs) > 0 && spec.Role != components.Target
}

func splice(node script.Node, spec *components.Spec, into canvas.Link) edit.Command {
	return edit.Splice(diagram.Link(into), script.End{Node: node.ID, Port: spec.Inputs[0].Name}, script.End{Node: node.ID, Port: spec.Outputs[0].Name})
}

func (d *designer) dragComponent(spec *components.Spec, to fyne.Position) {
	if passesRows(spec) {
		d.board.Aim(to)
	}
}

func (d *designer) dropComponent(spec *components.Spec, pointer fyne.Position) {
	into := d.board.Aim(pointer)
	d.board.StopAiming()
	at, inside := d.board.Locate(pointer)
	switch node := d.newNode(spec); {
	case !inside:
	case into != nil && passesRows(spec) && !d.inCode():
		d.place(node, at, splice(node, spec, *into))
	default:
		d.onCanvas(func() { d.place(d.newNode(spec), at) })
	}
}

// insert puts a card that was dragged onto a wire into it.
func (d *designer) insert(id string, at fyne.Position, into canvas.Link) {
	node := d.document.Script().Node(id)
	move := edit.MoveNodes(map[string]edit.Position{id: position(at)})
	if spec := d.specOf(node); passesRows(spec) {
		move = edit.All("insert", move, splice(*node, spec, into))
	}
	d.do(move)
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

// askLink draws a link from the selected node without the mouse.
func (d *designer) askLink() {
	node := d.selectedNode()
	spec := d.specOf(node)
	var rowPorts []string
	for _, port := range spec.Outputs {
		rowPorts = append(rowPorts, port.Name)
	}
	if spec.HasErrors() {
		rowPorts = append(rowPorts, script.Errors)
	}
	var found []kit.Finding
	for _, port := range slices.Concat(rowPorts, spec.Branches, []string{script.Success, script.Failure, script.Always}) {
		for _, other := range d.document.Script().Nodes {
			otherSpec, inlets := d.specOf(&other), []components.Port{{}}
			if slices.Contains(rowPorts, port) {
				inlets = otherSpec.Inputs
			}
			for _, inlet := range inlets {
				link := canvas.Link{From: canvas.End{Card: node.ID, Port: port}, To: canvas.End{Card: other.ID, Port: inlet.Name}}
				if ends := diagram.Link(link); other.ID != node.ID && edit.FindLink(d.document.Script(), ends.Source(), ends.Target()) < 0 {
					found = append(found, kit.Finding{
						Icon: otherSpec.Icon, Color: diagram.Accent(otherSpec.Category), Label: diagram.Title(other, otherSpec),
						Detail: port + " → " + cmp.Or(inlet.Name, "start"), Hint: other.ID, Action: func() { d.link(link) },
					})
				}
			}
		}
	}
	kit.Find(d.window.Canvas(), "Link "+d.title(node.ID)+" to…", found)
}

// askUnlink selects one of the selected node's links without the mouse.
func (d *designer) askUnlink() {
	id := d.selectedNode().ID
	var found []kit.Finding
	for _, wire := range diagram.Graph(d.document.Script(), d.toolbox.Components).Wires {
		if wire.From.Card == id || wire.To.Card == id {
			found = append(found, kit.Finding{
				Icon: "link", Color: diagram.Accent(""), Label: d.title(wire.From.Card) + " → " + d.title(wire.To.Card), Detail: wire.From.Port,
				Action: func() { d.choose(canvas.Selection{Link: &wire.Link}) },
			})
		}
	}
	kit.Find(d.window.Canvas(), "Select a link of "+d.title(id), found)
}

func (d *designer) carriesRows(l canvas.Link) bool {
	return diagram.PurposeOf(d.document.Script(), d.toolbox.Components, diagram.Link(l)) != diagram.Order
}

func (d *designer) askInsertion(into canvas.Link, at fyne.Position) {
	var found []kit.Finding
	for _, spec := range d.sidebar.Palette.Specs() {
		if node := d.newNode(spec); passesRows(spec) {
			found = append(found, componentFinding(spec, func() { d.place(node, at, splice(node, spec, into)) }))
		}
	}
	kit.Find(d.window.Canvas(), "Insert between "+d.title(into.From.Card)+" and "+d.title(into.To.Card), found)
}
