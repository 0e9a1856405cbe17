package designer

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/views/inspector"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/expr"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

const (
	codeHint = "What you type becomes the script as soon as it can be read. " +
		"Faults and warnings are listed under the text, with their lines.\n\n" +
		"You can also paste a DataWorks step or job in its place. Format then rewrites it as a Stevedore script.\n\n" +
		"Ctrl+Z takes back typing, and the Undo button a whole edit."
	manyCardsHint = "Drag one to move them all. Right-click one to copy, align or delete them. Select a single one to edit it."
)

// inspectorController shows the selection in the inspector, and applies the edits made there.
type inspectorController struct {
	*shared
	canvas  *canvasController
	code    *codeController
	answers *answerController
	palette *frame.Palette
	view    *inspector.Inspector

	// browsing looks up names or columns for the form that is shown.
	browsing background.Job
	// onDesign, if set, updates an open dialog after each check.
	onDesign func()
}

func newInspectorController(s *shared, answers *answerController, palette *frame.Palette) *inspectorController {
	c := &inspectorController{
		shared: s, canvas: answers.canvas, code: answers.code, answers: answers, palette: palette, view: inspector.New(),
	}
	c.canvas.board.OnOpen = func(string) { c.open() }
	c.view.OnEdit = c.apply
	c.view.OnBreakpoint = c.canvas.setBreakpoint
	c.view.OnHelp = c.showReference
	c.view.OnChangeID = c.changeID
	return c
}

// apply makes an edit. Editing a node that uses a connection lets the checks connect.
func (c *inspectorController) apply(command edit.Command) {
	c.approvals.Type(func() { c.docs.Do(command) })
	if node := c.canvas.selectedNode(); node != nil && usesConnection(node, c.specOf(node)) {
		c.checks.SetOnline(true)
	}
}

func usesConnection(node *script.Node, spec *components.Spec) bool {
	return slices.ContainsFunc(spec.Properties, func(p components.Property) bool {
		value := node.Properties[p.Name]
		if p.Kind == components.InputPath {
			return isRemotePath(form.Text(value))
		}
		return p.Kind == components.Connection && value != nil
	})
}

// isRemotePath tells a path such as s3://bucket/key from one on this machine.
func isRemotePath(path string) bool { return strings.Contains(path, "://") }

// show builds the inspector afresh.
func (c *inspectorController) show() {
	c.unfocus()
	s := c.docs.Script()
	selection := c.canvas.board.Selection()
	node := c.canvas.selectedNode()

	switch {
	case c.code.visible():
		c.view.ShowHint("code", "The script as code", codeHint)
	case node != nil:
		c.view.ShowNode(*node, c.docs.Current.Breakpoints[node.ID], newFormContext(c, node.ID))
	case selection.Link != nil:
		ends := diagram.Link(*selection.Link)
		link := s.Links[edit.FindLink(s, ends.Source(), ends.Target())]
		purpose := diagram.PurposeOf(s, c.toolbox.Components, link)
		c.view.ShowLink(link, purpose, c.title(link.Source().Node), c.title(link.Target().Node))
	case len(selection.Cards) == 1:
		c.view.ShowNote(selection.Cards[0], edit.Note(s, selection.Cards[0]).Text)
	case len(selection.Cards) > 1:
		c.view.ShowHint("layers", kit.Count(len(selection.Cards), "component"), manyCardsHint)
	default:
		c.view.ShowScript(s, newFormContext(c, ""))
	}
}

// unfocus keeps keys from going to a field that is about to be thrown away.
func (c *inspectorController) unfocus() {
	focused := c.window.Canvas().Focused()
	_, inGrid := focused.(*kit.Grid)
	elsewhere := inGrid || focused == c.palette.Search || c.code.visible() || c.hasOverlay()
	if !elsewhere {
		c.window.Canvas().Unfocus()
	}
}

// open edits the selection: a Mapper in the mapping editor, and anything else in the inspector.
func (c *inspectorController) open() {
	if node := c.canvas.selectedNode(); node != nil {
		properties := c.specOf(node).Properties
		if i := slices.IndexFunc(properties, func(p components.Property) bool { return p.Kind == components.Mapping }); i >= 0 {
			newFormContext(c, node.ID).Tables.EditMapping(properties[i])
			return
		}
	}
	c.focus()
}

func (c *inspectorController) focus() {
	c.panes.right.show()
	c.view.Focus()
}

// goTo shows the field that a problem is about, in whichever view is open.
func (c *inspectorController) goTo(p runreport.Problem) {
	c.code.goToProblem(p)
	if !c.code.visible() {
		c.panes.right.show()
		c.view.GoTo(p.Property, p.Item)
	}
}

// notesOf adds to a component's own notes where the project's folder keeps its SQL.
func (c *inspectorController) notesOf(node *script.Node) map[string]string {
	notes := map[string]string{}
	for property, file := range node.SQLFiles {
		notes[property] = "The project's folder keeps this in " + file + ". An edit here changes no other node that uses that file."
	}
	maps.Copy(notes, c.checks.Design.Nodes[node.ID].Notes)
	return notes
}

// showProblems puts the problems of the selected node, or of the script itself, beside their fields.
func (c *inspectorController) showProblems() {
	selection := c.canvas.board.Selection()
	nothingSelected := len(selection.Cards) == 0 && selection.Link == nil
	if node := c.canvas.selectedNode(); node != nil {
		c.view.SetProblems(c.problemsOf(node.ID), c.notesOf(node))
	} else if nothingSelected && !c.code.visible() {
		c.view.SetProblems(c.problemsOf(""), nil)
	}
}

func (c *inspectorController) problemsOf(id string) (problems []form.Problem) {
	for _, p := range c.checks.Design.Problems {
		if p.Node != id {
			continue
		}
		described := c.names().Describe(p)
		problem := form.Problem{
			Property: p.Property, Item: p.Item, Field: described.Field, Text: described.Text, Warning: p.Warning,
			Place: described.Place, Fixes: c.answers.fixesFor(p),
		}
		if exprErr, located := errors.AsType[*expr.Error](p.Err); located {
			problem.Source = c.expressionAt(p)
			problem.Span = form.SpanAt(problem.Source, exprErr.Position)
		}
		problems = append(problems, problem)
	}
	return problems
}

// expressionAt returns the text of the expression that a problem is about.
func (c *inspectorController) expressionAt(p runreport.Problem) string {
	node := c.docs.Script().Node(p.Node)
	if node == nil {
		return ""
	}
	if property := c.specOf(node).Property(p.Property); property != nil {
		return form.ExpressionIn(*property, node.Properties[p.Property], p.Item)
	}
	return ""
}

func (c *inspectorController) updateOpenDialog() {
	if c.onDesign != nil {
		c.onDesign()
	}
}

// showFigures shows the selected node's counts in the shown run.
func (c *inspectorController) showFigures() {
	node := c.canvas.selectedNode()
	run := c.runs.Shown
	if node == nil || run == nil {
		c.view.SetFigures(nil, "")
		return
	}

	report, found := run.Nodes[node.ID]
	if !found || report.Status == runreport.Pending || report.Status == runreport.Skipped {
		c.view.SetFigures(nil, "")
		return
	}

	timing := ""
	if report.Status != runreport.Running && report.BusySeconds > 0 {
		timing = diagram.DescribeTime(report)
	}
	c.view.SetFigures(figuresOf(report, c.specOf(node), run.IsRehearsal()), timing)
}

func figuresOf(node runreport.NodeReport, spec *components.Spec, rehearsed bool) []inspector.Figure {
	in := inspector.Figure{Label: "Rows in", Count: node.In, Color: draw.Ink}
	read := inspector.Figure{Label: "Read", Count: node.Read, Color: draw.Ink}
	out := inspector.Figure{Label: "Passed", Count: node.Out, Color: draw.Green}
	rejected := inspector.Figure{Label: "Rejected", Count: node.Rejected, Color: draw.Muted}
	if node.Rejected > 0 {
		rejected.Color = draw.Red
	}

	switch spec.Role {
	case components.Action:
		return nil
	case components.Source:
		if node.In == 0 { // with rows linked to it, it is a transform
			in = read
		}
	case components.Target:
		if len(spec.Inputs) == 0 {
			in = read
		}
		out = loadedFigure(node, rehearsed)
	case components.Transformer:
	}

	return []inspector.Figure{in, out, rejected}
}

func loadedFigure(node runreport.NodeReport, rehearsed bool) inspector.Figure {
	switch {
	case rehearsed:
		return inspector.Figure{Label: "Would load", Count: node.Loaded, Color: draw.Green}
	case node.Status == runreport.Running:
		return inspector.Figure{Label: "Written", Count: node.Written, Color: draw.Green}
	}
	return inspector.Figure{Label: "Loaded", Count: node.Loaded, Color: draw.Green}
}

// showReference opens the selected component's reference, or asks which.
func (c *inspectorController) showReference() {
	open := func(spec *components.Spec) { c.dialogs().Reference(spec) }
	if node := c.canvas.selectedNode(); node != nil {
		open(c.specOf(node))
		return
	}
	kit.ShowPicker(c.window.Canvas(), "Read about a component", componentItems(c.palette, open))
}

// changeID is apart from renaming, because a node's watermark is kept under its id.
func (c *inspectorController) changeID() {
	const caution = "Links, ${…} references and calling scripts follow. Read table keeps its watermark by id, so that starts afresh."
	from := c.canvas.selectedNode().ID
	kit.AskTextWithNote(c.window.Canvas(), "Change the id of "+c.title(from), "Id", from, "Change", caution, func(to string) error {
		to = strings.TrimSpace(to)
		if to == from {
			return nil
		}
		if err := edit.CheckID(c.docs.Script(), to); err != nil {
			return err
		}

		breakpoints := c.docs.Current.Breakpoints
		breakpoints[to] = breakpoints[from]
		c.docs.Rename(edit.ChangeID(c.toolbox.Components, from, to))
		c.code.goToNode(to)
		return nil
	})
}

// addNote adds a note to the canvas, ready to be typed.
func (c *inspectorController) addNote(at fyne.Position) {
	c.docs.Do(edit.AddNote(position(at)))
	c.canvas.selectCard(edit.NoteID(len(c.docs.Script().Notes) - 1))
	c.focus()
}
