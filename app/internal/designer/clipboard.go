package designer

import (
	"fyne.io/fyne/v2"

	"stevedore/canvas"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// selectionAsScript returns the selected cards, with the links among them.
func (c *canvasController) selectionAsScript() *script.Script {
	return edit.Copy(c.docs.Script(), c.toolbox.Components, c.board.Selection().Cards)
}

// copySelection puts a script on the clipboard, which any script in any window can take.
func (c *canvasController) copySelection() {
	fyne.CurrentApp().Clipboard().SetContent(string(c.selectionAsScript().JSON()))
}

func (c *canvasController) cutSelection() {
	c.copySelection()
	c.deleteSelection()
}

func (c *canvasController) paste(at fyne.Position) {
	part, err := script.Parse([]byte(fyne.CurrentApp().Clipboard().Content()))
	if err != nil || len(part.Nodes)+len(part.Notes) == 0 {
		c.toast.Warn("There are no components on the clipboard. Select some, and copy them first.")
		return
	}
	c.addPart(part, position(at))
}

func (c *canvasController) duplicate() {
	const offset = 32
	part := c.selectionAsScript()
	corner := edit.Corner(part)
	c.addPart(part, edit.Position{corner[edit.X] + offset, corner[edit.Y] + canvas.CardHeight + offset})
}

func (c *canvasController) addPart(part *script.Script, at edit.Position) {
	command, ids := edit.Paste(c.docs.Script(), part, c.toolbox.Components, at)
	c.docs.Do(command)
	c.setSelection(canvas.Selection{Cards: ids})
}
