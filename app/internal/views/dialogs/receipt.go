package dialogs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/session/liverun"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/copying"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

// runReceipt is a run's receipt, with its script as it ran.
type runReceipt struct {
	receipt.Receipt
	script *script.Script
}

// Receipt shows what a run read and where every row went or, for a rehearsal, what a run would do.
func (d Runs) Receipt(id int64) {
	const noticeable = 400 * time.Millisecond
	var waiting background.Job
	waiting.After(noticeable, func() { d.OnInfo("Counting the run's rejects for its receipt…") })
	store := d.Project.Project
	background.Run(new(background.Job), func(context.Context) (a runReceipt, err error) {
		run, err := store.Runs.Get(id)
		if err == nil {
			a.Receipt, err = receipt.Of(store, run)
		}
		if err == nil {
			a.script, err = script.Parse(run.Document)
		}
		return a, err
	}, func(a runReceipt, err error) {
		waiting.Cancel()
		if err != nil {
			kit.ShowMessage(d.Window, "The receipt cannot be shown", kit.Sentence(err.Error()))
			return
		}
		d.showReceipt(a)
	})
}

func (d Runs) showReceipt(a runReceipt) {
	title := fmt.Sprintf("Receipt of run %d", *a.Run)
	tabs := []*kit.Tab{d.rowsTab(a), d.rejectsTab(a)}
	if a.Kind == projectstore.Rehearsal {
		title = "Rehearsal of " + a.Script
		tabs = append(tabs, rehearsalTabs(*cmp.Or(a.Rehearsal, &runreport.Rehearsal{}))...)
	}

	if len(a.Calls) > 0 {
		tabs = append(tabs, d.callsTab(a))
	}

	leftOut, lines := d.leftOutTab(a)
	pages := kit.NewTabs(append(tabs, leftOut, filesTab(a), variablesTab(a), d.canvasTab(a))...)
	if lines > 0 {
		pages.SetBadge(leftOut, humanize.Comma(int64(lines)), draw.Amber)
	}
	if a.Rejected > 0 {
		pages.SetBadge(tabs[1], humanize.Comma(a.Rejected), draw.Red)
	}
	if a.Rehearsal != nil && len(a.Rehearsal.Unchecked) > 0 {
		pages.SetBadge(tabs[3], humanize.Comma(int64(len(a.Rehearsal.Unchecked))), draw.Amber)
	}

	body := kit.Column(10, receiptStatus(a, d.Project.Names(a.script)), kit.NewLabel(a.subtitle(), draw.Small), figures(a),
		kit.Grow(kit.Framed(pages.Container)))
	saved := kit.NewLabel("", draw.Small.In(draw.Green))
	save := kit.NewButton("Save as HTML…", "file-out", kit.Secondary, func() { d.saveReceipt(a.Receipt, saved) })
	kit.NewDialog(d.Window, title, 1100, 800, body).
		AddLeft(kit.Grow(kit.Row(10, save, kit.Grow(saved)))).
		Answer("Close", kit.Primary, nil).Open()
}

func (a runReceipt) subtitle() string {
	facts := []string{a.Script, "Not a saved revision", kit.Timestamp(a.Started), kit.Elapsed(a.Seconds)}
	if a.Revision > 0 {
		facts[1] = fmt.Sprintf("Revision %d", a.Revision)
	}
	if a.Environment != "" {
		facts = append(facts, "Environment "+a.Environment)
	}
	if a.Parent != 0 {
		facts = append(facts, fmt.Sprintf("A replay of run %d", a.Parent))
	}
	return strings.Join(facts, "  ·  ")
}

func receiptStatus(a runReceipt, names labels.Names) fyne.CanvasObject {
	style := diagram.OutcomeOf(a.Kind, a.Report)
	text := "Every row is accounted for."
	if a.Kind == projectstore.Rehearsal {
		text = "Nothing was changed."
	} else if !a.Balanced {
		text = "Not every row is accounted for."
	}

	mark := kit.NewPicture(22, 22, func(pen *draw.Pen) {
		pen.Box(pen.Area(), style.Color, 11)
		pen.Icon(style.Icon, pen.Area().Inset(4), draw.OnAccent)
	})
	column := kit.Column(6, kit.Row(8, mark, kit.Grow(kit.NewLabel(style.Word+". "+text, draw.Strong))))
	if shortfall := a.Shortfall(); shortfall != "" {
		column.Add(kit.NewNote(names.Message(shortfall), draw.Small.In(draw.Red)))
	}

	if a.Error != nil {
		const tallest = 68
		column.Add(kit.ScrollPast(tallest, kit.NewNote(kit.Sentence(names.Message(a.Error.Message)), draw.Small.In(draw.Red))))
	}

	return column
}

func (a runReceipt) countLabels() (loaded, rejected string) {
	if a.Kind == projectstore.Rehearsal {
		return "Would load", "Would reject"
	}
	return "Loaded", "Rejected"
}

// figures are the run's totals. The rarer ones appear only when they count something.
func figures(a runReceipt) fyne.CanvasObject {
	const always = 4
	row := kit.Row(8)
	loaded, rejected := a.countLabels()
	for i, figure := range []struct {
		label string
		count int64
		color draw.Color
	}{
		{"Read", a.Read, draw.Ink}, {loaded, a.Loaded, draw.Green}, {rejected, a.Rejected, draw.Red}, {"Filtered", a.Filtered, draw.Ink},
		{"Copied", a.Copied, draw.Ink}, {"Used up", a.Consumed, draw.Ink}, {"Rolled back", a.RolledBack, draw.Amber},
		{"Not attempted", a.Unattempted, draw.Amber}, {"In doubt", a.InDoubt, draw.Red},
	} {
		if figure.count == 0 {
			figure.color = draw.Muted
		}
		if i < always || figure.count > 0 {
			row.Add(kit.Grow(kit.NewPicture(0, 56, func(pen *draw.Pen) {
				pen.Box(pen.Area(), draw.Backdrop, 8)
				pen.Text(humanize.Comma(figure.count), 12, 19, draw.Title.In(figure.color))
				pen.Text(figure.label, 12, 40, draw.Caption)
			})))
		}
	}

	return row
}

func gridTab(title string, headings []kit.Heading, rows [][]kit.Cell, emptyText string) *kit.Tab {
	grid := kit.NewGrid()
	grid.SetRows(headings, rows, emptyText)
	return &kit.Tab{Title: title, Content: grid}
}

func countCell(n int64) kit.Cell {
	if n == 0 {
		return kit.Cell{Text: "0", Style: kit.Dim}
	}
	return kit.Cell{Text: humanize.Comma(n)}
}

func (d Runs) rowsTab(a runReceipt) *kit.Tab {
	var rows [][]kit.Cell
	names := d.Project.Names(a.script)
	for _, line := range a.Lines {
		isDDL := names.IsCopyPart(line.ID) && line.Taken() == 0 && path.Base(line.ID) != copying.WriteStep
		if isDDL && line.Status == runreport.Succeeded { // each table has several such parts, and they move no rows
			continue
		}

		status := strings.ReplaceAll(string(line.Status), "_", " ")
		row := []kit.Cell{{Text: names.Title(line.ID)}, {Text: status, Style: kit.Dim}}
		counts := []int64{line.Taken(), line.Passed(), line.Loaded, line.Rejected, line.Filtered, line.Consumed, line.NotKept()}
		for _, count := range counts {
			row = append(row, countCell(count))
		}
		rows = append(rows, append(row, kit.Cell{Text: kit.Elapsed(line.Seconds), Style: kit.Dim}))
	}

	loaded, rejected := a.countLabels()
	headings := kit.Headings("Component", "Status", "Taken", "Passed on", loaded, rejected, "Filtered", "Used up", "Not kept", "Took")
	return gridTab("Rows", headings, rows,
		"The run has not ended, so it has no figures.")
}

func (d Runs) rejectsTab(a runReceipt) *kit.Tab {
	var rows [][]kit.Cell
	for _, g := range a.Rejects {
		names := d.Project.Names(a.script)
		reason := names.Reword(g.Node, g.Reason)
		rows = append(rows, []kit.Cell{countCell(int64(g.Count)), {Text: names.Title(g.Node)}, {Text: g.Field}, {Text: reason}})
	}

	emptyText := "No row was rejected."
	if a.Rejected > 0 {
		emptyText = "The rejected rows were only counted, or are listed with the run that was replayed."
	}

	tab := gridTab("Rejects", kit.Headings("Rows", "Component", "Field", "The first one's reason"), rows, emptyText)
	if len(rows) > 0 {
		tab.Tools = kit.Pad(6, 0, kit.NewLabel("Error data lists each row", draw.Caption))
	}

	return tab
}

func rehearsalTabs(rehearsal runreport.Rehearsal) []*kit.Tab {
	statements := make([]string, len(rehearsal.SQL))
	for i, statement := range rehearsal.SQL {
		statements[i] = strings.TrimSpace(statement)
	}

	sql := textedit.New(cmp.Or(strings.Join(statements, "\n\n"), "-- A run would send no SQL."), textedit.SQL)
	sql.ReadOnly = true
	notes := kit.Column(10, kit.NewNote("These could make a run end otherwise:", draw.Strong))
	for _, line := range rehearsal.Unchecked {
		notes.Add(kit.NewNote("•  "+kit.Sentence(line), draw.Body))
	}

	if len(rehearsal.Unchecked) == 0 {
		notes = kit.Column(0, kit.NewNote("The rehearsal met nothing that it could not check.", draw.Body.In(draw.Muted)))
	}

	return []*kit.Tab{
		{Title: "SQL", Content: sql, Tools: kit.NewCopyButton("Copy", kit.Quiet, sql.Text)},
		{Title: "Not checked", Content: kit.Scroll(kit.Pad(16, 12, notes))},
	}
}

func (d Runs) callsTab(a runReceipt) *kit.Tab {
	var rows [][]kit.Cell
	names := d.Project.Names(a.script)
	for _, call := range a.Calls {
		outcome := diagram.OutcomeOf(projectstore.Ordinary, runreport.Report{Status: call.Status})
		reason := ""
		if call.Error != nil {
			reason = names.Message(call.Error.Message)
		}
		rows = append(rows, []kit.Cell{
			{Text: call.Item}, {Text: outcome.Word, Icon: outcome.Icon, Color: outcome.Color},
			countCell(call.Loaded), countCell(call.Rejected), {Text: kit.Elapsed(call.Seconds), Style: kit.Dim},
			{Text: names.Title(call.Node)}, {Text: call.Worker}, {Text: reason},
		})
	}

	tab := gridTab("Calls", kit.Headings("Item", "Status", "Loaded", "Rejected", "Time", "Component", "Worker", "Reason"), rows, "")
	if a.HasMoreCalls() {
		tab.Tools = kit.Pad(6, 0, kit.NewLabel("The first 1,000; “stevedore calls” lists all", draw.Caption))
	}
	return tab
}

func filesTab(a runReceipt) *kit.Tab {
	var rows [][]kit.Cell
	for _, file := range a.Files {
		rows = append(rows, []kit.Cell{{Text: file.Name}, countCell(file.Size), {Text: file.SHA256, Style: kit.Data}})
	}
	return gridTab("Files", kit.Headings("File", "Bytes", "SHA-256"), rows, "The run read no files.")
}

// leftOutTab lists the columns and the lines that are not in the table, and returns how many entries that makes.
func (d Runs) leftOutTab(a runReceipt) (*kit.Tab, int) {
	var rows [][]kit.Cell
	names := d.Project.Names(a.script)
	for _, line := range a.Lines {
		for _, remark := range line.Remarks {
			what, text := "columns", kit.Sentence(remark)
			if object, isNotCarried := strings.CutPrefix(remark, copying.NotCarriedPrefix); isNotCarried {
				what, text = "not carried", object
			} else if names.IsCopyPart(line.ID) {
				what = "remark"
			}
			rows = append(rows, []kit.Cell{{Text: names.Title(line.ID)}, {}, {Text: what}, {Text: text}})
		}
	}

	for _, o := range a.Omissions() {
		rows = append(rows, []kit.Cell{{Text: o.File}, {Text: o.Line, Style: kit.Dim}, {Text: o.Reason}, {Text: o.Text, Style: kit.Data}})
	}

	grid := kit.NewGrid()
	grid.SetRows(kit.Headings("From", "Line", "What", "Text"), rows, "No line of a file and no column was left out.")
	grid.OnOpen = func(row int) { kit.ShowMessage(d.Window, "Left out of "+rows[row][0].Text, rows[row][3].Text) }
	return &kit.Tab{Title: "Left out", Content: grid}, len(rows)
}

func variablesTab(a runReceipt) *kit.Tab {
	var rows [][]kit.Cell
	for _, name := range slices.Sorted(maps.Keys(a.Variables)) {
		value := kit.Value(new(a.Variables[name].Text))
		if a.Variables[name].Null {
			value = kit.Value(nil)
		}
		rows = append(rows, []kit.Cell{{Text: name, Style: kit.Data}, value})
	}
	return gridTab("Variables", kit.Headings("Variable", "Value"), rows, "The run had no variables.")
}

func (d Runs) canvasTab(a runReceipt) *kit.Tab {
	graph := diagram.Graph(a.script, d.Project.Components)
	board := canvas.NewBoard()
	diagram.MarkRun(graph, liverun.State{Report: a.Report})
	board.OnMove = func(map[string]fyne.Position) { board.SetGraph(graph) } // it can be panned and zoomed, and takes no edit
	board.SetGraph(graph)
	board.Fit()
	return &kit.Tab{Title: "Script as it ran", Content: board}
}

func (d Runs) saveReceipt(r receipt.Receipt, saved *kit.Text) {
	kit.ChooseFile(d.Window, kit.FileChoice{
		Title: "Save the receipt", Verb: "Save", New: true, Replaces: true, Extension: ".html",
		Folder: d.Project.Folder(), Name: fmt.Sprintf("receipt-run-%d.html", *r.Run),
		Chosen: func(path string) {
			w := d.Project.Workspace
			background.Do(new(background.Job), func(context.Context) error {
				if err := jobs.Of(w).CheckNotInput(*r.Run, path); err != nil {
					return err
				}
				var page bytes.Buffer
				if err := r.WriteHTML(&page); err != nil {
					return err
				}
				return w.WriteFile(workspace.Setup{}, path, page.Bytes())
			}, func(err error) {
				if err != nil {
					kit.ShowMessage(d.Window, "The receipt was not saved", kit.Sentence(err.Error()))
					return
				}
				saved.Set("Saved as " + d.Project.Portable(path))
			})
		},
	})
}
