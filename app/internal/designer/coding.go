package designer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"stevedore/app/internal/background"
	"stevedore/app/internal/views/codeview"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// draft is the state of the text in the code view. Text that can be read becomes the script a moment after it is typed.
type draft struct {
	reading background.Job
	// fault is why the text cannot be read. The script is then as it last could be.
	fault    *codeview.Remark
	warnings []codeview.Remark
	lines    codeview.Lines
}

// unsettled reports whether the text holds anything that the script does not.
func (t *draft) unsettled() bool { return t.reading.Busy() || t.fault != nil }

func (d *designer) inCode() bool { return d.code.Visible() }

func (d *designer) wireCode() {
	d.header.View.OnPick = func(int) { d.switchView() }
	d.code.OnFormat = func() { d.settle(d.writeCode) }
	d.code.OnEdit = func() {
		d.draft.reading.After(typingRest, d.readCode)
		d.showHeader()
	}
}

func (d *designer) switchView() {
	if d.inCode() {
		d.onCanvas(func() {})
		return
	}
	node := d.selectedNode()
	d.board.Select(canvas.Selection{})
	d.setView(true)
	d.writeCode()
	d.code.GoTo(1)
	if node != nil {
		d.goTo(node.ID)
	}
}

// onCanvas goes on once the canvas is shown.
func (d *designer) onCanvas(proceed func()) {
	d.settle(func() {
		if d.inCode() {
			d.setView(false)
			d.board.Fit()
		}
		proceed()
	})
}

func (d *designer) setView(inCode bool) {
	kit.SetVisible(d.code.Container, inCode)
	kit.SetVisible(d.board, !inCode)
	d.stage.Refresh()
	d.window.Canvas().Unfocus()
	d.showHeader()
	d.showSelection()
}

// writeCode shows the script's JSON, if the code view is open, in place of whatever was typed.
func (d *designer) writeCode() {
	d.draft.reading.Cancel()
	d.draft.fault, d.draft.warnings = nil, nil
	if d.inCode() {
		d.code.Set(string(d.document.Script().JSON()))
		d.draft.lines = codeview.IndexLines(d.code.Text())
		d.showRemarks()
		d.showHeader()
	}
}

// readCode makes the text the script, or else says why it cannot.
func (d *designer) readCode() {
	d.draft.reading.Cancel()
	d.draft.fault, d.draft.warnings, d.draft.lines = nil, nil, codeview.IndexLines(d.code.Text())
	typed, warnings, err := script.Import([]byte(d.code.Text()))
	if syntax, located := errors.AsType[*script.SyntaxError](err); located {
		d.draft.fault = &codeview.Remark{Line: syntax.Line, Text: syntax.Reason}
	} else if err != nil {
		d.draft.fault = &codeview.Remark{Text: err.Error()}
	} else {
		d.takeCode(typed, warnings)
	}
	d.showRemarks()
	d.showHeader()
	d.showStatus()
}

func (d *designer) takeCode(typed *script.Script, warnings []string) {
	for _, warning := range warnings {
		d.draft.warnings = append(d.draft.warnings, codeview.WarningOf(warning))
	}
	if name := d.document.Name(); typed.Name != name && typed.Name != "" {
		d.draft.warnings = append(d.draft.warnings, codeview.Remark{
			Warning: true, Line: d.draft.lines.Of(-1, "name", 0), Text: "the script keeps its name, " + name + "; to change it, use Script > Rename script",
		})
	}
	typed.Name = d.document.Name()
	if !bytes.Equal(typed.JSON(), d.document.Script().JSON()) {
		d.do(edit.ChangeScript("code", func(s *script.Script) { *s = *typed }))
	}
}

func (d *designer) showRemarks() {
	switch {
	case !d.inCode():
	case d.draft.fault != nil: // the script's problems are those of an earlier text, whose lines have moved
		d.code.Show([]codeview.Remark{*d.draft.fault})
	default:
		problems := make([]codeview.Remark, len(d.design.Problems))
		for i, p := range d.design.Problems {
			problems[i] = codeview.Remark{Line: d.lineOf(p), Text: p.Message, Warning: p.Warning}
			if p.Property != "" {
				problems[i].Text = p.Property + ": " + p.Message
			}
			if problems[i].Line == 0 && p.Node != "" {
				problems[i].Text = d.title(p.Node) + ": " + problems[i].Text
			}
		}
		d.code.Show(slices.Concat(d.draft.warnings, problems))
	}
}

func (d *designer) lineOf(p engine.Problem) int {
	node := slices.IndexFunc(d.document.Script().Nodes, func(n script.Node) bool { return n.ID == p.Node })
	return d.draft.lines.Of(node, p.Property, p.Item)
}

// settle goes on once the script holds all that was typed in the code view, or the user has given that up.
func (d *designer) settle(proceed func()) {
	if d.draft.reading.Busy() {
		d.readCode()
		if len(d.draft.warnings) > 0 { // they may be out of sight before they are read
			d.toast.Warn(kit.Count(len(d.draft.warnings), "warning") + " about the code. " + kit.Sentence(d.draft.warnings[0].Text))
		}
	}
	fault := d.draft.fault
	if fault == nil {
		proceed()
		return
	}
	text := kit.Sentence(fault.Text)
	if fault.Line > 0 {
		text = fmt.Sprintf("Line %d: %s", fault.Line, text)
	}
	kit.NewMessage(d.window.Canvas(), "The code cannot be read", text+"\n\nMend it, or go back to the script as it last could be read.").
		Answer("Discard the typing", kit.Secondary, func() {
			d.writeCode()
			d.showStatus()
			proceed()
		}).
		Answer("Keep editing", kit.Primary, func() { d.code.GoTo(fault.Line) }).Open()
}
