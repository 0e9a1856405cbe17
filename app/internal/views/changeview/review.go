package changeview

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/foldersync"
)

// Review is a dialog that lists changes, and may offer to take them.
type Review struct {
	Title, Hint string
	Registry    *components.Registry
	Things      []changes.Thing // at least one
	// Conflicts are those among the Things for which the user must choose a side.
	Conflicts []foldersync.Conflict
	// Verb is the button that calls Take. With none, the dialog only shows.
	Verb string
	Take func(prefersFolder map[definition.Key]bool)
}

type reviewDialog struct {
	Review
	list          *kit.Grid
	pane          *Pane
	question      *fyne.Container
	prefersFolder map[definition.Key]bool // for the conflicts that are settled
}

// Open shows the dialog.
func (r Review) Open(window fyne.Canvas) {
	d := &reviewDialog{Review: r, list: kit.NewGrid(), pane: NewPane(r.Registry), question: kit.Column(8)}
	d.prefersFolder = map[definition.Key]bool{}
	d.list.OnSelect = d.show

	body := kit.SideBySide(16, kit.Sized(300, 1, kit.Framed(d.list)), kit.Column(10, d.question, kit.Grow(d.pane.Container)))
	dialog := kit.NewDialog(window, r.Title, 1180, 800, body).AddLeft(kit.NewLabel(r.Hint, draw.Small))
	if r.Verb == "" {
		dialog.Cancel("Close")
	} else {
		problem := kit.NewProblemNote()
		dialog.WithNote(problem).Cancel("Not now").Button(r.Verb, kit.Primary, func() { d.take(dialog, problem) })
	}

	dialog.Open()
	d.fillList()
	d.pick(max(d.firstUnsettled(), 0))
	window.Focus(d.list)
}

func (d *reviewDialog) take(dialog *kit.Dialog, problem *kit.Text) {
	if unsettled := d.firstUnsettled(); unsettled >= 0 {
		d.pick(unsettled)
		problem.Set("First choose a side for " + d.Things[unsettled].Name + ".")
		return
	}
	dialog.Close()
	d.Take(d.prefersFolder)
}

func (d *reviewDialog) conflictOf(thing changes.Thing) *foldersync.Conflict {
	key := definition.Key{Kind: thing.Kind, Name: cmp.Or(thing.FormerName, thing.Name)}
	if at := slices.IndexFunc(d.Conflicts, func(c foldersync.Conflict) bool { return c.Key == key }); at >= 0 {
		return &d.Conflicts[at]
	}
	return nil
}

func (d *reviewDialog) isUnsettled(thing changes.Thing) bool {
	conflict := d.conflictOf(thing)
	if conflict == nil {
		return false
	}
	_, isSettled := d.prefersFolder[conflict.Key]
	return !isSettled
}

func (d *reviewDialog) firstUnsettled() int { return slices.IndexFunc(d.Things, d.isUnsettled) }

var kindIcons = map[definition.Kind]string{
	definition.Script: "script", definition.Connection: "link", definition.Source: "staging", definition.Environment: "layers",
	definition.Schedule: "calendar",
}

func (d *reviewDialog) fillList() {
	rows := make([][]kit.Cell, len(d.Things))
	for i, thing := range d.Things {
		what := kit.Cell{Text: kit.Sentence(string(thing.Action)), Style: kit.Dim}
		what.Text = strings.TrimSuffix(what.Text, ".")
		switch {
		case d.isUnsettled(thing):
			what = kit.Cell{Text: "Conflict", Icon: "warning", Color: draw.Amber}
		case d.conflictOf(thing) != nil:
			what = kit.Cell{Text: "Settled", Icon: "done", Color: draw.Green}
		case thing.FormerName != "":
			what.Text = "Renamed"
		case bytes.Equal(thing.Before, thing.After):
			what.Text = "Same"
		case thing.IsOnlyMoved():
			what.Text = "Layout"
		}
		rows[i] = []kit.Cell{what, {Text: thing.Name, Icon: kindIcons[thing.Kind], Color: draw.Blue}}
	}
	d.list.SetRows(kit.Headings("Change", "Name"), rows, "")
}

func (d *reviewDialog) pick(index int) {
	d.list.Select(index)
	d.show(index)
}

var predicates = map[changes.Action]string{changes.Added: "is new.", changes.Removed: "has been removed.", changes.Changed: "has changed."}

func (d *reviewDialog) show(index int) {
	thing := d.Things[index]
	d.pane.Show(thing)
	if conflict := d.conflictOf(thing); conflict != nil {
		d.pane.listFirst(conflict.Places)
	}

	heading := "The " + thing.Kind.Title() + " “" + thing.Name + "” " + predicates[thing.Action]
	if bytes.Equal(thing.Before, thing.After) {
		heading = "The " + thing.Kind.Title() + " “" + thing.Name + "” is the same in both."
	}
	if thing.FormerName != "" {
		heading = "The script “" + thing.FormerName + "” is now named “" + thing.Name + "”. Its runs and watermarks go with it."
	}

	parts := []fyne.CanvasObject{kit.NewNote(heading, draw.Label.In(draw.Ink))}
	if conflict := d.conflictOf(thing); conflict != nil {
		legend := kit.NewLabel("Below, − is yours and + is the folder's.", draw.Small)
		parts = []fyne.CanvasObject{
			kit.NewNote(d.describe(thing, *conflict), draw.Label.In(draw.Ink)), kit.Row(12, d.sides(conflict.Key, index), legend),
		}
	}
	kit.Replace(d.question, parts...)
}

func (d *reviewDialog) describe(thing changes.Thing, conflict foldersync.Conflict) string {
	name := "the " + thing.Kind.Title() + " “" + thing.Name + "”"
	var titles []string
	for _, place := range conflict.Places {
		titles = append(titles, d.pane.names.Place(changes.Change{Node: place.Node, Path: place.Path}))
	}

	places := strings.Join(titles, ", ")
	switch {
	case thing.Action == changes.Removed && thing.Kind == definition.Script:
		return "You have changed " + name + ", and the folder has removed it. " +
			"If you let it go, a new script of that name gets its revisions."
	case thing.Action == changes.Removed:
		return "You have changed " + name + ", and the folder has removed it. If you take the folder's, it goes with your changes."
	case thing.Action == changes.Added:
		return "You have removed " + name + ", and the folder has changed it."
	case places == "" && thing.Kind == definition.Script:
		return "You and the folder have changed " + name + " in ways that cannot be joined. The one that you give up stays as a revision."
	case places == "":
		return "You and the folder each have your own version of " + name + "."
	}
	return "In " + name + ", you and the folder have each changed " + places + ". Choose whose value counts there; all else is merged."
}

func (d *reviewDialog) sides(key definition.Key, index int) fyne.CanvasObject {
	const mine, folders = 0, 1
	on := -1
	if prefers, isSettled := d.prefersFolder[key]; isSettled {
		on = map[bool]int{false: mine, true: folders}[prefers]
	}

	return kit.Sized(320, 0, kit.NewSegments([]string{"Keep mine", "Take the folder's"}, on, func(side int) {
		d.prefersFolder[key] = side == folders
		d.fillList()
		d.list.Select(index)
	}))
}
