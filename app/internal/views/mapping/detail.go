package mapping

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas/draw"
	"stevedore/internal/expr"
)

// detailEvents are what the fields under the outputs report.
type detailEvents struct {
	renamed, retyped, rewritten func(text string)
	// patternApplied reports an expression for several outputs at once.
	patternApplied func(pattern string)
	left           func() // by Enter or Escape
	shortcut       func(fyne.Shortcut)
	complete       func(before string) []kit.Suggestion
}

// detail has the name, type and expression of the chosen outputs.
type detail struct {
	*fyne.Container
	events         detailEvents
	name, dataType *field
	expression     *textedit.Editor
	apply          *kit.Button
	heading        *fyne.Container
	lines          []line
}

func newDetail(events detailEvents, actions fyne.CanvasObject, below fyne.CanvasObject) *detail {
	d := &detail{events: events}
	d.name = newField("", events.renamed, events.shortcut)
	d.name.InterceptKey = d.leaveOnKey

	d.dataType = newField("", events.retyped, events.shortcut)
	d.dataType.WithAction("down", d.showTypes)
	d.dataType.InterceptKey = d.leaveOnKey

	d.expression = textedit.NewField("", textedit.Expression, 3, func(text string) {
		if len(d.lines) == 1 {
			events.rewritten(text)
		}
	})
	d.expression.Complete = events.complete
	d.expression.OnShortcut = d.typedShortcut
	d.expression.InterceptKey = func(key *fyne.KeyEvent) bool { return !kit.IsEnter(key.Name) && d.leaveOnKey(key) }
	d.apply = kit.NewButton("", "check", kit.Link, d.applyPattern)

	label := func(text string) *kit.Text { return kit.NewLabel(text, draw.Label) }
	d.heading = kit.Row(12, label("Expression"), d.apply, kit.Gap(), actions)
	d.Container = kit.Column(4,
		kit.Row(8, label("Name"), kit.Grow(d.name), label("Type"), kit.Sized(filterWidth, 0, d.dataType)),
		kit.Grow(container.NewBorder(d.heading, nil, nil, nil, d.expression)), // Tab reaches the expression before the buttons above it
		below)
	return d
}

func (d *detail) leaveOnKey(key *fyne.KeyEvent) bool {
	leaves := key.Name == fyne.KeyEscape || kit.IsEnter(key.Name)
	if leaves {
		d.events.left()
	}
	return leaves
}

// typedShortcut has Ctrl+Enter end an expression, in which Enter starts a line.
func (d *detail) typedShortcut(shortcut fyne.Shortcut) {
	switch {
	case !kit.IsEnter(keyWith(fyne.KeyModifierShortcutDefault, shortcut)):
		d.events.shortcut(shortcut)
	case len(d.lines) > 1:
		d.applyPattern()
	default:
		d.events.left()
	}
}

func (d *detail) applyPattern() {
	if pattern := d.expression.Text(); pattern != "" {
		d.expression.Set("")
		d.events.patternApplied(pattern)
	}
}

func (d *detail) showTypes() {
	var items []kit.MenuItem
	for _, option := range slices.Concat([]kit.Option{{Label: "As computed"}}, form.Types) {
		items = append(items, kit.MenuItem{Label: option.Label, Checked: option.Value == d.dataType.Text, Action: func() {
			d.dataType.show(option.Value)
			d.events.retyped(option.Value)
			d.events.left()
		}})
	}
	kit.DropMenu(d.dataType, items)
}

// show follows an edit or a check, and leaves the texts as the user has typed them.
func (d *detail) show(lines []line) {
	d.lines = lines
	var fault [2]int
	if len(lines) == 1 && lines[0].problem.Source == d.expression.Text() {
		fault = lines[0].problem.Span
	}

	d.expression.Placeholder = expressionHint(lines)
	d.expression.Underline(fault)
}

func expressionHint(lines []line) string {
	switch {
	case len(lines) == 0:
		return ""
	case len(lines) > 1:
		return "One for all, with @ for what each has now, such as trim(@)"
	case len(lines[0].sources) == 0:
		return "Such as upper(name)"
	}
	return lines[0].expression()
}

// fill puts other outputs in the fields.
func (d *detail) fill(lines []line) {
	var only row
	d.name.PlaceHolder = ""
	d.dataType.PlaceHolder = "As computed"
	if len(lines) == 1 {
		only = lines[0].row
	} else if len(lines) > 1 {
		d.name.PlaceHolder = kit.Count(len(lines), "column")
		only.declaredType = lines[0].declaredType
	}
	if slices.ContainsFunc(lines, func(l line) bool { return l.declaredType != only.declaredType }) {
		only.declaredType = ""
		d.dataType.PlaceHolder = "Several"
	}

	fillField(d.name, only.name, len(lines) == 1)
	fillField(d.dataType, only.declaredType, len(lines) > 0)
	d.expression.ReadOnly = len(lines) == 0
	d.expression.Set(only.source)
	d.expression.MoveToEnd()

	d.apply.SetLabel("Apply to " + kit.Count(len(lines), "column"))
	kit.SetVisible(d.apply, len(lines) > 1)
	d.show(lines)
	d.heading.Refresh()
}

func fillField(f *field, text string, isEnabled bool) {
	f.show(text)
	if isEnabled {
		f.Enable()
	} else {
		f.Disable()
	}
	f.Refresh()
}

// insertFunction calls a function at the cursor or on the selection. An expression that is one column becomes its argument.
func (d *detail) insertFunction(function expr.Function) {
	if len(d.lines) == 0 {
		return
	}

	editor := d.expression
	editor.Focus()
	if !strings.HasPrefix(function.Signature, function.Name+"(") || strings.HasSuffix(function.Signature, "()") {
		editor.Insert(0, function.Signature)
		return
	}

	_, isColumn := expr.PlainColumn(editor.Text())
	switch {
	case isColumn:
		editor.SelectAll()
	case editor.Text() != "":
	case len(d.lines) > 1:
		editor.Insert(0, placeholder)
		editor.SelectAll()
	case len(d.lines[0].sources) > 0:
		editor.Insert(0, d.lines[0].expression())
		editor.SelectAll()
	}
	editor.Surround(function.Name+"(", ")")
}
