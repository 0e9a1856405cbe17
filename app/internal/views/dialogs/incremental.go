package dialogs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/loadstate"
)

// This file shows and resets the state of incremental loads: the ledger of staged files, and the watermarks.

// searchDialog is a searchable list that is read from the project, with buttons for the selected item.
type searchDialog[T any] struct {
	title, about, emptyText string
	headings                []kit.Heading
	read                    func() ([]T, error)
	cells                   func(T) []kit.Cell

	all, listed []T
	grid        *kit.Grid
	search      *kit.Entry
	buttons     []func(item T, picked bool)
	row         *fyne.Container
	job         background.Job
}

// button adds a button, which is on while the selected item is one that it applies to.
func (r *searchDialog[T]) button(label string, applies func(T) bool, act func(T)) {
	if r.row == nil {
		r.row = kit.Row(8)
	}
	button := kit.NewButton(label, "", kit.Secondary, func() { act(r.listed[r.grid.Selected()]) })
	r.row.Add(button)
	r.buttons = append(r.buttons, func(item T, picked bool) { button.SetEnabled(picked && applies(item)) })
}

func (r *searchDialog[T]) open(window fyne.Canvas) {
	r.grid = kit.NewGrid()
	r.search = kit.NewEntry("", "Search", func(string) { r.show() })
	r.grid.OnSelect = func(int) { r.enable() }
	r.grid.ShowEmpty("Reading…")
	r.enable()
	body := kit.Column(10, kit.NewNote(r.about, draw.Small), r.search, kit.Grow(kit.Framed(r.grid)))
	dialog := kit.NewDialog(window, r.title, 1060, 560, body)
	dialog.AddLeft(r.row).Answer("Done", kit.Primary, nil).Open()
	window.Focus(r.search)
	r.load()
}

func (r *searchDialog[T]) load() {
	background.Run(&r.job, func(context.Context) ([]T, error) { return r.read() }, func(all []T, err error) {
		r.all = all
		if err != nil {
			r.all = nil
			r.emptyText = kit.Sentence(err.Error())
		}
		r.show()
	})
}

func (r *searchDialog[T]) show() {
	wanted := strings.ToLower(r.search.Text)
	r.listed = slices.DeleteFunc(slices.Clone(r.all), func(item T) bool {
		matches := func(c kit.Cell) bool { return strings.Contains(strings.ToLower(c.Text), wanted) }
		return wanted != "" && !slices.ContainsFunc(r.cells(item), matches)
	})
	switch listed := r.listed; {
	case len(r.all) == 0:
		r.grid.ShowEmpty(r.emptyText)
	case len(listed) == 0:
		r.grid.ShowEmpty("Nothing matches the search.")
	default:
		r.grid.SetSource(r.headings, len(listed), func(i int) []kit.Cell { return r.cells(listed[i]) })
		r.grid.Select(max(r.grid.Selected(), 0))
	}

	r.enable()
}

func (r *searchDialog[T]) enable() {
	var item T
	picked := r.grid.Selected() >= 0
	if picked {
		item = r.listed[r.grid.Selected()]
	}
	for _, enable := range r.buttons {
		enable(item, picked)
	}
}

// Ledger lists the files that staging has loaded, newest first.
func (d Incremental) Ledger() {
	w := d.Project.Workspace
	setup := d.Project.Setup()
	r := &searchDialog[loadstate.LedgerEntry]{
		title:     "Loaded files",
		about:     "The ledger of what successful runs have staged. A file that you forget is loaded again by the next run.",
		emptyText: "Nothing has been staged yet. Each file that a Staging component loads is listed here.",
		headings:  kit.Headings("File", "State", "Schema", "Rows", "Bytes", "Run", "Script", "Environment", "Watermark"),
		cells:     ledgerCells,
		read: func() ([]loadstate.LedgerEntry, error) {
			entries, err := loadstate.Of(w).Ledger()
			slices.SortStableFunc(entries, func(a, b loadstate.LedgerEntry) int {
				return cmp.Or(cmp.Compare(b.Run, a.Run), cmp.Compare(b.Number, a.Number))
			})
			return entries, err
		},
	}
	r.button("Forget…", func(e loadstate.LedgerEntry) bool { return e.State != ledger.Forgotten }, func(e loadstate.LedgerEntry) {
		e = latestOf(e, r.all)
		text := "The next run of " + e.Script + " loads it again, without doubling its rows. " +
			"This changes the ledger in " + e.Connection + "."
		kit.NewMessage(d.Window, "Forget "+e.Name+"?", text).
			Cancel("Cancel").Answer("Forget", kit.Danger, func() {
			background.Do(new(background.Job), func(ctx context.Context) error {
				return loadstate.Of(w).Forget(project.AllowPrompt(ctx, true), setup, e)
			}, func(err error) {
				r.load()
				if err != nil {
					kit.ShowMessage(d.Window, "It was not forgotten", kit.Sentence(err.Error()))
				}
			})
		}).Open()
	})
	r.open(d.Window)
}

// latestOf returns the last load of an entry's file, which is the one that a run goes by.
func latestOf(entry loadstate.LedgerEntry, all []loadstate.LedgerEntry) loadstate.LedgerEntry {
	for _, e := range all {
		sameLedger := e.Connection == entry.Connection && e.Environment == entry.Environment
		sameFile := e.Name == entry.Name && e.Activity == entry.Activity
		if sameLedger && sameFile && e.Number > entry.Number {
			entry = e
		}
	}
	return entry
}

func ledgerCells(e loadstate.LedgerEntry) []kit.Cell {
	state := kit.Cell{Text: "Loaded", Icon: "done", Color: draw.Green}
	if e.State == ledger.Forgotten {
		state = kit.Cell{Text: "Forgotten", Icon: "skip", Color: draw.Muted}
	}
	return []kit.Cell{
		{Text: e.Name}, state, {Text: e.Source + "." + e.Schema}, countCell(e.Rows), countCell(e.Size),
		{Text: runName(e.Run), Style: kit.Dim},
		{Text: e.Script, Style: kit.Dim}, {Text: e.Environment, Style: kit.Dim}, {Text: *cmp.Or(e.Watermark, new(""))},
	}
}

// Watermarks lists how far each Read table has got.
func (d Incremental) Watermarks() {
	r := &searchDialog[loadstate.Watermark]{
		title: "Watermarks",
		about: "The greatest value that each Read table has loaded into each target. " +
			"Its next run reads only the rows that the target has not had.",
		emptyText: "There are no watermarks yet. Give a Read table a watermark column, and run its script.",
		headings: kit.Headings(
			"Script",
			"Component",
			"Environment",
			"Table",
			"Column",
			"Mark",
			"Target",
		),
		read: loadstate.Of(d.Project.Workspace).Watermarks,
		cells: func(m loadstate.Watermark) []kit.Cell {
			node := m.Node
			if document := d.Project.Document(m.Script); document != nil {
				node = d.Project.Names(document.Script()).Title(m.Node)
			}
			value := kit.Value(m.Value)
			if m.InDoubt != 0 {
				value = kit.Cell{Text: fmt.Sprintf("%s (run %d may have moved it)", value.Text, m.InDoubt)}
			}
			return []kit.Cell{
				{Text: m.Script}, {Text: node}, {Text: m.Environment, Style: kit.Dim},
				{Text: m.Table}, {Text: m.Column}, value, {Text: m.Target, Style: kit.Dim},
			}
		},
	}
	set := func(mark loadstate.Watermark, from string) {
		d.Project.ChangeSettings(func(w *workspace.Workspace) error { return loadstate.Of(w).SetWatermark(mark, from) }, func(err error) {
			r.load()
			if err != nil {
				kit.ShowMessage(d.Window, "The watermark was not changed", kit.Sentence(err.Error()))
			}
		})
	}
	always := func(loadstate.Watermark) bool { return true }
	r.button("Set…", always, func(mark loadstate.Watermark) {
		current := *cmp.Or(mark.Value, new(""))
		kit.AskText(d.Window, "Set the watermark", "Read from this "+mark.Column+" on", current, "Set", func(from string) error {
			if from == "" {
				return errors.New("type a value, or use Reset to read every row")
			}
			set(mark, from)
			return nil
		})
	})
	r.button("Reset…", always, func(mark loadstate.Watermark) {
		text := "The next run of " + mark.Script + " reads every row of " + mark.Table + ". " +
			"A target that appends them gets the old ones again."
		kit.NewMessage(d.Window, "Reset the watermark?", text).
			Cancel("Cancel").Answer("Reset", kit.Danger, func() { set(mark, "") }).Open()
	})
	r.open(d.Window)
}
