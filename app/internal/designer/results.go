package designer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"stevedore/app/internal/background"
	"stevedore/app/internal/chrome"
	"stevedore/app/internal/diagram"
	"stevedore/app/internal/inspector"
	"stevedore/app/internal/kit"
	"stevedore/app/internal/live"
	"stevedore/app/internal/panels"
	"stevedore/canvas/sketch"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// shownRun is the run that the canvas and the panels show: the one going on, or one from the project's history.
type shownRun struct {
	live.State
	script      *script.Script // as it ran
	environment string
	recorded    bool // it was read from the project, so its error data can be
	rejects     int  // rows of error data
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

func readRun(store *projectstore.Store, run projectstore.Run) (shown *shownRun, err error) {
	shown = &shownRun{recorded: true, environment: run.Environment}
	if shown.Report, err = workspace.ReportOf(run); err != nil {
		return nil, err
	}
	if shown.script, err = script.Parse(run.Document); err != nil {
		return nil, err
	}
	if shown.rejects, err = store.CountRejects(projectstore.RejectQuery{Run: run.ID}); err != nil {
		return nil, err
	}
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
			run, err := store.Run(id)
			if err != nil {
				return nil, err
			}
			return readRun(store, run)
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

func (d *designer) chooseRun() {
	if d.idle() {
		d.dialogs().PastRuns(d.document.Name(), func(id int64) { d.recall(id, func() {}) })
	}
}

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
	d.showErrors()
	if d.shown == nil {
		d.banner.Set(chrome.News{})
		d.panels.SetRun(nil, 0)
		d.panels.Log.Advise("Run the script to see its log.")
		return
	}
	d.banner.Set(d.news())
	d.panels.SetRun(d.shown.Run, max(d.shown.Rejected, int64(d.shown.rejects)))
	d.panels.Log.Show(d.shown.Log, d.title)
}

func (d *designer) news() chrome.News {
	run, look := d.shown, diagram.Look(d.shown.Status)
	news := chrome.News{Mark: chrome.Mark{Icon: look.Icon, Color: look.Color, Text: look.Word}}
	if run.Rejected > 0 {
		news.Alarm = humanize.Comma(run.Rejected) + " rejected"
	}
	switch {
	case run.PausedAt != nil:
		named := max(slices.IndexFunc(run.PausedAt, func(id string) bool { return d.document.Breakpoints[id] }), 0)
		news.Mark, news.Detail = chrome.Mark{Icon: "pause", Color: sketch.Amber, Text: "Paused"}, "before "+d.title(run.PausedAt[named])
	case d.active != nil:
		news.Detail, news.Progress = humanize.Comma(run.Read)+" read  ·  "+run.speed(), run.Progress
	case run.Error != nil:
		news.Detail = kit.OneLine(run.Error.Message)
	default:
		news.Detail = humanize.Comma(run.Loaded) + " loaded"
	}
	return news
}

func (d *designer) showFigures() {
	var figures []inspector.Figure
	if node := d.selectedNode(); node != nil && d.shown != nil {
		if report, ran := d.shown.Nodes[node.ID]; ran && report.Status != engine.Pending && report.Status != engine.Skipped {
			figures = figuresOf(report, d.specOf(node))
		}
	}
	d.inspector.SetFigures(figures)
}

func figuresOf(node engine.NodeReport, spec *components.Spec) []inspector.Figure {
	in := inspector.Figure{Label: "Rows in", Count: node.In, Color: sketch.Ink}
	out := inspector.Figure{Label: "Passed", Count: node.Out, Color: sketch.Green}
	rejected := inspector.Figure{Label: "Rejected", Count: node.Rejected, Color: sketch.Muted}
	if node.Rejected > 0 {
		rejected.Color = sketch.Red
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
		if out.Label, out.Count = "Loaded", node.Loaded; node.Status == engine.Running {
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
		store, id := d.project.Project, *run.Run
		tab.Show(panels.RejectSource{Count: run.rejects, Title: d.title, Explainable: d.explainable, Fetch: func(_ context.Context, offset, limit int) (page []record.Reject, err error) {
			err = store.EachReject(projectstore.RejectQuery{Run: id}, offset, limit, func(stored projectstore.Reject) error {
				r := stored.Reject
				page = append(page, r)
				return nil
			})
			return page, err
		}})
	}
}

func (d *designer) exportErrors() {
	store, id, count := d.project.Project, *d.shown.Run, d.shown.rejects
	kit.ChooseFile(d.window.Canvas(), kit.FileChoice{
		Title: "Export the error data as .csv, .jsonl or .xlsx", Verb: "Export", New: true, Replaces: true,
		Folder: d.project.Folder(), Name: fmt.Sprintf("rejects-run-%d.csv", id),
		Chosen: func(path string) {
			background.Do(new(background.Job), func(context.Context) error {
				file, err := workspace.NewRejectFile(path)
				if err != nil {
					return err
				}
				defer file.Discard()
				if err := store.EachReject(projectstore.RejectQuery{Run: id}, 0, -1, func(r projectstore.Reject) error { return file.Add(r.Reject) }); err != nil {
					return err
				}
				return file.Close()
			}, func(err error) {
				if !d.failed("The error data was not exported", err) {
					d.toast.Tell("Exported " + kit.Count(count, "row") + " to " + path)
				}
			})
		},
	})
}
