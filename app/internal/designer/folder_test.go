package designer

import (
	"os"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/foldersync"
)

const loadInFolder = "text/scripts/load.json"

func (f *fixture) write(name, contents string) {
	require.NoError(f.t, os.WriteFile(f.path(name), []byte(contents), 0o600))
}

func (f *fixture) replaceIn(name, old, replacement string) {
	f.t.Helper()
	require.Contains(f.t, f.read(name), old)
	f.write(name, strings.Replace(f.read(name), old, replacement, 1))
}

func (f *fixture) untilFileHas(name, text string) {
	f.t.Helper()
	f.Until(name+" to have "+text, func() bool {
		contents, _ := os.ReadFile(f.path(name))
		return strings.Contains(string(contents), text)
	})
}

// openKept keeps the project in step with the folder "text", and selects the target.
func openKept(t *testing.T) *fixture {
	f := open(t, loadOrders)
	f.Click("File", "Keep in step with a folder…")
	f.Expect("Empty is the folder that is shown")
	f.Type("text")
	f.Click("Choose")
	f.Expect("Each Save writes it there")
	f.Click("Store")
	return f
}

func (f *fixture) saveProject() { f.Click("File", "Save") }

func TestSaveWritesTheFolderAndAPullIsMergedWithUnsavedEdits(t *testing.T) {
	f := openKept(t)
	f.Fill("Table", "saved")
	f.saveProject()
	f.untilFileHas(loadInFolder, `"saved"`)

	f.Fill("Table", "unsaved")
	f.replaceIn(loadInFolder, `"max_errors": 5`, `"max_errors": 9`)
	f.Expect("has changes to Load")
	f.requireProperty("load", "max_errors", "5")

	f.Click("Review…")
	f.Expect("Store › Rejected rows allowed: changed")
	require.NotContains(t, f.read(loadInFolder), "unsaved", "Save leaves a file alone until its changes are taken")
	f.Click("Take the changes")
	f.Expect("are in step")
	f.requireProperty("load", "max_errors", "9")
	f.requireProperty("load", "table", `"unsaved"`)
	require.Regexp(t, `(?s)"max_errors": 9.*"unsaved"`, f.read(loadInFolder))
	require.False(t, f.project.Unsaved())
}

func TestAConflictIsSettledByTheUserAndLosesNeitherVersion(t *testing.T) {
	f := openKept(t)
	f.Fill("Table", "mine")
	f.replaceIn(loadInFolder, `"table": "orders"`, `"table": "theirs"`)
	f.Expect("has changes to Load")
	f.Click("Review…")
	f.Expect("each changed Store › Table")
	f.Click("Take the changes")
	f.Expect("First choose a side")
	f.Click("Take the folder's", "Take the changes")
	f.Expect("are in step")
	f.requireProperty("load", "table", `"theirs"`)

	revisions, err := f.project.Project.Scripts.Revisions("Load", 2)
	require.NoError(t, err)
	require.Contains(t, string(revisions[1].Document), `"mine"`)
}

func TestAFileWithConflictMarkersIsNamedAndLeftAlone(t *testing.T) {
	f := openKept(t)
	clean := f.read(loadInFolder)
	f.write(loadInFolder, "<<<<<<< HEAD\n"+clean)
	f.Expect("load.json has git's conflict markers at line 1")
	f.Fill("Table", "meanwhile")
	f.saveProject()
	f.Until("the save", func() bool { return !f.project.Unsaved() })
	hasTried := false
	f.project.AfterWrites(func(*workspace.Workspace) error { return nil }, func(error) { hasTried = true })
	f.Until("the try to write the folder", func() bool { return hasTried })
	require.Equal(t, "<<<<<<< HEAD\n"+clean, f.read(loadInFolder))

	f.write(loadInFolder, clean)
	f.Expect("lacks 1 saved change")
	f.Click("Write to the folder")
	f.untilFileHas(loadInFolder, "meanwhile")
}

func TestSaveDoesNotUndoAnImportByAnotherProgram(t *testing.T) {
	f := openKept(t)
	f.Fill("Table", "mine")
	f.replaceIn(loadInFolder, `"max_errors": 5`, `"max_errors": 9`)
	comparison, err := foldersync.Compare(&workspace.Workspace{Toolbox: f.toolbox, Project: f.store("loads.stv")}, f.path("text"))
	require.NoError(t, err)
	require.NoError(t, comparison.PlanImport(foldersync.ImportOptions{}).Apply())

	f.saveProject()
	f.untilFileHas(loadInFolder, "mine")
	require.Contains(t, f.read(loadInFolder), `"max_errors": 9`)
}

func TestARenameInTheFolderKeepsTheOpenScript(t *testing.T) {
	f := openKept(t)
	f.replaceIn(loadInFolder, `"name": "Load"`, `"name": "Nightly"`)
	f.Expect("has changes to Nightly")
	f.Click("Review…", "Take the changes")
	f.Expect("loads / Nightly")
	require.Len(t, f.project.Documents, 1)
}

func TestAScriptIsExportedComparedAndImported(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("File", "Export the script…", "Export")
	f.Expect("Exported to load.json")
	f.Click("Script", "Compare with a file…", "load.json", "Compare")
	f.Expect("is the same in both")
	f.Click("Close")
	f.replaceIn("load.json", `"table": "orders"`, `"table": "other"`)

	f.Click("Script", "Compare with a file…", "load.json", "Compare")
	f.Expect("Store › Table: changed")
	f.Click("Close", "File", "Import a script…", "load.json", "Import")
	f.Expect("A script of the same name is replaced")
	f.Click("Import")
	f.Expect("Imported 1 script")
	f.requireProperty("load", "table", `"other"`)
}

func TestATestIsMadeFromThePreviewAndSeesUnsavedEdits(t *testing.T) {
	f := open(t, `"name": "Double", "nodes": [
		{"id": "read", "type": "file.read", "properties": {"path": "orders.csv"}},
		{"id": "keep", "type": "filter", "name": "Early", "properties": {"condition": "id < 3"}}],
			"links": [{"from": "read", "to": "keep"}]`)
	f.Click("Early", "Preview", "Make a test")
	f.Expect("It passed in")
	require.Equal(t, "id,qty,note\n1,5,first\n2,many,second\n", f.read("tests/double-keep/keep.expected.csv"))

	f.Fill("Condition", "id < 2")
	f.Click("Run all")
	f.Expect("1 missing")
	f.Expect("many")
}

func TestTheWholeProjectIsValidated(t *testing.T) {
	f := open(t, loadOrders, `"name": "Broken", "nodes": [{"id": "read", "type": "file.read", "name": "Lost"}]`)
	f.Click("Script", "Validate the whole project…")
	f.Expect("File is required")
	f.Click("Lost")
	f.Key(fyne.KeyReturn)
	f.Expect("loads / Broken")
}

func TestACopyInAnotherFolderKeepsNoFolderInStep(t *testing.T) {
	f := openKept(t)
	require.NoError(t, os.Mkdir(f.path("other"), 0o700))
	saved := false
	f.project.SaveAs(f.path("other/copy.stv"), func(err error) { saved = err == nil })
	f.Until("the copy", func() bool { return saved })

	for name, want := range map[string]string{"loads.stv": "text", "other/copy.stv": ""} {
		kept, err := f.store(name).Folders.Kept()
		require.NoError(t, err)
		require.Equal(t, want, kept)
	}
}

func TestAnEditOutlastsTheFoldersRemovalOfItsScript(t *testing.T) {
	f := openKept(t)
	f.Fill("Table", "mine")
	require.NoError(t, os.Remove(f.path(loadInFolder)))
	f.Expect("has changes to Load")
	f.Click("Review…")
	f.Expect("a new script of that name gets its revisions")
	f.Click("Take the folder's", "Take the changes")
	f.Expect("are in step")

	_, err := f.project.Scripts().Save(script.New("Load"))
	require.NoError(t, err)
	revisions, err := f.project.Project.Scripts.Revisions("Load", 2)
	require.NoError(t, err)
	require.Contains(t, string(revisions[1].Document), `"mine"`)
}
