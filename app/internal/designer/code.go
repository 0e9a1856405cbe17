package designer

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/views/codeview"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/internal/engine/runreport"
)

// codeController runs the code view, and switches between it and the canvas.
type codeController struct {
	*shared
	canvas *canvasController
	// onChange reports that the view was switched, or that the state of its text has changed.
	onChange func()

	text *documents.Code
	view *codeview.View
	// editorArea holds the board and the code view, of which one is shown.
	editorArea *fyne.Container
}

func newCodeController(s *shared, canvas *canvasController) *codeController {
	c := &codeController{shared: s, canvas: canvas, text: documents.NewCode(s.docs), view: codeview.NewView()}
	c.editorArea = container.NewStack(canvas.board, c.view.Container)
	c.view.OnFormat = func() { c.applyThen(c.reload) }
	c.view.OnEdit = func() {
		c.text.Type(c.view.Text())
		c.onChange()
	}
	c.text.OnChange = func() {
		c.showDiagnostics()
		c.onChange()
	}
	return c
}

func (c *codeController) visible() bool { return c.view.Visible() }

// toggle switches between the canvas and the code view.
func (c *codeController) toggle() {
	if c.visible() {
		c.onCanvas(func() {})
		return
	}

	node := c.canvas.selectedNode()
	c.canvas.board.Select(canvas.Selection{})
	c.setVisible(true)
	c.reload()
	c.view.GoTo(1)
	if node != nil {
		c.goToNode(node.ID)
	}
}

// onCanvas calls proceed once the canvas is shown.
func (c *codeController) onCanvas(proceed func()) {
	c.applyThen(func() {
		if c.visible() {
			c.setVisible(false)
			c.canvas.board.Fit()
		}
		proceed()
	})
}

func (c *codeController) setVisible(visible bool) {
	kit.SetVisible(c.view.Container, visible)
	kit.SetVisible(c.canvas.board, !visible)
	c.editorArea.Refresh()
	c.window.Canvas().Unfocus()
	c.onChange()
	c.canvas.showSelection()
}

// reload drops whatever was typed, and shows the script's JSON if the code view is open.
func (c *codeController) reload() {
	if !c.visible() {
		c.text.Discard()
		return
	}
	c.view.Set(c.text.Format())
	c.showDiagnostics()
	c.onChange()
}

// applyThen calls proceed once the script holds all that was typed in the code view, or the user has given that up.
func (c *codeController) applyThen(proceed func()) {
	parsedNow := c.text.Flush()
	if warnings := c.text.Warnings; parsedNow && len(warnings) > 0 { // they may be out of sight before they are read
		c.toast.Warn(kit.Count(len(warnings), "warning") + " about the code. " + kit.Sentence(warnings[0].Text))
	}

	syntaxError := c.text.Error
	if syntaxError == nil {
		proceed()
		return
	}

	text := kit.Sentence(syntaxError.Text)
	if syntaxError.Line > 0 {
		text = fmt.Sprintf("Line %d: %s", syntaxError.Line, text)
	}

	discard := func() {
		c.reload()
		proceed()
	}
	kit.NewMessage(c.window.Canvas(), "The code cannot be read", text+"\n\nMend it, or go back to the script as it last could be read.").
		Answer("Discard the typing", kit.Secondary, discard).
		Answer("Keep editing", kit.Primary, func() { c.view.GoTo(syntaxError.Line) }).
		Open()
}

// afterApplying wraps an action in applyThen.
func (c *codeController) afterApplying(action func()) func() {
	return func() { c.applyThen(action) }
}

// goToNode shows a node in whichever view is open, or the script itself if there is no such node.
func (c *codeController) goToNode(id string) { c.goToProblem(runreport.Problem{Node: id}) }

func (c *codeController) goToProblem(p runreport.Problem) {
	if c.visible() {
		c.view.GoTo(c.text.LineOf(p))
		return
	}
	c.canvas.selectCard(p.Node)
}

// editVariables shows the script's own variables and settings in the inspector.
func (c *codeController) editVariables() { c.onCanvas(func() { c.goToNode("") }) }

func (c *codeController) showDiagnostics() {
	if !c.visible() {
		return
	}

	if c.text.Error != nil { // the script's problems are those of an earlier text, whose lines have moved
		c.view.Show([]documents.Diagnostic{*c.text.Error})
		return
	}

	diagnostics := slices.Clone(c.text.Warnings)
	for _, p := range c.checks.Design.Problems {
		diagnostic := documents.Diagnostic{Line: c.text.LineOf(p), Text: p.Message, Warning: p.Warning}
		if p.Property != "" {
			diagnostic.Text = p.Property + ": " + p.Message
		}
		if diagnostic.Line == 0 && p.Node != "" {
			diagnostic.Text = c.title(p.Node) + ": " + diagnostic.Text
		}
		diagnostics = append(diagnostics, diagnostic)
	}

	c.view.Show(diagnostics)
}
