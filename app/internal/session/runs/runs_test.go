package runs

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/session/approvals"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/uitest/modeltest"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace/commands"
	"stevedore/internal/workspace/errordata"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

const (
	twoStages = `"name": "Nightly", "variables": [{"name": "n", "type": "integer", "required": true}], "nodes": [
		{"id": "first", "type": "sql", "properties": {"connection": "dw", "sql": "create table if not exists visits (n)"}},
		{"id": "second", "type": "sql", "properties": {"connection": "dw", "sql": "insert into totals values (${n})"}}],
		"links": [{"from": "first.success", "to": "second"}]`
	createTotals = `"name": "Setup", "nodes": [
		{"id": "create", "type": "sql", "properties": {"connection": "dw", "sql": "create table totals (n)"}}]`
	stageOrders = `"name": "Stage", "sources": [{"name": "shop", "schemas": [{"name": "orders", "files": "orders.csv",
		"fields": [{"name": "id", "type": "integer"}, {"name": "qty", "type": "integer"}, {"name": "note", "type": "text"}]}]}],
		"nodes": [{"id": "stage", "type": "staging", "properties": {"source": "shop", "connection": "dw",
		"schemas": [{"schema": "orders", "bulk": true, "over_limit": "ask"}]}}]`
)

// fixture is also the Prompter, which gives every variable the value 7.
type fixture struct {
	*modeltest.Fixture
	runs     *Model
	launcher *Launcher

	changes   []Change // all but Updated
	errors    []string
	refusals  []Refusal
	suggested []string
	asked     []jobs.ReplayCheck
}

func open(t *testing.T, scripts ...string) *fixture {
	f := &fixture{Fixture: modeltest.New(t, scripts...)}
	docs := &documents.Model{OnChange: func(documents.Change) {}}
	docs.SetProject(f.Project)

	f.runs = New(docs)
	f.runs.OnError = func(title string, _ error) { f.errors = append(f.errors, title) }
	f.runs.OnChange = func(change Change) {
		if change != Updated {
			f.changes = append(f.changes, change)
		}
	}
	f.launcher = NewLauncher(f.runs, approvals.New(docs, &prefs.Store{}), f)
	return f
}

func (f *fixture) AskVariables(variables []script.Variable, suggested map[string]string, given func(map[string]string)) {
	name := variables[0].Name
	f.suggested = append(f.suggested, suggested[name])
	given(map[string]string{name: "7"})
}

func (f *fixture) AskVerdict(error, func(commit.Verdict)) {}

func (f *fixture) AskCommands([]commands.Command, func(), func()) func() { return func() {} }

func (f *fixture) AskReplay(check jobs.ReplayCheck, _ func()) {
	f.asked = append(f.asked, check)
}

func (f *fixture) AwaitReplayCheck(func()) func() { return func() {} }

func (f *fixture) Refused(why Refusal) { f.refusals = append(f.refusals, why) }

// complete launches a run, and waits until it is shown as recorded.
func (f *fixture) complete(launch func()) *Run {
	f.changes = nil
	launch()
	f.Until("the run to be recorded", func() bool { return slices.Contains(f.changes, Recorded) })
	return f.runs.Shown
}

func (f *fixture) run() { f.launcher.Run(false) }

func TestARunIsShownAndItsRejectsAreReplayed(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	first := f.complete(f.run)
	require.Equal(t, []Change{Started, Finished, Recorded}, f.changes)
	require.EqualValues(t, 2, first.Loaded)
	require.Equal(t, 1, first.RejectCount)
	f.Until("the check", f.runs.CanReplay)

	rows := projectstore.RejectQuery{Run: first.ID()}
	_, err := errordata.Of(f.Project.Workspace).Fix(rows, errordata.Fix{Text: "6"})
	require.NoError(t, err)
	replay := f.complete(func() { f.launcher.Replay(rows) })
	require.EqualValues(t, 1, replay.Loaded)
	require.Equal(t, first.ID(), replay.RejectsRun)

	f.launcher.Replay(rows)
	f.Until("the refusal", func() bool { return len(f.refusals) > 0 })
	require.Equal(t, []Refusal{NothingToReplay}, f.refusals)
	require.Same(t, replay, f.runs.Shown, "the run before is shown again")
}

func TestARehearsalCannotBeReplayed(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	run := f.complete(f.launcher.Rehearse)
	require.Equal(t, 1, run.RejectCount)
	require.False(t, f.runs.CanReplay())
}

func TestAScriptWithProblemsIsRefused(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	f.runs.documents.Do(edit.SetProperty("load", "table", nil))
	f.run()
	f.Until("the refusal", func() bool { return len(f.refusals) > 0 })
	require.Equal(t, []Refusal{HasProblems}, f.refusals)
	require.Nil(t, f.runs.Shown)
}

func TestAPausedRunKeepsOthersOutAndCanBeCancelled(t *testing.T) {
	f := open(t, twoStages)
	f.runs.SetBreakpoint("second", true)
	f.run()
	f.Until("the breakpoint", f.runs.IsPaused)
	require.Equal(t, []string{"second"}, f.runs.Shown.PausedAt)

	f.run()
	f.Until("the refusal", func() bool { return len(f.refusals) > 0 })
	require.Equal(t, []Refusal{AlreadyRunning}, f.refusals)

	ended := false
	f.runs.CancelThen(func() { ended = true })
	f.Until("the end", func() bool { return ended })
	require.Equal(t, runreport.Cancelled, f.runs.Shown.Status)
	require.Equal(t, []Change{Started, Paused}, f.changes)
}

func TestAFailedRunIsResumedAndItsAnswersAreRemembered(t *testing.T) {
	f := open(t, twoStages, createTotals)
	failed := f.complete(f.run)
	require.True(t, f.runs.CanResume())

	f.Run("Setup")
	resumed := f.complete(func() { f.launcher.Resume(failed.ID(), false) })
	require.Equal(t, runreport.Succeeded, resumed.Status)
	require.False(t, f.runs.CanResume())

	f.complete(f.run)
	f.launcher.ForgetAnswers()
	f.complete(f.run)
	require.Equal(t, []string{"", "7", ""}, f.suggested, "resuming asks for nothing")
}

func TestOnlyWhatARunDoesCountsAsADifference(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	docs := f.runs.documents
	run := f.complete(f.run)
	docs.Move(map[string]edit.Position{"read": {400, 400}})
	require.False(t, run.DiffersFrom(docs.Script()))
	docs.Do(edit.SetProperty("load", "table", script.Text("sales")))
	require.True(t, run.DiffersFrom(docs.Script()))
}

func TestAMissingRunIsAnError(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	f.runs.Load(99, f.runs.Show)
	f.Until("the error", func() bool { return len(f.errors) > 0 })
	require.Equal(t, []string{"The run cannot be shown"}, f.errors)
}

func TestTheTaskOfAnotherProgramIsListedAndAnswered(t *testing.T) {
	f := open(t, stageOrders)
	require.Equal(t, runreport.Waiting, f.Run("Stage").Status)
	inbox := NewInbox(f.runs)
	inbox.OnChange = func() {}
	inbox.Poll()
	f.Until("the task", func() bool { return len(inbox.Tasks) == 1 })

	run := f.complete(func() { f.launcher.AnswerTask(inbox.Tasks[0], history.Proceed) })
	require.EqualValues(t, 2, run.Loaded)
	inbox.Poll()
	f.Until("an empty inbox", func() bool { return len(inbox.Tasks) == 0 })
}

func TestReplayIsOffWhileItWouldBeRefused(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	first := f.complete(f.run)
	f.Until("the check", f.runs.CanReplay)

	f.runs.documents.Do(edit.SetProperty("load", "table", nil))
	f.runs.RecheckReplay()
	f.Until("the refusal", func() bool { return !f.runs.CanReplay() })
	require.Contains(t, f.runs.WhyNoReplay(), "the script is invalid")

	f.launcher.Replay(projectstore.RejectQuery{Run: first.ID()})
	f.Until("the question", func() bool { return len(f.asked) > 0 })
	require.Error(t, f.asked[0].Refusal)
	require.Same(t, first, f.runs.Shown, "nothing has started")

	f.runs.documents.Undo()
	f.runs.RecheckReplay()
	f.Until("the check", f.runs.CanReplay)
	require.Empty(t, f.runs.WhyNoReplay())
}
