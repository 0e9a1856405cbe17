//go:build unix

package designer

import (
	"os"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"

	"stevedore/app/internal/session/prefs"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

const (
	commandQuestion = "Run this command?"
	touchNode       = `{"id": "run", "type": "command", "name": "Mark it", "properties": {"program": "touch", "arguments": ["${file}"]}}`
	touchVariable   = `"variables": [{"name": "file", "default": "made"}]`
	touchScript     = `"name": "Touch", ` + touchVariable + `, "nodes": [` + touchNode + `]`
)

// saveFromOutside changes the project as another program would.
func (f *fixture) saveFromOutside(members string) {
	s, err := script.Parse([]byte(`{"format": 1, ` + members + `}`))
	require.NoError(f.t, err)
	_, err = f.store("loads.stv").Scripts.Save(s.Name, s.JSON())
	require.NoError(f.t, err)
}

// runFromOutside records a run of a script as the command line would, which asks nothing.
func (f *fixture) runFromOutside(name string) {
	w := &workspace.Workspace{Toolbox: f.toolbox, Project: f.store("loads.stv")}
	s, err := w.Scripts().Get(name)
	require.NoError(f.t, err)
	job, err := jobs.Of(w).New(s, workspace.Setup{}, engine.RunOptions{})
	require.NoError(f.t, err)
	_, err = job.Execute(f.t.Context())
	require.NoError(f.t, err)
}

// expectMade waits for a run to succeed that has made a file, and removes that.
func (f *fixture) expectMade(name string) {
	f.t.Helper()
	f.Until("the file "+name, func() bool { return os.Remove(f.path(name)) == nil })
	f.Expect("Succeeded")
}

func TestAnothersCommandIsAskedAboutOnceAndAgainWhenItChanges(t *testing.T) {
	f := open(t, touchScript)
	f.Click("Rehearse", "Close", "Run")
	f.Expect("Mark it (run) in Touch touch ${file} ${file} has the default made")
	f.Key(fyne.KeyReturn)
	f.Click("Don't run")
	runs, err := f.project.Project.Runs.List("", -1)
	require.NoError(t, err)
	require.Len(t, runs, 1, "only the rehearsal")
	require.NoFileExists(t, f.path("made"))

	f.Click("Run", "Allow it")
	f.expectMade("made")
	f.requireNotStored(f.prefs.ApprovedCommands[f.project.Project.Path()][0])

	f.reopen()
	f.Click("Run")
	f.expectMade("made")

	f.saveFromOutside(strings.Replace(touchScript, "made", "other", 1))
	f.reopen()
	f.Click("Run")
	f.Expect("${file} has the default other")
}

func TestATypedCommandNeedsNoQuestionThenOrLater(t *testing.T) {
	f := open(t, `"name": "Mine", "nodes": [{"id": "run", "type": "command", "name": "Mark it"}]`)
	f.Click("Mark it")
	f.Fill("Program", "touch")
	f.ClickAt(fyne.NewPos(f.Find("Add").X, f.Find("Arguments").Y))
	f.Type("my file, ${run_id}")
	f.requireProperty("run", "arguments", `["my file, ${run_id}"]`)
	f.Click("Run")
	f.expectMade("my file, 1")

	f.Click("File", "Save")
	f.Until("the save", func() bool { return !f.project.Unsaved() })
	f.reopen()
	f.Click("Run")
	f.expectMade("my file, 2")

	f.prefs = &prefs.Store{} // another user's
	f.reopen()
	f.Click("Run")
	f.Expect(commandQuestion)
}

func TestEditingOneFieldApprovesNoOther(t *testing.T) {
	f := open(t, touchScript)
	f.Click("Mark it")
	f.Fill("Working folder", ".")
	f.Click("Run")
	f.Expect(commandQuestion)
}

func TestAPastedCommandIsAskedAbout(t *testing.T) {
	f := open(t, `"name": "Mine", "nodes": [{"id": "say", "type": "log", "name": "Say it"}]`)
	f.Click("Say it")
	const copied = `{"format": 1, "nodes": [{"id": "run", "type": "command", "properties": {"program": "true"}}]}`
	fyne.CurrentApp().Clipboard().SetContent(copied)
	f.Click("Edit", "Paste")
	f.Expect("Run command")
	f.Click("Run")
	f.Expect(commandQuestion)
}

func TestAnEnvironmentOrACallerThatChangesAnApprovedCommandIsAskedAbout(t *testing.T) {
	f := newFixture(t, touchScript, `"name": "Wrapper", "nodes": [{"id": "call", "type": "script.run", "properties": {
		"script": "Touch", "inject": [{"node": "run", "property": "program", "value": "'mkdir'"}]}}]`)
	live := projectstore.Environment{Name: "live", Variables: map[string]string{"file": "elsewhere"}}
	require.NoError(t, f.store("loads.stv").Environments.Save(live))
	f.show()
	f.Click("Run", "Allow it")
	f.expectMade("made")

	f.project.Environment = "live"
	f.Click("Run")
	f.Expect("${file} is given the value elsewhere")
	f.Click("Don't run")

	f.project.Environment = ""
	f.Click("Wrapper", "Run")
	f.Expect("mkdir")
	f.Click("Allow it")
	f.expectMade("made")
}

func TestACommandThatOnlyTheRunFindsIsAskedAboutThen(t *testing.T) {
	f := open(t, `"name": "Dispatch", "variables": [{"name": "which", "default": "Touch"}],
		"nodes": [{"id": "call", "type": "script.run", "properties": {"script": "${which}"}}]`, touchScript)
	f.Click("Run", "Don't run")
	f.Expect("the command was not approved, so it was not run")
	require.NoFileExists(t, f.path("made"))

	f.Click("Run", "Allow it")
	f.expectMade("made")
}

func TestResumeAsksAboutTheCommandAsItWasRecorded(t *testing.T) {
	const failing = `"name": "Touch", ` + touchVariable + `, "nodes": [` + touchNode + `,
		{"id": "first", "type": "sql", "properties": {"connection": "dw", "sql": "delete from later"}}],
		"links": [{"from": "first.success", "to": "run"}]`
	f := newFixture(t, failing)
	f.runFromOutside("Touch")
	f.saveFromOutside(strings.Replace(failing, "made", "harmless", 1))
	f.query("create table later (n)")
	f.show()

	f.Click("Resume…", "Resume")
	f.Expect("${file} has the default made")
	f.Click("Allow it")
	f.expectMade("made")
}

func TestATaskStaysOpenIfItsCommandIsNotApproved(t *testing.T) {
	asking := strings.Replace(loadOrders, `"max_errors": 5}}`, `"over_limit": "ask"}}, `+touchNode, 1)
	asking = strings.Replace(asking, `"links": [`, touchVariable+`, "links": [{"from": "load.success", "to": "run"}, `, 1)
	f := newFixture(t, asking)
	f.runFromOutside("Load")
	f.show()

	f.Click("Tasks", "Ignore and Proceed", "Don't run")
	require.NoFileExists(t, f.path("made"))
	f.Click("Tasks", "Ignore and Proceed", "Allow it")
	f.expectMade("made")
}

func TestNotifysFormKeepsWhatWasWrittenAsOneText(t *testing.T) {
	f := open(t, `"name": "Tell", "nodes": [{"id": "tell", "type": "notify", "name": "Tell Ann",
		"properties": {"to": "ann@example.com, bob@example.com", "attach": "receipt"}}]`)
	f.Click("Tell Ann")
	f.Expect("bob@example.com")
	f.Click("The rejects, as CSV")
	f.requireProperty("tell", "attach", `["rejects", "receipt"]`)

	f.Fill("Message", "first")
	f.Key(fyne.KeyReturn)
	f.Type("second")
	f.requireProperty("tell", "message", `"first\nsecond"`)
}

func TestAScheduledCommandWaitsForApprovalWithTheSchedulesValues(t *testing.T) {
	f := openScheduled(t, touchScript, "Touch", map[string]string{"file": "first"})
	f.Click(serveSwitch)
	f.Expect("first")
	f.Click("Don't run")
	f.untilServers(0)
	f.Click(serveSwitch, "Allow it")
	f.expectMade("first")

	changed, err := f.schedules().Get("yearly")
	require.NoError(t, err)
	changed.Variables["file"] = "second"
	require.NoError(t, f.schedules().Save(changed))
	f.Click("Backfill…")
	f.Fill("From", "2021-01-01")
	f.Fill("Until", "2021-01-01")
	f.Expect("1 run, for the slot of 2021-01-01")
	f.Click("Queue them", "Don't run")
	f.Expect("its commands were not approved")
	require.NoFileExists(t, f.path("second"))

	f.Click(serveSwitch)
	f.untilServers(0)
}
