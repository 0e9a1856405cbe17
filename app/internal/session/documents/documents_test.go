package documents

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/uitest/modeltest"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

const (
	caller = `"name": "Caller", "nodes": [{"id": "call", "type": "script.run",
		"properties": {"script": "Child", "variables": [{"name": "day", "value": "1"}]}}]`
	child = `"name": "Child", "variables": [{"name": "day"}]`
)

type fixture struct {
	*modeltest.Fixture
	docs    *Model
	changes []Change
}

func open(t *testing.T, scripts ...string) *fixture {
	f := &fixture{Fixture: modeltest.New(t, scripts...)}
	f.docs = &Model{OnChange: func(change Change) { f.changes = append(f.changes, change) }}
	f.docs.SetProject(f.Project)
	require.Equal(t, []Change{ProjectOpened}, f.changes)
	f.changes = nil
	return f
}

func (f *fixture) tabNames() (names []string) {
	for _, tab := range f.docs.Tabs() {
		names = append(names, tab.Name())
	}
	return names
}

func setComment(text string) edit.Command {
	return edit.ChangeScript("comment", func(s *script.Script) { s.Comment = text })
}

func TestEachKindOfEditReportsItsOwnChange(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	f.docs.Undo()
	f.docs.Do(setComment(""))
	require.Empty(t, f.changes, "nothing has changed")

	f.docs.Do(setComment("new"))
	f.docs.Undo()
	require.Empty(t, f.docs.Script().Comment)
	f.docs.Redo()
	require.Equal(t, "new", f.docs.Script().Comment)
	f.docs.Move(map[string]edit.Position{"read": {400, 400}})
	require.Equal(t, []Change{Edited, Replaced, Replaced, Updated}, f.changes)
}

func TestCallersFollowARenameAndItsUndo(t *testing.T) {
	f := open(t, caller, child)
	passed := func() string {
		return string(f.Project.Document("Caller").Script().Node("call").Properties["variables"])
	}
	f.docs.Open(f.Project.Document("Child"))

	f.docs.Rename(edit.RenameVariable(f.Project.Components, "day", "night"))
	require.Contains(t, passed(), `"night"`)
	f.docs.Undo()
	require.Contains(t, passed(), `"day"`)
}

func TestTabsWrapAroundAndClose(t *testing.T) {
	f := open(t, `"name": "A"`, `"name": "B"`, `"name": "C"`)
	f.docs.Open(f.Project.Document("C"))
	f.docs.Open(f.Project.Document("B"))
	require.Equal(t, []string{"A", "C", "B"}, f.tabNames())
	require.Equal(t, "A", f.docs.TabAt(1).Name())
	require.Equal(t, "C", f.docs.TabAfterClosing().Name(), "the last tab gives way to the one before it")

	f.docs.CloseTab(f.docs.Current)
	f.docs.CloseTab(f.Project.Document("A"))
	require.Equal(t, []string{"C", "B"}, f.tabNames(), "the current tab stays")
	require.Len(t, f.Project.Documents, 3)

	f.Project.Delete(f.Project.Document("C"), func(error) { f.docs.Notify(Updated) })
	f.Until("the deleted script to lose its tab", func() bool { return len(f.docs.Tabs()) == 1 })
}

func TestTypedCodeBecomesTheScriptOnlyIfItParses(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	parses := 0
	code := NewCode(f.docs)
	code.OnChange = func() { parses++ }
	text := code.Format()
	require.Positive(t, code.LineOf(runreport.Problem{Node: "load", Property: "table"}))

	code.Type("{\n\"name\": ]")
	require.True(t, code.Flush())
	require.Equal(t, 2, code.Error.Line)
	require.True(t, code.Unapplied())
	require.Empty(t, f.changes)

	code.Type(strings.NewReplacer(`"orders"`, `"sales"`, `"Load"`, `"Other"`).Replace(text))
	f.Until("the text to be parsed", func() bool { return parses == 2 })
	require.False(t, code.Unapplied())
	require.JSONEq(t, `"sales"`, string(f.docs.Script().Node("load").Properties["table"]))
	require.Equal(t, "Load", f.docs.Current.Name())
	require.Contains(t, code.Warnings[0].Text, "keeps its name")
}

func TestAutosaveKeepsADraftOnlyWhileSomethingIsUnsaved(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	dir := t.TempDir()
	autosave := NewAutosave(f.docs, prefs.Open(dir))
	draftsAfterWrite := func() []string {
		written := false
		autosave.Write(func() { written = true })
		f.Until("the draft", func() bool { return written })
		drafts, err := filepath.Glob(filepath.Join(dir, "drafts", "*.json"))
		require.NoError(t, err)
		return drafts
	}

	f.docs.Do(setComment("new"))
	require.Len(t, draftsAfterWrite(), 1)
	f.docs.Undo()
	require.Empty(t, draftsAfterWrite())
}

func TestAutosaveReportsRepeatedFailuresOnce(t *testing.T) {
	f := open(t, modeltest.LoadOrders)
	store := prefs.Open(f.Project.Absolute("orders.csv")) // a file, where it needs a folder
	failures := 0
	autosave := NewAutosave(f.docs, store)
	autosave.OnError = func(error) { failures++ }

	f.docs.Do(setComment("new"))
	for range 2 {
		autosave.Write(func() { t.Error("the draft cannot have been written") })
	}

	ended := false
	store.Save(func(error) { ended = true })
	f.Until("the writes", func() bool { return ended })
	require.Equal(t, 1, failures)
}
