package dialogs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/record"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

// RunActions are what the Runs view asks of the window.
type RunActions struct {
	Show, Resume func(run int64)
	// Pruned reports that old runs may have been deleted.
	Pruned func()
}

// runsDialog lists the project's runs, those from the command line too.
type runsDialog struct {
	Dialogs
	actions RunActions
	script  string // empty is all
	limit   int
	history runHistory
	job     background.Job

	grid                                    *kit.Grid
	failure                                 *kit.Text
	show, resume, receipt, older, retention *kit.Button
}

type runHistory struct {
	runs     []listedRun
	keepDays int
}

type listedRun struct {
	id        int64
	script    string
	resumable bool
	failure   string
	document  []byte // the script as it ran, if there is a failure to word
	cells     []kit.Cell
}

// List opens the Runs view.
func (d Runs) List(actions RunActions) {
	const firstRuns = 500
	failure := kit.NewProblemNote()
	v := &runsDialog{Dialogs: d.Dialogs, actions: actions, limit: firstRuns, grid: kit.NewGrid(), failure: failure}
	var dialog *kit.Dialog
	closeThen := func(act func(int64)) func() {
		return func() {
			if run, picked := v.selected(); picked {
				dialog.Dismiss()
				act(run.id)
			}
		}
	}
	v.show = kit.NewButton("Show", "", kit.Primary, closeThen(actions.Show))
	v.resume = kit.NewButton("Resume…", "play", kit.Secondary, closeThen(actions.Resume))
	v.receipt = kit.NewButton("Receipt…", "", kit.Secondary, func() { d.Receipt(v.history.runs[v.grid.Selected()].id) })
	v.retention = kit.NewButton("Keep runs…", "clock", kit.Quiet, v.askRetention)
	v.older = kit.NewButton("List older runs", "", kit.Link, func() {
		v.limit *= 4
		v.load()
	})
	v.older.Hidden = true
	scripts := kit.NewSelect(nil, "", func(name string) {
		v.script = name
		v.load()
	})
	scripts.Options = v.scriptOptions
	v.grid.OnSelect = func(int) { v.showSelected() }
	v.grid.OnOpen = func(int) { v.show.OnTap() }
	body := kit.Column(10, kit.Row(10, kit.Sized(260, 0, scripts), kit.Gap(), v.older), kit.Grow(kit.Framed(v.grid)),
		kit.Sized(0, 52, kit.Scroll(kit.Column(0, v.failure))))
	dialog = kit.NewDialog(d.Window, "Runs", 1060, 600, body).AddLeft(v.retention).Cancel("Close").Add(v.receipt).Add(v.resume).Add(v.show)
	dialog.OnDismiss = v.job.Cancel
	dialog.Open()
	d.Window.Focus(v.grid)
	v.load()
}

func (v *runsDialog) scriptOptions() []kit.Option {
	var names []string
	for _, document := range v.Project.Documents {
		names = append(names, document.Name())
	}
	for _, run := range v.history.runs {
		if !slices.Contains(names, run.script) {
			names = append(names, run.script)
		}
	}
	return append([]kit.Option{{Label: "All scripts"}}, kit.Options(names...)...)
}

func (v *runsDialog) selected() (run listedRun, picked bool) {
	if row := v.grid.Selected(); row >= 0 {
		return v.history.runs[row], true
	}
	return run, false
}

func (v *runsDialog) showSelected() {
	run, picked := v.selected()
	v.show.SetEnabled(picked)
	v.receipt.SetEnabled(picked)
	v.resume.SetEnabled(run.resumable)
	v.failure.Set("")
	if run.failure != "" {
		v.failure.Set(kit.Sentence(v.namesIn(run.document).Message(run.failure)))
	}
}

func (v *runsDialog) load() {
	v.grid.ShowEmpty("Reading the runs…")
	v.showSelected()
	store := v.Project.Project
	name := v.script
	limit := v.limit
	background.Run(&v.job, func(context.Context) (h runHistory, err error) {
		runs, err := store.Runs.List(name, limit)
		for _, run := range runs {
			h.runs = append(h.runs, listRun(run))
		}
		if err == nil {
			h.keepDays, err = store.Runs.KeepDays()
		}
		return h, err
	}, func(h runHistory, err error) {
		v.history = h
		if err != nil {
			v.grid.ShowEmpty(kit.Sentence(err.Error()))
			return
		}

		rows := make([][]kit.Cell, len(h.runs))
		for i, run := range h.runs {
			rows[i] = run.cells
		}

		v.grid.SetRows(kit.Headings("Run", "Started", "Script", "Status", "Loaded", "Rejected", "Took", "Environment"), rows,
			"No runs yet. Each one is listed here, whether it was started in this window or from the command line.")
		if len(rows) > 0 {
			v.grid.Select(0)
		}

		v.retention.SetLabel("Kept for ever")
		if h.keepDays > 0 {
			v.retention.SetLabel("Kept for " + kit.Count(h.keepDays, "day"))
		}

		kit.SetVisible(v.older, len(rows) == limit)
		v.showSelected()
		v.Window.Overlays().Top().Refresh()
	})
}

// namesIn returns the names of a script as it ran. One that cannot be read has none.
func (d Dialogs) namesIn(document []byte) labels.Names {
	s, err := script.Parse(document)
	if err != nil {
		s = &script.Script{}
	}
	return d.Project.Names(s)
}

func runName(id int64) string { return "Run " + strconv.FormatInt(id, 10) }

func listRun(run projectstore.Run) listedRun {
	report, _ := receipt.ReportOf(run) // a damaged report still has its status
	style := diagram.OutcomeOf(run.Kind, report)
	status := style.Word
	loaded := kit.Cell{Text: humanize.Comma(report.Loaded)}
	if report.Status == runreport.Incomplete && run.Kind != projectstore.Rehearsal {
		status += ": " + humanize.Comma(report.Unattempted) + " not attempted"
	}
	if run.Parent != 0 {
		status += " (run " + strconv.FormatInt(run.Parent, 10) + ")"
	}

	if run.Kind == projectstore.Rehearsal && report.Status == runreport.Incomplete {
		loaded = kit.Cell{Text: "would stop early", Style: kit.Dim}
	} else if run.Kind == projectstore.Rehearsal {
		loaded = kit.Cell{Text: "would load " + loaded.Text, Style: kit.Dim}
	}

	listed := listedRun{id: run.ID, script: run.Script, resumable: jobs.CanResume(run), cells: []kit.Cell{
		{Text: runName(run.ID)},
		{Text: kit.Timestamp(run.Started), Style: kit.Dim},
		{Text: run.Script},
		{Text: status, Icon: style.Icon, Color: style.Color},
		loaded,
		{Text: humanize.Comma(report.Rejected)},
		{Text: kit.Elapsed(report.Seconds), Style: kit.Dim},
		{Text: run.Environment, Style: kit.Dim},
	}}
	if len(run.Report) == 0 { // it has not ended, so its figures are unknown
		clear(listed.cells[4:7])
	}

	listed.failure = receipt.Shortfall(report)
	if report.Error != nil {
		listed.failure = report.Error.Message
	}
	if listed.failure != "" {
		listed.document = run.Document
	}

	return listed
}

func (v *runsDialog) askRetention() {
	entry := kit.NewEntry("", "For ever", nil)
	problem := kit.NewProblemNote()
	if v.history.keepDays > 0 {
		entry.Set(strconv.Itoa(v.history.keepDays))
	}

	dialog := kit.NewDialog(v.Window, "How long to keep runs", 440, 0, kit.Labelled("Days", entry,
		help("Older runs are deleted, starting now, with their logs and error data. "+
			"A run that waits for a decision is spared. Leave this empty to keep them all."))).
		WithNote(problem).Cancel("Cancel")
	dialog.Button("Apply", kit.Primary, func() {
		days, err := parseDays(entry.Text)
		if err != nil {
			problem.Set(kit.Sentence(err.Error()))
			return
		}

		v.Project.ChangeSettings(func(w *workspace.Workspace) error { return w.Project.Runs.SetKeepDays(days) }, func(err error) {
			if err != nil {
				problem.Set(kit.Sentence(err.Error()))
				return
			}
			dialog.Close()
			v.load()
			v.actions.Pruned()
		})
	}).Open()
	v.Window.Focus(entry)
}

func parseDays(text string) (int, error) {
	days, err := strconv.ParseUint(cmp.Or(strings.TrimSpace(text), "0"), 10, 16)
	if err != nil {
		return 0, errors.New("type a whole number of days, such as 90")
	}
	return int(days), nil
}

// RejectDetails opens a dialog for what a server knows about one reject, and returns the function that fills it.
func (d Runs) RejectDetails(reject record.Reject, closed func()) func(*record.Batch, error) {
	grid := kit.NewGrid()
	title := "Details of the error"
	if reject.Line > 0 {
		title = fmt.Sprintf("Details of line %d", reject.Line)
	}

	grid.ShowEmpty("Asking the server…")
	reason := kit.NewNote(strings.TrimPrefix(reject.Field+": "+reject.Reason, ": "), draw.Small.In(draw.Red))
	dialog := kit.NewDialog(d.Window, title, 1120, 520, kit.Column(10, reason, kit.Grow(kit.Framed(grid))))
	dialog.OnDismiss = closed
	dialog.Button("Close", kit.Primary, dialog.Dismiss).Open()
	return func(details *record.Batch, err error) {
		const none = "The server has no details of this row. It keeps them only for a time."
		switch {
		case err != nil:
			grid.ShowEmpty(kit.Sentence(err.Error()))
		case details == nil:
			grid.ShowEmpty(none)
		default:
			rows := make([][]kit.Cell, details.Len())
			for i := range rows {
				for _, value := range details.Row(i) {
					rows[i] = append(rows[i], kit.Value(value))
				}
			}
			grid.SetRows(kit.Headings(details.Schema.Names()...), rows, none)
		}
	}
}
