package designer

import (
	"slices"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/record"
	"stevedore/internal/engine/lineage"
)

// lineageController lights up the path of the column that the user has picked, and keeps it lit through edits.
type lineageController struct {
	*shared
	canvas *canvasController
	code   *codeController
	notice *frame.Notice

	// column is empty while none is picked. follow finds its path.
	column string
	follow func(*lineage.Graph) lineage.Trace
}

func newLineageController(s *shared, canvas *canvasController, code *codeController) *lineageController {
	c := &lineageController{shared: s, canvas: canvas, code: code, notice: frame.NewNotice("column", draw.Teal)}
	c.notice.OnClose = c.clear
	s.panels.Schema.OnColumn = c.pickInSelected
	s.panels.Preview.OnColumn = c.pickInSelected
	s.panels.Errors.OnColumn = c.pickInReject
	return c
}

// pickInSelected picks a column that the selected node gives or, if it is a target, takes.
func (c *lineageController) pickInSelected(column string) {
	node := c.canvas.selectedNode()
	if node == nil {
		return
	}

	id := node.ID
	if len(c.outletsOf(node)) == 0 && c.specOf(node).ErrorSchema == nil {
		c.pick(column, func(g *lineage.Graph) lineage.Trace { return g.TraceInput(id, column) })
		return
	}
	c.pick(column, func(g *lineage.Graph) lineage.Trace { return g.Trace(id, column) })
}

func (c *lineageController) pickInReject(node, column string) {
	c.pick(column, func(g *lineage.Graph) lineage.Trace { return g.TraceReject(record.Reject{Node: node, Field: column}) })
}

func (c *lineageController) pick(column string, follow func(*lineage.Graph) lineage.Trace) {
	c.column = column
	c.follow = follow
	c.show()
}

func (c *lineageController) clear() { c.pick("", nil) }

// show follows a check. A column that a half-typed edit has taken away is lit again when it comes back.
func (c *lineageController) show() {
	var trace lineage.Trace
	if c.column != "" && c.checks.Lineage != nil {
		trace = c.follow(c.checks.Lineage)
	}

	c.canvas.board.SetHighlight(diagram.Highlight(trace))
	if len(trace.Steps) == 0 {
		c.notice.Clear()
		return
	}

	listSteps := func() { c.dialogs().Lineage(c.column, trace, c.code.goToNode) }
	c.notice.Show(diagram.DescribeTrace(c.column, trace, c.title), kit.Reply{Label: "Steps…", Choose: listSteps})
}

// columnItems lists each column for Ctrl+K, at the node that reads, makes or writes it.
func (c *lineageController) columnItems() (items []kit.PickerItem) {
	if c.checks.Lineage == nil {
		return nil
	}

	titles := map[string]string{}
	for _, node := range c.docs.Script().Nodes {
		titles[node.ID] = diagram.Title(node, c.specOf(&node))
	}
	for _, column := range c.checks.Lineage.Columns() {
		if column.Name != "" {
			items = append(items, kit.PickerItem{
				Icon: "column", Color: draw.Teal, Label: column.Name, Detail: titles[column.Node], Hint: "Column", OnlyIfSought: true,
				Action: func() { c.code.onCanvas(func() { c.goTo(column) }) },
			})
		}
	}
	return items
}

func (c *lineageController) goTo(column lineage.Column) {
	c.canvas.selectCard(column.Node)
	c.panels.Schema.Pick(column.Name)
	c.pick(column.Name, func(g *lineage.Graph) lineage.Trace {
		isOther := func(other lineage.Column) bool { return other.Name != column.Name || other.Kind != column.Kind }
		return g.TraceColumns(slices.DeleteFunc(slices.Clone(g.ColumnsOf(column.Node)), isOther)...)
	})
}
