package designer

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/runs"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/dialogs"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/projectstore"
)

// resultsController shows how the shown run stands: the banner with its follow-up button, the Log, and the Tasks.
type resultsController struct {
	*shared
	canvas  *canvasController
	runner  *runController
	answers *answerController
	inbox   *runs.Inbox

	banner *frame.Banner
	// followUpLayer lies over the canvas, and holds followUps beside the banner.
	followUpLayer, followUps *fyne.Container
}

func newResultsController(s *shared, canvas *canvasController, runner *runController, answers *answerController) *resultsController {
	c := &resultsController{
		shared: s, canvas: canvas, runner: runner, answers: answers, inbox: runs.NewInbox(s.runs), banner: frame.NewBanner(),
	}
	c.followUps = kit.Row(6)
	c.followUpLayer = kit.Column(0, kit.Pad(16, 14, kit.Row(0, kit.Gap(), c.followUps)))
	c.inbox.OnChange = func() { s.panels.ShowTasks(c.inbox.Store, c.inbox.Tasks, c.titleIn) }
	s.panels.Tasks.OnAnswer = runner.answerTask
	s.panels.OnChooseRun = c.chooseRun
	return c
}

func (c *resultsController) show() {
	c.showFollowUp()
	c.showAnswers()
	if !c.runs.Active() {
		c.inbox.Poll()
	}

	run := c.runs.Shown
	if run == nil {
		c.banner.Set(frame.BannerState{})
		c.panels.SetRun(nil, 0)
		c.panels.Log.ShowEmpty("Run the script to see its log.")
		return
	}

	c.banner.Set(c.bannerOf(run))
	c.panels.SetRun(run.Run, run.Rejected)
	c.panels.Log.Show(run.Log, c.title)
}

// showFollowUp offers what can be done next about the shown run.
func (c *resultsController) showFollowUp() {
	var buttons []fyne.CanvasObject
	switch {
	case !c.runs.HasReceipt():
	case c.runs.Shown.Status == runreport.Waiting:
		buttons = append(buttons, kit.NewButton("Decide", "right", kit.Secondary, c.openTasks))
	case c.runs.CanResume():
		buttons = append(buttons, kit.NewButton("Resume…", "play", kit.Primary, c.runner.resume))
	case c.runs.Shown.IsRehearsal():
		buttons = append(buttons, kit.NewButton("Result…", "eye", kit.Secondary, c.showReceipt))
	}

	if len(buttons) > 0 || len(c.followUps.Objects) > 0 {
		c.followUps.Objects = buttons
		c.followUpLayer.Refresh()
	}
}

// showAnswers offers the answers to the error that stopped the shown run, while the script is still as it ran.
func (c *resultsController) showAnswers() {
	run := c.runs.Shown
	hasAnswers := run != nil && run.Error != nil && len(run.Error.Answers) > 0
	if !hasAnswers || run.DiffersFrom(c.docs.Script()) {
		c.panels.Log.Question.Clear()
		return
	}

	confirm := func() { c.toast.Info("That is set. Run the script again.") }
	c.panels.Log.Question.Ask(run.Error.Message, answerButtons(run.Error.Answers, func(answer errcode.Answer) {
		if answer.Source != "" {
			c.answers.applyToSource(answer, confirm)
			return
		}
		c.answers.applyToNode(run.Error.Node, answer)
		confirm()
	}))
}

var rejectedWords = map[string]string{projectstore.Rehearsal: " would be rejected", projectstore.Replay: " rejected again"}

func (c *resultsController) bannerOf(run *runs.Run) (state frame.BannerState) {
	if run.Rejected > 0 {
		state.Alert = humanize.Comma(run.Rejected) + cmp.Or(rejectedWords[run.Kind], " rejected")
	}

	if run.PausedAt != nil {
		withBreakpoint := slices.IndexFunc(run.PausedAt, func(id string) bool { return c.docs.Current.Breakpoints[id] })
		state.Indicator = frame.Indicator{Icon: "pause", Color: draw.Amber, Text: "Paused"}
		state.Detail = "before " + c.title(run.PausedAt[max(withBreakpoint, 0)])
		return state
	}

	look := diagram.StyleOf(run.Status)
	state.Indicator = frame.Indicator{Icon: look.Icon, Color: look.Color, Text: dialogs.Outcome(run.Kind, run.Status)}
	switch {
	case c.runs.Active():
		state.Detail = humanize.Comma(run.Read) + " read  ·  " + speedOf(run)
		state.Progress = run.Progress
	case run.Error != nil:
		const otherWidth, minDetailWidth = 420, 120 // the banner's other words, and the button beside it
		width := max(c.canvas.board.Size().Width-otherWidth, minDetailWidth)
		state.Detail = draw.Small.Fit(kit.OneLine(run.Error.Message), width)
	default:
		state.Detail = outcomeDetail(run)
	}

	return state
}

// outcomeDetail describes a run that has no error, and is not this window's active one.
func outcomeDetail(run *runs.Run) string {
	switch {
	case run.Status == runreport.Interrupted:
		return "its program ended before it did"
	case run.Status == runreport.Running:
		return "in another program"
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

// openOutcome opens whatever explains how the shown run ended.
func (c *resultsController) openOutcome() {
	run := c.runs.Shown
	logExplains := run.Error != nil && run.Error.Type != errcode.TooManyErrors.Name
	switch {
	case run.Status == runreport.Waiting:
		c.openTasks()
	case logExplains || run.Status == runreport.Interrupted:
		c.panels.Open(&c.panels.Log.Tab)
	case run.RejectCount > 0:
		c.panels.Open(&c.panels.Errors.Tab)
	case c.panels.Current() == &c.panels.Tasks.Tab:
		c.panels.Open(&c.panels.Log.Tab)
	}

	if run.IsRehearsal() {
		c.showReceipt()
	}
}

func (c *resultsController) showReceipt() { c.dialogs().Runs().Receipt(c.runs.Shown.ID()) }

func (c *resultsController) openTasks() {
	c.panels.Open(&c.panels.Tasks.Tab)
	if run := c.runs.Shown; run != nil && run.Run != nil {
		c.panels.Tasks.Pick(run.ID())
	}
}

// chooseRun opens the list of past runs.
func (c *resultsController) chooseRun() {
	if !c.requireIdle() {
		return
	}

	opened := func() {
		c.openOutcome()
		if c.runs.Shown.DiffersFrom(c.docs.Script()) {
			c.toast.Warn("The script has changed since this run. Its receipt shows it as it ran.")
		}
	}
	c.dialogs().Runs().List(dialogs.RunActions{
		Show:   func(id int64) { c.runner.open(id, opened) },
		Resume: func(id int64) { c.runner.open(id, c.runner.resume) },
		Pruned: func() {
			c.runs.Show(nil)
			c.runs.ShowLatest()
		},
	})
}

// titleIn names a node of any script.
func (c *resultsController) titleIn(scriptName, id string) string {
	if document := c.docs.Project.Document(scriptName); document != nil {
		return diagram.TitleIn(document.Script(), c.toolbox.Components, id)
	}
	return id
}
