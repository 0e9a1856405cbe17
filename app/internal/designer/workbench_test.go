package designer

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
)

func emptyScripts(names ...string) (scripts []string) {
	for _, name := range names {
		scripts = append(scripts, `"name": "`+name+`", "nodes": []`)
	}
	return scripts
}

func TestPanesAreHiddenAndComeBackWhenNeeded(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Store")
	f.Key(fyne.KeyF11)
	for _, text := range []string{"SCRIPTS", "Output schema", "Rejected rows allowed"} {
		require.NotContains(t, f.Text(), text)
	}

	f.Key(fyne.KeyF5)
	f.Expect("Succeeded with rejects")
	f.Key(fyne.KeyF2)
	f.Expect("Rejected rows allowed")
	f.Key(fyne.KeyF4)
	f.Expect("Output schema")
	require.NotContains(t, f.Text(), "SCRIPTS")
}

func TestTabsAndHiddenPanesComeBackOnReopening(t *testing.T) {
	f := open(t, emptyScripts("Alpha", "Beta", "Delta", "Gamma")...)
	f.Click("Gamma", "Beta", "View", "Hide the sidebar")
	f.show()
	f.Expect("loads / Beta")
	f.Expect("Alpha Gamma Beta Not run yet")
	require.NotContains(t, f.Text(), "Delta")
}

func TestScriptsAreFiledInFoldersAndSearched(t *testing.T) {
	f := open(t, emptyScripts("Alpha", "Beta", "Delta", "Gamma", "Omega")...)
	f.Click("Gamma", "Script", "Move to a folder…", "New folder…")
	f.Type("Sales")
	f.Click("Move", "Omega", "Script", "Move to a folder…", "Sales", "File", "Save")
	f.Find("Saved")
	f.Expect("2 Sales Gamma Omega Alpha Beta Delta")
	saved, err := f.project.Scripts().Get("Omega")
	require.NoError(t, err)
	require.Equal(t, "Sales", saved.Folder)

	f.Click("Sales")
	f.Expect("2 Sales Alpha Beta Delta")
	f.Click("Find a script")
	f.Type("gam")
	f.Expect("1 Sales Gamma")
	f.expectNo("Delta")
	f.Key(fyne.KeyReturn)
	f.Expect("loads / Gamma")
}

func TestAColumnsPathIsFoundFromItsSchemaItsPreviewAndItsName(t *testing.T) {
	withMapper := strings.NewReplacer(
		`{"id": "load"`, `{"id": "map", "type": "mapper", "name": "Shape",
			"properties": {"columns": [{"name": "twice", "expr": "qty * 2"}, {"name": "id", "expr": "id"}]}}, {"id": "load"`,
		`{"from": "read", "to": "load"}`, `{"from": "read", "to": "map"}, {"from": "map", "to": "load"}`)
	f := open(t, withMapper.Replace(loadOrders))
	f.Click("Store", "twice")
	f.Expect("“twice” comes from qty in Orders, through qty * 2. It fills twice in orders.")
	require.Regexp(t, `Write table qty twice twice `, f.Text(), "the cards on the path name the column")

	f.Click("Preview", "10")
	f.Key(fyne.KeyRight)
	f.Expect("“id” comes from id in Orders. It fills id in orders.")

	f.Click("View", "Find anything…")
	f.Type("note orders")
	f.Key(fyne.KeyReturn)
	f.Expect("“note” comes from note in Orders. It fills no target column.")
	f.Canvas().Unfocus()
	f.Key(fyne.KeyEscape)
	f.expectNo("comes from note")
}
