package inspector

import (
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// problemList stands under the form, so that no field moves as problems come and go.
type problemList struct {
	*fyne.Container
	rows *fyne.Container
	goTo func(property string, item int)
}

func newProblemList(goTo func(property string, item int)) *problemList {
	const tallest = 170
	l := &problemList{rows: kit.Column(8), goTo: goTo}
	l.Container = kit.Column(0, kit.Rule(), kit.WithBackground(draw.Backdrop, kit.ScrollPast(tallest, kit.Pad(14, 8, l.rows))))
	l.Hidden = true
	return l
}

func (l *problemList) set(problems []form.Problem) {
	const mostListed = 20
	isWarning := func(p form.Problem) bool { return p.Warning }
	isError := func(p form.Problem) bool { return !p.Warning }
	problems = slices.Concat(slices.DeleteFunc(slices.Clone(problems), isWarning), slices.DeleteFunc(slices.Clone(problems), isError))

	var rows []fyne.CanvasObject
	for _, problem := range problems[:min(len(problems), mostListed)] {
		rows = append(rows, l.row(problem))
	}
	if more := len(problems) - mostListed; more > 0 {
		rows = append(rows, kit.NewNote("The Problems tab lists "+kit.Count(more, "other")+".", draw.Small))
	}

	if len(rows) > 0 || l.Visible() {
		kit.Replace(l.rows, rows...)
		kit.SetVisible(l.Container, len(rows) > 0)
	}
}

func (l *problemList) row(problem form.Problem) fyne.CanvasObject {
	const widest = 250
	notes := form.NewNotes()
	notes.Set([]form.Problem{problem})
	parts := []fyne.CanvasObject{kit.Pad(4, 0, notes.Container)}
	if problem.Place != "" {
		place := kit.NewButton(draw.Label.Fit(problem.Place, widest)+":", "", kit.Link, func() { l.goTo(problem.Property, problem.Item) })
		place.Tip = "Go to this field"
		parts = slices.Insert(parts, 0, fyne.CanvasObject(kit.Row(0, place)))
	}

	for _, fix := range kit.ReplyButtons(problem.Fixes, kit.Small, nil) {
		parts = append(parts, kit.Pad(4, 2, kit.Row(0, fix)))
	}
	return kit.Column(1, parts...)
}
