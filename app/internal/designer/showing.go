package designer

import (
	"errors"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/engine"
	"stevedore/internal/expr"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// showScript catches up with an edit, everywhere but in the inspector.
func (d *designer) showScript() {
	d.showGraph()
	d.showHeader()
	d.showStatus()
	d.showShelves()
	d.showTabs()
	d.autosaveSoon()
}

func (d *designer) showGraph() {
	g := diagram.Graph(d.document.Script(), d.toolbox.Components)
	diagram.MarkDesign(g, d.design)
	if d.shown != nil {
		diagram.MarkRun(g, d.shown.State)
	}
	for i := range g.Cards {
		g.Cards[i].Breakpoint = d.document.Breakpoints[g.Cards[i].ID]
	}
	d.board.SetGraph(g)
}

func (d *designer) showHeader() {
	d.header.Set(frame.HeaderState{
		Project: d.project.Title(), Script: d.document.Name(), Unsaved: d.project.Unsaved() || d.draft.unsettled(), Phase: d.phase(), InCode: d.inCode(),
		Welcoming: d.welcome.Visible(), CanUndo: d.document.UndoLabel() != "", CanRedo: d.document.RedoLabel() != "", CanRun: len(d.document.Script().Nodes) > 0,
	})
	d.header.Environment.Set(d.project.Environment)
	if title := d.project.Title() + " - Stevedore"; d.window.Title() != title {
		d.window.SetTitle(title)
	}
}

func (d *designer) showShelves() {
	var scripts, connections []frame.Entry
	for _, document := range d.project.Documents {
		scripts = append(scripts, d.entryOf(document))
	}
	for _, c := range d.project.Connections {
		connections = append(connections, frame.Entry{Name: c.Name, Note: c.Title})
	}
	d.sidebar.Set(scripts, connections)
}

func (d *designer) showStatus() {
	s := d.document.Script()
	status := frame.Status{Size: kit.Count(len(s.Nodes), "component") + "  ·  " + kit.Count(len(s.Links), "link")}
	switch faults := countFaults(d.design.Problems); {
	case d.draft.fault != nil:
		status.Validity = frame.Mark{Icon: "fail", Color: draw.Red, Text: "The code cannot be read"}
	case d.design.Lookup == nil:
	case faults > 0:
		status.Validity = frame.Mark{Icon: "fail", Color: draw.Red, Text: kit.Count(faults, "problem")}
	case len(d.design.Problems) > 0:
		status.Validity = frame.Mark{Icon: "warning", Color: draw.Amber, Text: "Valid, with " + kit.Count(len(d.design.Problems), "warning")}
	default:
		status.Validity = frame.Mark{Icon: "done", Color: draw.Green, Text: "Script is valid"}
	}
	if d.shown != nil {
		status.Latest = d.shown.summary()
	}
	d.status.Set(status)
}

func countFaults(problems []engine.Problem) (faults int) {
	for _, problem := range problems {
		if !problem.Warning {
			faults++
		}
	}
	return faults
}

// title names a node of the document. One that it lacks, such as a called script's, goes by its id.
func (d *designer) title(id string) string {
	node := d.document.Script().Node(id)
	if node == nil {
		return id
	}
	return diagram.Title(*node, d.specOf(node))
}

func (d *designer) specOf(node *script.Node) *components.Spec {
	return diagram.SpecOrUnknown(d.toolbox.Components.Spec(node.Type), node.Type)
}

const codeAdvice = "What you type becomes the script as soon as it can be read. Faults and warnings are listed under the text, with their lines.\n\n" +
	"You can also paste a DataWorks step or job in its place. Format then rewrites it as a Stevedore script.\n\n" +
	"Ctrl+Z takes back typing, and the Undo button a whole edit."

// showSelection builds the inspector afresh, and has the panels follow.
func (d *designer) showSelection() {
	s, selection := d.document.Script(), d.board.Selection()
	if !d.inCode() && d.window.Canvas().Overlays().Top() == nil && d.window.Canvas().Focused() != d.sidebar.Palette.Search {
		d.unfocusInspector()
	}
	switch node := d.selectedNode(); {
	case d.inCode():
		d.inspector.ShowAdvice("code", "The script as code", codeAdvice)
	case node != nil:
		d.inspector.ShowNode(*node, d.document.Breakpoints[node.ID], surroundings{d, node.ID})
	case selection.Link != nil:
		d.showLink(diagram.Link(*selection.Link))
	case len(selection.Cards) == 1:
		d.inspector.ShowNote(selection.Cards[0], edit.Note(s, selection.Cards[0]).Text)
	case len(selection.Cards) > 1:
		d.inspector.ShowAdvice("layers", kit.Count(len(selection.Cards), "component"), "Drag one to move them all. Right-click one to copy, align or delete them. Select a single one to edit it.")
	default:
		d.inspector.ShowScript(s, surroundings{d, ""})
	}
	d.showFigures()
	d.showSelectedDesign()
	d.preview(false)
}

// unfocusInspector keeps keys from going to a field that is about to be thrown away.
func (d *designer) unfocusInspector() {
	if _, inGrid := d.window.Canvas().Focused().(*kit.Grid); !inGrid {
		d.window.Canvas().Unfocus()
	}
}

func (d *designer) showLink(ends script.Link) {
	s := d.document.Script()
	link := s.Links[edit.FindLink(s, ends.Source(), ends.Target())]
	d.inspector.ShowLink(link, diagram.PurposeOf(s, d.toolbox.Components, link), d.title(link.Source().Node), d.title(link.Target().Node))
}

// showSelectedDesign shows the problems and the columns of what is selected.
func (d *designer) showSelectedDesign() {
	node, selection := d.selectedNode(), d.board.Selection()
	switch {
	case node != nil:
		d.inspector.SetFindings(d.problemsOf(node.ID), d.design.Nodes[node.ID].Notes)
	case len(selection.Cards) == 0 && selection.Link == nil && !d.inCode():
		d.inspector.SetFindings(d.problemsOf(""), nil)
	}
	if node == nil {
		d.panels.Schema.Advise("Select a component to see its columns.")
	} else if design, checked := d.design.Nodes[node.ID]; checked {
		d.panels.Schema.Show(d.title(node.ID), design, d.specOf(node))
	} else {
		d.panels.Schema.Advise("Finding the columns…")
	}
}

func (d *designer) problemsOf(id string) (problems []form.Problem) {
	for _, p := range d.design.Problems {
		if p.Node != id {
			continue
		}
		problem := form.Problem{Property: p.Property, Item: p.Item, Text: p.Message, Warning: p.Warning}
		if fault, located := errors.AsType[*expr.Error](p.Err); located {
			problem.Source = d.expressionAt(p)
			problem.Span = form.SpanAt(problem.Source, fault.Position)
		}
		problems = append(problems, problem)
	}
	return problems
}

// expressionAt returns the text of the expression that a problem is about.
func (d *designer) expressionAt(p engine.Problem) string {
	node := d.document.Script().Node(p.Node)
	if node == nil {
		return ""
	}
	if property := d.specOf(node).Property(p.Property); property != nil {
		return form.ExpressionIn(*property, node.Properties[p.Property], p.Item)
	}
	return ""
}
