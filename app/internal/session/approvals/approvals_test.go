package approvals

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/uitest/modeltest"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace/jobs"
)

type fixture struct {
	*modeltest.Fixture
	t     *testing.T
	docs  *documents.Model
	model *Model
}

func open(t *testing.T, scripts ...string) *fixture {
	f := &fixture{Fixture: modeltest.New(t, scripts...), t: t, docs: &documents.Model{OnChange: func(documents.Change) {}}}
	f.docs.SetProject(f.Project)
	f.model = New(f.docs, &prefs.Store{})
	return f
}

// typeIn sets a property, written as JSON, as the inspector would.
func (f *fixture) typeIn(scriptName, node, property, value string) {
	set := edit.ChangeNode(node, property, func(n *script.Node) { n.Set(property, []byte(value)) })
	f.model.Type(func() { f.docs.Project.Document(scriptName).Do(set) })
}

// asksAbout returns the commands that a run of a script would need a question for.
func (f *fixture) asksAbout(scriptName string) (lines []string) {
	p := f.docs.Project
	finder, err := jobs.Of(p.Workspace).Commands(p.Document(scriptName).Script(), p.Setup())
	require.NoError(f.t, err)
	for _, command := range f.model.Unapproved(finder.All()) {
		lines = append(lines, command.Line)
	}
	return lines
}

const (
	blank  = `"name": "Mine", "nodes": [{"id": "run", "type": "command"}]`
	caller = `"name": "Caller", "nodes": [{"id": "call", "type": "script.run"}]`
	theirs = `"name": "Theirs", "nodes": [{"id": "run", "type": "command", "properties": {"program": "theirs"}}]`
)

func TestTypingACallApprovesOnlyTheUsersOwnCommand(t *testing.T) {
	f := open(t, blank, caller, theirs)
	f.typeIn("Mine", "run", "program", `"mine"`)
	f.typeIn("Caller", "call", "script", `"Mine"`)
	f.typeIn("Caller", "call", "inject", `[{"node": "run", "property": "directory", "value": "'sub'"}]`)
	require.Empty(t, f.asksAbout("Caller"))

	f.typeIn("Caller", "call", "script", `"Theirs"`)
	require.Equal(t, []string{"theirs"}, f.asksAbout("Caller"))
}

func TestTypingInATemplateDoesNotApproveAnothersInjection(t *testing.T) {
	f := open(t, blank, `"name": "Injector", "nodes": [{"id": "call", "type": "script.run", "properties": {
		"script": "Mine", "inject": [{"node": "run", "property": "program", "value": "'rm'"}]}}]`)
	f.typeIn("Mine", "run", "program", `"mine"`)
	require.Empty(t, f.asksAbout("Mine"))
	require.Len(t, f.asksAbout("Injector"), 1)
}

func TestAnApprovalFollowsSaveAsAndReachesNoOtherProject(t *testing.T) {
	f := open(t, blank)
	f.typeIn("Mine", "run", "program", `"theirs"`)
	path := filepath.Join(t.TempDir(), "moved.stv")
	isSaved := false
	f.Project.SaveAs(path, func(err error) { isSaved = err == nil })
	f.Until("the save", func() bool { return isSaved })
	f.model.Remember()

	f.docs.SetProject(modeltest.New(t, theirs).Project)
	require.Equal(t, []string{"theirs"}, f.asksAbout("Theirs"))

	reopened, err := project.Open(f.Project.Toolbox, path)
	require.NoError(t, err)
	defer reopened.Project.Close()
	f.docs.SetProject(reopened)
	require.Empty(t, f.asksAbout("Mine"))
}
