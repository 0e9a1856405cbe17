package panels

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/record"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// This file corrects and dismisses error data.

func (e *Errors) window() fyne.Canvas { return kit.CanvasOf(e.body) }

// write changes error data off the UI thread, in the order asked, and then shows it afresh.
func (e *Errors) write(change func(*workspace.Workspace) error, done func(error)) {
	w := e.source.Workspace
	e.writes.Add(func() error { return change(w) }, func(err error) {
		e.list.reread()
		done(err)
	})
}

// setState dismisses or reopens rows, which changes the groups' counts as a correction does not.
func (e *Errors) setState(rows projectstore.RejectQuery, state string, done func(changed int64)) {
	var changed int64
	e.write(func(w *workspace.Workspace) (err error) {
		changed, err = w.Project.SetRejectState(rows, state)
		return err
	}, func(err error) {
		if e.body.Visible() {
			e.tally()
		}
		e.complain(err)
		if err == nil {
			done(changed)
		}
	})
}

func (e *Errors) complain(err error) {
	if err != nil {
		kit.Tell(e.window(), "The error data was not changed", kit.Sentence(err.Error()))
	}
}

func (e *Errors) only(r projectstore.Reject) projectstore.RejectQuery {
	return projectstore.RejectQuery{Run: e.source.Run, IDs: []int64{r.ID}}
}

func hasValue(r projectstore.Reject) bool { return r.Field != "" && r.Row != nil }

func (e *Errors) openSelected() {
	switch r, arrived := e.list.at(e.list.Selected()); {
	case !arrived:
	case e.source.Explainable(r.Reject):
		e.actions.Explain(r.Reject)
	case e.detail.editValue.Visible():
		e.editValue(r)
	case e.detail.editRow.Visible():
		e.editRow(r)
	}
}

func (e *Errors) editValue(r projectstore.Reject) {
	query := e.only(r)
	column := slices.IndexFunc(e.list.columns, func(c rejectColumn) bool { return c.order == "value" })
	e.list.Edit(e.list.Selected(), column, r.Value, func(text string) { e.fix(query, workspace.Fix{Text: text}) })
}

func (e *Errors) fix(row projectstore.RejectQuery, fixes ...workspace.Fix) {
	e.write(func(w *workspace.Workspace) (err error) {
		for i := 0; i < len(fixes) && err == nil; i++ {
			_, err = w.FixRejects(row, fixes[i])
		}
		return err
	}, e.complain)
}

// editRow corrects any field of a row or, where it could not be cut into fields, its source text.
func (e *Errors) editRow(r projectstore.Reject) {
	if r.Row == nil {
		e.editRaw(r)
		return
	}
	w := e.source.Workspace
	background.Run(new(background.Job), func(context.Context) (record.Schema, error) { return w.RejectColumns(r) }, func(columns record.Schema, err error) {
		e.complain(err)
		if err == nil {
			e.editFields(r, columns[:min(len(columns), len(r.Row))])
		}
	})
}

func (e *Errors) editFields(r projectstore.Reject, columns record.Schema) {
	grid := kit.NewEditableGrid()
	values := slices.Clone(r.Row)
	query := e.only(r)
	var fixes []workspace.Fix
	grid.SetSource(kit.Headings("Field", "Type", "Value"), len(columns), func(i int) []kit.Cell {
		value := kit.Value(values[i])
		if columns[i].Name == r.Field && values[i] == r.Row[i] && values[i] != nil && !r.Fixed {
			value.Style = kit.Bad
		}
		return []kit.Cell{plain(columns[i].Name), dim(columns[i].Type.String()), value}
	})
	grid.OnOpen = func(i int) {
		grid.Edit(i, 2, *cmp.Or(values[i], new("")), func(text string) {
			values[i] = &text
			if text == "" {
				values[i] = nil
			}
			fixes = append(fixes, workspace.Fix{Field: columns[i].Name, Text: text})
			grid.Refresh()
		})
	}
	body := kit.Column(10, kit.NewNote(kit.Sentence(r.Reason), draw.Small.In(draw.Red)), kit.Grow(kit.Framed(grid.Box)),
		kit.NewNote("Double-click a field, or press Enter on it, to change its value. An empty value is NULL.", draw.Small))
	dialog := kit.NewDialog(e.window(), "Edit the row", 680, 480, body).Cancel("Cancel")
	if r.Layout != "" {
		dialog.Aside(kit.NewButton("Edit the source text…", "", kit.Secondary, func() {
			dialog.Close()
			e.editRaw(r)
		}))
	}
	dialog.Answer("Keep the changes", kit.Primary, func() { e.fix(query, fixes...) }).Open()
	e.window().Focus(grid.Grid)
	grid.Select(max(columns.Index(r.Field), 0))
}

func (e *Errors) editRaw(r projectstore.Reject) {
	entry := kit.NewEntry(r.Raw, "", nil).Code().Lines(3)
	query := e.only(r)
	body := kit.Column(10, kit.NewNote(kit.Sentence(r.Reason), draw.Small.In(draw.Red)),
		kit.Labelled("Source text", entry, kit.NewNote("A replay reads this text in the line's place. The file is not changed.", draw.Small)))
	kit.NewDialog(e.window(), "Edit the row", 680, 0, body).Cancel("Cancel").Answer("Keep the changes", kit.Primary, func() {
		if entry.Text != r.Raw {
			e.fix(query, workspace.Fix{Raw: true, Text: entry.Text})
		}
	}).Open()
	e.window().Focus(entry)
}

func (e *Errors) toggleDismissed(r projectstore.Reject) {
	query, state := e.only(r), projectstore.StateDismissed
	if r.State == state {
		state = projectstore.StateOpen
	}
	e.setState(query, state, func(int64) {})
}

func (e *Errors) bulkMenu() []kit.MenuItem {
	items := []kit.MenuItem{{Label: "Replace values…"}, {Label: "Dismiss the open rows"}, {Label: "Reopen the dismissed rows"}}
	listed := e.listed()
	if listed.Open > 0 {
		items[0].Action = e.replaceValues
		items[1].Action = func() { e.setListed(projectstore.StateDismissed, "Dismissed ") }
	}
	if listed.Open < listed.Count {
		items[2].Action = func() { e.setListed(projectstore.StateOpen, "Reopened ") }
	}
	return items
}

func (e *Errors) setListed(state, verb string) {
	e.setState(e.picked(), state, func(changed int64) { e.actions.Tell(verb + kit.Count(changed, "row") + ".") })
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
func (e *Errors) replaceValues() {
	example, _ := e.list.at(max(e.list.Selected(), 0))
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
	body := kit.Column(12, kit.NewNote(fmt.Sprintf(scope, kit.Count(e.listed().Open, "open row")), draw.Small),
		kit.Labelled("Change", kit.NewSelect(replacements, how, func(picked string) {
			how = picked
			kit.SetVisible(findBox, how != anyValue)
			dialog.Refresh() // its height has changed
		})), findBox, kit.Labelled("Replace with", with))
	dialog = kit.NewDialog(e.window(), "Replace values", 480, 0, body).Under(problem).Cancel("Cancel")
	busy := false
	dialog.Button("Replace", kit.Primary, func() {
		query := e.picked()
		fix := workspace.Fix{Text: with.Text, Raw: how == inRawText}
		changed := 0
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
		e.write(func(w *workspace.Workspace) (err error) {
			changed, err = w.FixRejects(query, fix)
			return err
		}, func(err error) {
			busy = false
			switch {
			case err != nil:
				problem.SetStyled(kit.Sentence(err.Error())+" Nothing was changed.", draw.Small.In(draw.Red))
			case changed == 0:
				problem.SetStyled("No open row that is listed has that text.", draw.Small.In(draw.Red))
			default:
				dialog.Close()
				e.actions.Tell("Changed " + kit.Count(changed, "row") + ". Replay sends them through again.")
			}
		})
	}).Open()
	e.window().Focus(with)
}
