package designer

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/session/runs"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

// bannerController says above the canvas how the shown run stands, and offers what can be done about it.
type bannerController struct {
	*shared
	results   *resultsController
	inspector *inspectorController
	view      *frame.Banner
}

func newBannerController(s *shared, results *resultsController, inspector *inspectorController) *bannerController {
	return &bannerController{shared: s, results: results, inspector: inspector, view: frame.NewBanner()}
}

func (c *bannerController) show() {
	run := c.runs.Shown
	if run == nil {
		c.view.Set(frame.BannerState{Indicator: frame.Indicator{Icon: "clock", Color: draw.Faint, Text: "Not run yet"}})
		return
	}

	outcome := diagram.OutcomeOf(run.Kind, run.Report)
	state := frame.BannerState{
		Indicator: frame.Indicator{Icon: outcome.Icon, Color: outcome.Color, Text: outcome.Word},
		Counts:    c.counts(run), Actions: c.followUps(run),
	}
	switch {
	case run.PausedAt != nil:
		withBreakpoint := slices.IndexFunc(run.PausedAt, func(id string) bool { return c.docs.Current.Breakpoints[id] })
		state.Indicator = frame.Indicator{Icon: "pause", Color: draw.Amber, Text: "Paused"}
		state.Detail = "before " + c.title(run.PausedAt[max(withBreakpoint, 0)])
	case c.runs.Active():
		state.Detail = humanize.Comma(run.Read) + " read  ·  " + speedOf(run)
		state.Progress = run.Progress
	case run.Error != nil:
		c.explainFailure(&state, run)
	default:
		state.Detail = outcomeDetail(run)
		state.Cause = c.names().Message(receipt.Shortfall(run.Report))
	}
	c.view.Set(state)
}

var rejectedWords = map[string]string{projectstore.Rehearsal: " would be rejected", projectstore.Replay: " rejected again"}

func (c *bannerController) counts(run *runs.Run) (counts []frame.Count) {
	add := func(text string, color draw.Color, tab *kit.Tab) {
		counts = append(counts, frame.Count{Text: text, Color: color, Open: func() { c.panels.Open(tab) }})
	}

	if run.Rejected > 0 {
		add(humanize.Comma(run.Rejected)+cmp.Or(rejectedWords[run.Kind], " rejected"), draw.Red, &c.panels.Errors.Tab)
	}
	// A replay of some rows may go well, and yet leave the table without the others.
	last := c.lastResults.ByScript[run.Script.Name]
	replaysLast := run.Kind == projectstore.Replay && run.Recorded && last.ID == run.RejectsRun
	if replaysLast && last.OpenRejects > run.Rejected {
		add(humanize.Comma(last.OpenRejects)+" still open", draw.Amber, &c.panels.Errors.Tab)
	}
	if warnings := len(run.Warnings()); warnings > 0 {
		add(kit.Count(warnings, "warning"), draw.Amber, &c.panels.Log.Tab)
	}
	return counts
}

// followUps are what can be done next about a run.
func (c *bannerController) followUps(run *runs.Run) []kit.Reply {
	switch {
	case !c.runs.HasReceipt():
	case run.Status == runreport.Waiting:
		return []kit.Reply{{Label: "Decide", Choose: c.results.openTasks}}
	case c.runs.CanResume():
		return []kit.Reply{{Label: "Resume…", Choose: c.results.runner.resume}}
	case run.IsRehearsal():
		return []kit.Reply{{Label: "Result…", Choose: c.results.showReceipt}}
	}
	return nil
}

func (c *bannerController) explainFailure(state *frame.BannerState, run *runs.Run) {
	if run.Loaded > 0 && !run.IsRehearsal() {
		state.Detail = humanize.Comma(run.Loaded) + " loaded"
	}
	state.Cause = kit.Sentence(c.names().Message(run.Error.Message))

	if field := c.names().FieldToMend(*run.Error); field.Node != "" && run.Status != runreport.Waiting {
		const widest = 200
		goTo := kit.Reply{Label: "Go to “" + draw.Label.Fit(field.Label, widest) + "”", Choose: func() { c.goTo(field) }}
		state.Actions = append([]kit.Reply{goTo}, state.Actions...)
	}
	if len(run.Error.Answers) > 0 && !run.DiffersFrom(c.docs.Script()) { // they may no longer fit
		state.Answers = answerButtons(run.Error.Answers, func(answer errcode.Answer) { c.applyAnswer(run.Error.Node, answer) })
	}
}

func (c *bannerController) goTo(field labels.Field) {
	if called := c.docs.Project.Document(field.Script); called != nil {
		c.results.runner.scripts.openTab(called)
	}
	c.inspector.goTo(runreport.Problem{Node: field.Node, Property: field.Property, Item: field.Item})
}

func (c *bannerController) applyAnswer(node string, answer errcode.Answer) {
	confirm := func() { c.toast.Info("That is set. Run the script again.") }
	if answer.Source != "" {
		c.inspector.answers.applyToSource(answer, confirm)
		return
	}

	c.inspector.answers.applyToNode(node, answer)
	confirm()
}

// outcomeDetail describes a run that has no error, and is not this window's active one.
func outcomeDetail(run *runs.Run) string {
	switch {
	case run.Status == runreport.Interrupted:
		return "its program ended before it did"
	case run.Status == runreport.Running:
		return "in another program  ·  " + humanize.Comma(run.Read) + " read so far"
	case run.IsRehearsal() && run.Status == runreport.Incomplete:
		return "a load would stop early"
	case run.IsRehearsal():
		return humanize.Comma(run.Loaded) + " would load"
	case run.Status == runreport.Incomplete:
		return humanize.Comma(run.Loaded) + " loaded  ·  " + humanize.Comma(run.Unattempted) + " never attempted"
	}
	return humanize.Comma(run.Loaded) + " loaded"
}

func speedOf(run *runs.Run) string {
	if run.Seconds <= 0 {
		return "0 rows/s"
	}
	return humanize.Comma(int64(float64(run.Read)/run.Seconds)) + " rows/s"
}
