package designer

import (
	"stevedore/app/internal/session/checks"
	"stevedore/app/internal/views/panels"
)

// designController fills the panels that show what a check found: Output schema, Variables and Problems.
type designController struct {
	*shared
	canvas *canvasController
	code   *codeController
}

func newDesignController(s *shared, inspector *inspectorController) *designController {
	c := &designController{shared: s, canvas: inspector.canvas, code: inspector.code}
	s.panels.Schema.OnRefresh = c.validate
	s.panels.Variables.OnEdit = s.panes.right.before(c.code.editVariables)
	s.panels.Problems.OnValidate = c.validate
	s.panels.Problems.OnPick = inspector.goTo
	return c
}

// validate checks the script against its tables, and shows the outcome.
func (c *designController) validate() {
	c.code.applyThen(func() { c.checks.Validate(c.showValidity) })
}

func (c *designController) showValidity() {
	problems := c.checks.Design.Problems
	schemaIsOpen := c.panels.Current() == &c.panels.Schema.Tab
	switch {
	case len(problems) == 0:
		c.toast.Info("The script is valid, and fits its files and tables.")
	case !schemaIsOpen || checks.CountErrors(problems) > 0:
		c.panels.Open(&c.panels.Problems.Tab)
	}
}

func (c *designController) showSchema() {
	node := c.canvas.selectedNode()
	if node == nil {
		c.panels.Schema.ShowEmpty("Select a component to see its columns.")
		return
	}

	design, checked := c.checks.Design.Nodes[node.ID]
	if !checked {
		c.panels.Schema.ShowEmpty("Finding the columns…")
		return
	}
	design.Unknown = c.names().Reword(node.ID, design.Unknown)
	c.panels.Schema.Show(c.title(node.ID), design, c.specOf(node), c.outletsOf(node))
}

func (c *designController) showProblems() { c.panels.ShowProblems(c.checks.Design.Problems, c.names()) }

// showVariables shows the values in the shown run or, if there is none, those with which a run would start.
func (c *designController) showVariables() {
	registry := c.toolbox.Components
	switch run := c.runs.Shown; {
	case run != nil:
		c.panels.Variables.ShowRun(panels.VariablesOf(run.Script, registry), run.Report)
	case c.checks.Checked():
		c.panels.Variables.ShowInitial(panels.VariablesOf(c.docs.Script(), registry), c.checks.Design.Lookup)
	default:
		c.panels.Variables.ShowEmpty("The variables appear once the script has been checked.")
	}
}
