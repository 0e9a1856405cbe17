package panels

import (
	"cmp"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/rejects"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/record"
	"stevedore/internal/workspace/errordata"
	"stevedore/projectstore"
)

// rejectEditor has the editors and dialogs through which rejects are corrected and dismissed.
type rejectEditor struct {
	model *rejects.Model
	grid  *rejectGrid
	// info confirms something in passing.
	info func(string)
	// onColumn reports that the user has selected one of a row's fields.
	onColumn func(r projectstore.Reject, column string)
}

func (e *rejectEditor) window() fyne.Canvas { return kit.CanvasOf(e.grid.Box) }

func (e *rejectEditor) fix(row projectstore.RejectQuery, fixes ...errordata.Fix) {
	e.model.Fix(row, fixes, func(_ int, err error) { e.failed(err) })
}

// failed shows an error, if there is one, and reports whether there was.
func (e *rejectEditor) failed(err error) bool {
	if err != nil {
		kit.ShowMessage(e.window(), "The error data was not changed", kit.Sentence(e.grid.reword(err.Error())))
	}
	return err != nil
}

func hasValue(r projectstore.Reject) bool { return r.Field != "" && r.Row != nil }

func (e *rejectEditor) editValue(r projectstore.Reject) {
	query := e.model.Only(r)
	column := slices.IndexFunc(e.grid.columns, func(c rejectColumn) bool { return c.order == "value" })
	e.grid.Edit(e.grid.Selected(), column, r.Value, func(text string) { e.fix(query, errordata.Fix{Text: text}) })
}

// editRow corrects any field of a row or, where it could not be cut into fields, its source text.
func (e *rejectEditor) editRow(r projectstore.Reject) {
	if r.Row == nil {
		e.editRaw(r)
		return
	}
	e.model.ReadColumns(r, func(columns record.Schema, err error) {
		if !e.failed(err) {
			e.editFields(r, columns[:min(len(columns), len(r.Row))])
		}
	})
}

func (e *rejectEditor) editFields(r projectstore.Reject, columns record.Schema) {
	grid := kit.NewEditableGrid()
	values := slices.Clone(r.Row)
	query := e.model.Only(r)
	var fixes []errordata.Fix
	grid.SetSource(kit.Headings("Field", "Type", "Value"), len(columns), func(i int) []kit.Cell {
		value := kit.Value(values[i])
		if columns[i].Name == r.Field && values[i] == r.Row[i] && values[i] != nil && !r.Fixed {
			value.Style = kit.Bad
		}
		return []kit.Cell{plain(columns[i].Name), dim(columns[i].Type.String()), value}
	})
	grid.OnSelect = func(i int) { e.onColumn(r, columns[i].Name) }
	grid.OnOpen = func(i int) {
		grid.Edit(i, 2, *cmp.Or(values[i], new("")), func(text string) {
			values[i] = &text
			if text == "" {
				values[i] = nil
			}
			fixes = append(fixes, errordata.Fix{Field: columns[i].Name, Text: text})
			grid.Refresh()
		})
	}
	body := kit.Column(10, kit.NewNote(kit.Sentence(e.grid.reword(r.Reason)), draw.Small.In(draw.Red)),
		kit.Grow(kit.Framed(grid.Box)),
		kit.NewNote("Double-click a field, or press Enter on it, to change its value. An empty value is NULL.", draw.Small))
	dialog := kit.NewDialog(e.window(), "Edit the row", 680, 480, body).Cancel("Cancel")
	if r.Layout != "" {
		dialog.AddLeft(kit.NewButton("Edit the source text…", "", kit.Secondary, func() {
			dialog.Close()
			e.editRaw(r)
		}))
	}

	dialog.Answer("Keep the changes", kit.Primary, func() { e.fix(query, fixes...) }).Open()
	e.window().Focus(grid.Grid)
	grid.Select(max(columns.Index(r.Field), 0))
}

func (e *rejectEditor) editRaw(r projectstore.Reject) {
	entry := kit.NewEntry(r.Raw, "", nil).Code().Lines(3)
	query := e.model.Only(r)
	note := kit.NewNote("A replay reads this text in the line's place. The file is not changed.", draw.Small)
	body := kit.Column(10, kit.NewNote(kit.Sentence(e.grid.reword(r.Reason)), draw.Small.In(draw.Red)),
		kit.Labelled("Source text", entry, note))
	kit.NewDialog(e.window(), "Edit the row", 680, 0, body).Cancel("Cancel").Answer("Keep the changes", kit.Primary, func() {
		if entry.Text != r.Raw {
			e.fix(query, errordata.Fix{Raw: true, Text: entry.Text})
		}
	}).Open()
	e.window().Focus(entry)
}

func (e *rejectEditor) toggleDismissed(r projectstore.Reject) {
	query := e.model.Only(r)
	state := projectstore.StateDismissed
	if r.State == state {
		state = projectstore.StateOpen
	}
	e.model.SetState(query, state, func(_ int64, err error) { e.failed(err) })
}

func (e *rejectEditor) bulkMenu() []kit.MenuItem {
	items := []kit.MenuItem{
		{Label: "Replace values…"}, {Label: "Dismiss the open rows"}, {Label: "Reopen the dismissed rows"}, {Label: "Undo the fixes"},
	}
	listed := e.model.Listed()
	if listed.Open > 0 {
		items[0].Action = e.replaceValues
		items[1].Action = func() { e.setListed(projectstore.StateDismissed, "Dismissed ") }
		items[3].Action = e.undoFixes
	}
	if listed.Open < listed.Count {
		items[2].Action = func() { e.setListed(projectstore.StateOpen, "Reopened ") }
	}
	return items
}

func (e *rejectEditor) undoFixes() {
	e.model.UndoFixes(e.model.Query(), func(changed int, err error) {
		if !e.failed(err) {
			e.info("Undid the fixes to " + kit.Count(changed, "row") + ".")
		}
	})
}

func (e *rejectEditor) setListed(state, verb string) {
	e.model.SetState(e.model.Query(), state, func(changed int64, err error) {
		if !e.failed(err) {
			e.info(verb + kit.Count(changed, "row") + ".")
		}
	})
}

// The ways in which Replace values picks what it changes.
const (
	wholeValue = "whole"
	partOfIt   = "part"
	anyValue   = "any"
	inRawText  = "raw"
)

var replacements = []kit.Option{
	{Value: wholeValue, Label: "Values that are exactly this text"},
	{Value: partOfIt, Label: "This text inside values"},
	{Value: anyValue, Label: "Every value"},
	{Value: inRawText, Label: "This text inside the source lines"},
}

// replaceValues changes the bad value of many listed rows at once.
func (e *rejectEditor) replaceValues() {
	example, _ := e.model.List.At(max(e.grid.Selected(), 0))
	how := wholeValue
	scope := "Among the %s listed. Only each one's bad field changes, and only for the replay."
	if !hasValue(example) {
		how = inRawText
	}

	find := kit.NewEntry(example.Value, "", nil)
	with := kit.NewEntry("", "Nothing: an empty value is NULL", nil)
	problem := kit.NewProblemNote()
	findBox := kit.Labelled("Find", find)
	var dialog *kit.Dialog
	body := kit.Column(12, kit.NewNote(fmt.Sprintf(scope, kit.Count(e.model.Listed().Open, "open row")), draw.Small),
		kit.Labelled("Change", kit.NewSelect(replacements, how, func(picked string) {
			how = picked
			kit.SetVisible(findBox, how != anyValue)
			dialog.Refresh() // its height has changed
		})), findBox, kit.Labelled("Replace with", with))
	dialog = kit.NewDialog(e.window(), "Replace values", 480, 0, body).WithNote(problem).Cancel("Cancel")
	busy := false
	dialog.Button("Replace", kit.Primary, func() {
		query := e.model.Query()
		fix := errordata.Fix{Text: with.Text, Raw: how == inRawText}
		switch {
		case busy:
			return
		case how == wholeValue:
			query.Value = new(find.Text)
		case how != anyValue && find.Text == "":
			problem.Set("Type the text to find.")
			return
		case how != anyValue:
			fix.Find = find.Text
		}

		busy = true
		problem.SetStyled("Replacing… Many rows take a while, and closing this does not stop it.", draw.Small)
		e.model.Fix(query, []errordata.Fix{fix}, func(changed int, err error) {
			busy = false
			switch {
			case err != nil:
				problem.SetStyled(kit.Sentence(e.grid.reword(err.Error()))+" Nothing was changed.", draw.Small.In(draw.Red))
			case changed == 0:
				problem.SetStyled("No open row that is listed has that text.", draw.Small.In(draw.Red))
			default:
				dialog.Close()
				e.info("Changed " + kit.Count(changed, "row") + ". Replay sends them through again.")
			}
		})
	}).Open()
	e.window().Focus(with)
}
