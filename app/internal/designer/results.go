package designer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/liverun"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/dialogs"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/views/inspector"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// shownRun is the run that the canvas and the panels show: the one going on, or one from the project's history.
type shownRun struct {
	liverun.State
	script      *script.Script // as it ran
	environment string
	kind        string // one of projectstore's kinds of run
	recorded    bool   // it was read from the project, so its error data can be
	resumable   bool
	rejectsOf   int64 // the run whose error data goes with it: itself, or the one that it replayed
	rejects     int   // rows of that error data
}

// fixable tells whether its rejects can be corrected for a replay.
func (r *shownRun) fixable() bool {
	return r.kind != projectstore.Rehearsal && r.Status != engine.Waiting && r.Status != engine.Running
}

func (r *shownRun) speed() string {
	if r.Seconds <= 0 {
		return "0 rows/s"
	}
	return humanize.Comma(int64(float64(r.Read)/r.Seconds)) + " rows/s"
}

func (r *shownRun) summary() string {
	if r.Run == nil {
		return ""
	}
	return strings.Join([]string{fmt.Sprintf("Run %d", *r.Run), kit.Moment(r.Started), kit.Elapsed(r.Seconds), r.speed()}, "  ·  ")
}

func findRun(store *projectstore.Store, id int64) (*shownRun, error) {
	run, err := store.Run(id)
	if err != nil {
		return nil, err
	}
	return readRun(store, run)
}

func readRun(store *projectstore.Store, run projectstore.Run) (shown *shownRun, err error) {
	shown = &shownRun{recorded: true, environment: run.Environment, kind: run.Kind, resumable: workspace.CanResume(run), rejectsOf: cmp.Or(run.Parent, run.ID)}
	shown.Report, err = workspace.ReportOf(run)
	if err != nil {
		return nil, err
	}
	shown.script, err = script.Parse(run.Document)
	if err != nil {
		return nil, err
	}
	shown.rejects, err = store.CountRejects(projectstore.RejectQuery{Run: shown.rejectsOf})
	if err != nil {
		return nil, err
	}
	shown.script.Name = run.Script // it may have been renamed since
	lines, err := store.Log(run.ID)
	for _, line := range lines {
		shown.Log = append(shown.Log, engine.LogEntry(line))
	}
	return shown, err
}

// recall shows a recorded run, or the document's latest if the id is 0. It calls done if there is one.
func (d *designer) recall(id int64, done func()) {
	store, name := d.project.Project, d.document.Name()
	background.Run(&d.recalling, func(context.Context) (*shownRun, error) {
		if id != 0 {
			return findRun(store, id)
		}
		runs, err := store.Runs(name, 1)
		if len(runs) == 0 {
			return nil, err
		}
		return readRun(store, runs[0])
	}, func(run *shownRun, err error) {
		if !d.failed("The run cannot be shown", err) && run != nil {
			d.shown = run
			d.showRun()
			done()
		}
	})
}

// recallIfChanged catches up with the shown run, if its status is another by now.
func (d *designer) recallIfChanged(shown *shownRun) {
	store := d.project.Project
	background.Run(&d.recalling, func(context.Context) (*shownRun, error) {
		run, err := store.Run(*shown.Run)
		if err != nil || run.Status == string(shown.Status) {
			return nil, err
		}
		return readRun(store, run)
	}, func(run *shownRun, err error) {
		if err == nil && run != nil && d.shown == shown {
			d.shown = run
			d.showRun()
		}
	})
}

// openRun shows any run of the project, on its own script's canvas.
func (d *designer) openRun(id int64, done func()) {
	store := d.project.Project
	background.Run(&d.recalling, func(context.Context) (*shownRun, error) { return findRun(store, id) }, func(run *shownRun, err error) {
		if d.failed("The run cannot be shown", err) || !d.idle() {
			return
		}
		d.onCanvas(func() {
			document := d.project.Document(run.script.Name)
			if document == nil {
				s := run.script.Clone()
				s.Name = d.project.FreeName(s.Name)
				document = d.project.Add(s)
				d.toast.Tell("This run's script is not in the project. It is shown as it ran, and Save would add it.")
			}
			if document != d.document {
				d.openDocument(document)
			}
			d.recalling.Cancel() // of the document's latest run
			d.shown = run
			d.showRun()
			done()
		})
	})
}

// hasChangedSince tells whether the document would do anything else than it did in a run.
func (d *designer) hasChangedSince(run *shownRun) bool {
	essence := func(s *script.Script) []byte {
		s = s.Masked().Clone()
		s.Name = ""
		s.Layout = nil
		s.Sources = nil
		return s.JSON()
	}
	return !bytes.Equal(essence(run.script), essence(d.document.Script()))
}

func (d *designer) chooseRun() {
	if !d.idle() {
		return
	}
	d.dialogs().PastRuns(dialogs.RunActions{
		Show: func(id int64) {
			d.openRun(id, func() {
				d.openOutcome()
				if d.hasChangedSince(d.shown) {
					d.toast.Warn("The script has changed since this run. Its receipt shows it as it ran.")
				}
			})
		},
		Resume: func(id int64) { d.openRun(id, d.resumeRun) },
		Pruned: func() {
			d.shown = nil
			d.showRun()
			d.recall(0, func() {})
		},
	})
}

func (d *designer) hasReceipt() bool { return d.shown != nil && d.shown.recorded }

func (d *designer) showReceipt() { d.dialogs().Receipt(*d.shown.Run) }

// idle reports whether no run is going on, and says so if one is.
func (d *designer) idle() bool {
	if d.active != nil {
		d.toast.Warn("Wait for the run to end, or cancel it.")
	}
	return d.active == nil
}

func (d *designer) showRun() {
	d.showGraph()
	d.showHeader()
	d.showStatus()
	d.showFigures()
	d.showVariables()
	d.showFollowUps()
	d.askAboutRun()
	defer d.showErrors()
	if d.active == nil {
		d.listTasks()
	}
	if d.shown == nil {
		d.banner.Set(frame.News{})
		d.panels.SetRun(nil, 0)
		d.panels.Log.Advise("Run the script to see its log.")
		return
	}
	d.banner.Set(d.news())
	d.panels.SetRun(d.shown.Run, d.shown.Rejected)
	d.panels.Log.Show(d.shown.Log, d.title)
}

var rejectedIn = map[string]string{projectstore.Rehearsal: " would be rejected", projectstore.Replay: " rejected again"}

func (d *designer) news() frame.News {
	run, look := d.shown, diagram.Look(d.shown.Status)
	news := frame.News{Mark: frame.Mark{Icon: look.Icon, Color: look.Color, Text: look.Word}}
	switch {
	case run.PausedAt != nil:
		named := max(slices.IndexFunc(run.PausedAt, func(id string) bool { return d.document.Breakpoints[id] }), 0)
		news.Mark = frame.Mark{Icon: "pause", Color: draw.Amber, Text: "Paused"}
		news.Detail = "before " + d.title(run.PausedAt[named])
	case d.active != nil:
		news.Detail = humanize.Comma(run.Read) + " read  ·  " + run.speed()
		news.Progress = run.Progress
	case run.Error != nil:
		const roomForTheRest, least = 420, 120 // the banner's other words, and the button beside it
		news.Detail = draw.Small.Fit(kit.OneLine(run.Error.Message), max(d.board.Size().Width-roomForTheRest, least))
	case run.Status == engine.Interrupted:
		news.Detail = "its program ended before it did"
	case run.Status == engine.Running:
		news.Detail = "in another program"
	case run.kind == projectstore.Rehearsal && run.Status == engine.Incomplete:
		news.Detail = "a load would stop early"
	case run.kind == projectstore.Rehearsal:
		news.Detail = humanize.Comma(run.Loaded) + " would load"
	case run.Status == engine.Incomplete:
		news.Detail = humanize.Comma(run.Loaded) + " loaded  ·  " + humanize.Comma(run.Unattempted) + " never attempted"
	default:
		news.Detail = humanize.Comma(run.Loaded) + " loaded"
	}
	if run.PausedAt == nil {
		news.Text = dialogs.Outcome(run.kind, run.Status)
	}
	if run.Rejected > 0 {
		news.Alarm = humanize.Comma(run.Rejected) + cmp.Or(rejectedIn[run.kind], " rejected")
	}
	return news
}

func (d *designer) showFigures() {
	var figures []inspector.Figure
	if node := d.selectedNode(); node != nil && d.shown != nil {
		if report, ran := d.shown.Nodes[node.ID]; ran && report.Status != engine.Pending && report.Status != engine.Skipped {
			figures = figuresOf(report, d.specOf(node), d.shown.kind == projectstore.Rehearsal)
		}
	}
	d.inspector.SetFigures(figures)
}

func figuresOf(node engine.NodeReport, spec *components.Spec, rehearsed bool) []inspector.Figure {
	in := inspector.Figure{Label: "Rows in", Count: node.In, Color: draw.Ink}
	out := inspector.Figure{Label: "Passed", Count: node.Out, Color: draw.Green}
	rejected := inspector.Figure{Label: "Rejected", Count: node.Rejected, Color: draw.Muted}
	if node.Rejected > 0 {
		rejected.Color = draw.Red
	}
	switch spec.Role {
	case components.Action:
		return nil
	case components.Source:
		in.Label, in.Count = "Read", node.Read
	case components.Target:
		if len(spec.Inputs) == 0 {
			in.Label, in.Count = "Read", node.Read
		}
		out.Label, out.Count = "Loaded", node.Loaded
		if rehearsed {
			out.Label = "Would load"
		} else if node.Status == engine.Running {
			out.Label, out.Count = "Written", node.Written
		}
	case components.Transformer:
	}
	return []inspector.Figure{in, out, rejected}
}

func (d *designer) showVariables() {
	switch registry := d.toolbox.Components; {
	case d.shown != nil:
		d.panels.Variables.ShowRun(panels.VariablesOf(d.shown.script, registry), d.shown.Report)
	case d.design.Lookup != nil:
		d.panels.Variables.ShowInitial(panels.VariablesOf(d.document.Script(), registry), d.design.Lookup)
	default:
		d.panels.Variables.Advise("The variables appear once the script has been checked.")
	}
}

func (d *designer) showErrors() {
	switch run, tab := d.shown, d.panels.Errors; {
	case run == nil:
		tab.Advise("Run the script. Each row that it rejects is listed here, with its source line and the reason.")
	case !run.recorded:
		tab.Advise("The error data is listed when the run has ended.")
	case run.rejects == 0 && run.Rejected > 0:
		tab.Advise("The rejected rows were only counted. To keep them, set “When a row fails” to route.")
	case run.rejects == 0:
		tab.Advise("This run rejected no rows.")
	default:
		tab.Show(panels.RejectSource{Workspace: d.project.Workspace, Run: run.rejectsOf, Fixable: run.fixable(), Title: d.title, Explainable: d.explainable})
	}
}
