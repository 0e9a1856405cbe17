package designer

import (
	"maps"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// canvasController shows the current script as cards, and edits whatever is selected.
type canvasController struct {
	*shared
	board *canvas.Board
	// showSelection has the inspector and the panels follow the selection.
	showSelection func()

	shown     *project.Document
	otherTabs map[*project.Document]tabState
}

// tabState is how a tab was left.
type tabState struct {
	viewport  canvas.Viewport
	selection canvas.Selection
}

func newCanvasController(s *shared, showSelection func()) *canvasController {
	board := canvas.NewBoard()
	c := &canvasController{shared: s, board: board, showSelection: showSelection, otherTabs: map[*project.Document]tabState{}}
	board.Hint = "Drop a file here, or drag a component from the left. " +
		"Then drag from the circle at its edge to choose what comes next. Ctrl+K finds anything."
	board.OnMove = c.move
	board.OnSelect = func(canvas.Selection) { showSelection() }
	board.OnTip = func(part draw.Rect, text string) { kit.ShowTip(board, part, text) }
	return c
}

func position(at fyne.Position) edit.Position { return edit.Position{float64(at.X), float64(at.Y)} }

func (c *canvasController) showGraph() {
	g := diagram.Graph(c.docs.Script(), c.toolbox.Components)
	diagram.MarkDesign(g, c.checks.Design)
	problems := c.checks.Design.Problems
	if run := c.runs.Shown; run != nil {
		diagram.MarkRun(g, run.State)
		problems = slices.Concat(problems, run.Warnings())
	}

	names := c.names()
	diagram.MarkProblems(g, problems, func(p runreport.Problem) string { return kit.Sentence(names.Describe(p).String()) })
	for i := range g.Cards {
		g.Cards[i].Breakpoint = c.docs.Current.Breakpoints[g.Cards[i].ID]
	}
	c.board.SetGraph(g)
}

// leaveTab remembers the zoom and the selection of the script that is still on the board.
func (c *canvasController) leaveTab() {
	c.otherTabs[c.shown] = tabState{c.board.Viewport(), c.board.Selection()}
	c.board.Select(canvas.Selection{})
}

// enterTab brings them back for the current script, whose graph must be on the board.
func (c *canvasController) enterTab() {
	c.shown = c.docs.Current
	state, wasOpen := c.otherTabs[c.shown]
	if !wasOpen {
		c.board.Fit()
		return
	}
	c.board.SetViewport(state.viewport)
	c.board.Select(state.selection)
}

func (c *canvasController) forgetClosedTabs() {
	maps.DeleteFunc(c.otherTabs, func(document *project.Document, _ tabState) bool { return !slices.Contains(c.docs.Tabs(), document) })
}

// selectedNode is nil unless exactly one node is selected.
func (c *canvasController) selectedNode() *script.Node {
	if cards := c.board.Selection().Cards; len(cards) == 1 {
		return c.docs.Script().Node(cards[0])
	}
	return nil
}

func (c *canvasController) setSelection(selection canvas.Selection) {
	c.board.Select(selection)
	if len(selection.Cards) > 0 {
		c.board.Reveal(selection.Cards[0])
	}
	c.showSelection()
}

// selectCard selects a node or a note, or nothing if there is no such card.
func (c *canvasController) selectCard(id string) {
	c.setSelection(canvas.Selection{Cards: []string{id}})
}

func (c *canvasController) selectAll() {
	var all canvas.Selection
	for _, node := range c.docs.Script().Nodes {
		all.Cards = append(all.Cards, node.ID)
	}
	for i := range c.docs.Script().Notes {
		all.Cards = append(all.Cards, edit.NoteID(i))
	}
	c.board.Select(all)
	c.showSelection()
}

// selectTowards moves the selection to the next card in a direction, or starts it on the first.
func (c *canvasController) selectTowards(direction fyne.Delta) {
	next := ""
	if cards := c.board.Selection().Cards; len(cards) > 0 {
		next = c.board.Neighbour(cards[0], direction)
	} else if nodes := c.docs.Script().Nodes; len(nodes) > 0 {
		next = nodes[0].ID
	}
	if next != "" {
		c.selectCard(next)
	}
}

func (c *canvasController) move(to map[string]fyne.Position) {
	positions := map[string]edit.Position{}
	for id, at := range to {
		positions[id] = position(at)
	}
	c.docs.Move(positions)
}

func (c *canvasController) arrange() {
	c.docs.Do(edit.Arrange())
	c.board.Fit()
}

func (c *canvasController) deleteSelection() {
	selection := c.board.Selection()
	if selection.Link != nil {
		c.docs.Do(edit.RemoveLink(diagram.Link(*selection.Link)))
		return
	}
	c.setSelection(canvas.Selection{}) // or a later note would take a deleted one's id, and its place in the selection
	c.docs.Do(edit.RemoveNodes(selection.Cards...))
}

func (c *canvasController) toggleDisabled() {
	node := c.selectedNode()
	mode := script.Disabled
	if node.Execution == script.Disabled {
		mode = ""
	}
	c.docs.Do(edit.ChangeNode(node.ID, "execution mode", func(n *script.Node) { n.Execution = mode }))
	c.showSelection()
}

func (c *canvasController) toggleBreakpoint() {
	id := c.selectedNode().ID
	c.setBreakpoint(id, !c.docs.Current.Breakpoints[id])
	c.showSelection()
}

func (c *canvasController) setBreakpoint(id string, on bool) {
	c.runs.SetBreakpoint(id, on)
	c.showGraph()
}
