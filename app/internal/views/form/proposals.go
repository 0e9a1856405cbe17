package form

import (
	"encoding/json"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/script"
)

// proposeNames puts a link beside the label of an empty list, which fills it with the names that the node proposes.
func proposeNames(f *field) {
	const widest = 150
	proposals := f.form.context.Proposals
	if proposals == nil {
		return
	}

	link := f.addLink("", "", func() { f.replace(script.Texts(proposals(f.Name))) })
	link.Tip = "The table's own key"
	f.refresh = func([]Problem) {
		names := proposals(f.Name)
		link.SetLabel(draw.Label.Fit("Use "+strings.Join(names, ", "), widest))
		kit.SetVisible(link, len(names) > 0)
		f.heading.Refresh()
	}
	f.refresh(nil)
}

// proposeValues puts a link beside the label of a list, which adds those of a column's values that the list lacks.
func proposeValues(f *field) {
	sample := f.form.context.SampleValues
	if sample == nil {
		return
	}

	addNew := func(values []string) {
		var names []json.RawMessage
		_ = json.Unmarshal(f.value(), &names) // anything but a list starts empty
		for _, value := range values {
			if !slices.ContainsFunc(names, func(name json.RawMessage) bool { return Text(name) == value }) {
				names = append(names, script.Text(value))
			}
		}
		f.replace(fromList(names))
	}

	link := f.addLink("From a sample", "", func() { sample(f.ValuesOf, addNew) })
	link.Tip = "Add the values that the first rows have"
}

// pairsTwoInputs is true of a list whose items start with a column of one inlet and a column of another, as a lookup's keys do.
func pairsTwoInputs(list components.Property) bool {
	fields := list.Fields
	return len(fields) >= 2 && fields[0].Kind == components.InputColumn && fields[1].Kind == components.InputColumn &&
		fields[0].Port != fields[1].Port
}

// proposePairs offers an item for each column that both inputs have, and that no item uses yet.
func proposePairs(f *field, items []Values) fyne.CanvasObject {
	const mostShown, widest = 5, 200
	left, right := f.Fields[0], f.Fields[1]
	box := kit.Column(2)
	var shown []string

	show := func() {
		others := f.form.context.Node.Input(right.Port)
		var names []string
		for _, name := range f.form.context.Node.Input(left.Port).Names() {
			isUsed := slices.ContainsFunc(items, func(item Values) bool { return Text(item[left.Name]) == name })
			if others.Index(name) >= 0 && !isUsed {
				names = append(names, name)
			}
		}
		if slices.Equal(names, shown) {
			return
		}

		shown = names
		rows := []fyne.CanvasObject{kit.NewLabel("Both inputs have:", draw.Small)}
		var more []kit.MenuItem
		for i, name := range names {
			pair := Values{left.Name: script.Text(name), right.Name: script.Text(others[others.Index(name)].Name)}
			add := func() { f.replace(FromItems(f.Fields, append(items, pair))) }
			if i < mostShown {
				rows = append(rows, kit.Row(0, kit.NewButton(draw.Label.Fit(name, widest), "plus", kit.Link, add)))
			} else {
				more = append(more, kit.MenuItem{Label: name, Action: add})
			}
		}
		if len(more) > 0 {
			label := kit.Count(len(more), "more column") + "…"
			rows = append(rows, kit.Row(0, kit.NewMenuButton(label, "", kit.Link, func() []kit.MenuItem { return more })))
		}
		kit.Replace(box, rows...)
		kit.SetVisible(box, len(names) > 0)
	}

	refreshItems := f.refresh
	f.refresh = func(problems []Problem) {
		refreshItems(problems)
		show()
	}
	box.Hidden = true
	show()
	return box
}
