package designer

import (
	"strconv"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
)

// retype replaces a piece of the code, and returns the words that name its line.
func (f *fixture) retype(old, replacement string) string {
	f.t.Helper()
	text := string(f.script().JSON())
	before, after, found := strings.Cut(text, old)
	require.True(f.t, found, old)
	f.Paste(before + replacement + after)
	return "Line " + strconv.Itoa(1+strings.Count(before, "\n"))
}

func TestCodeBecomesTheScriptAndIsUndone(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Code", "Copy")
	require.Equal(t, string(f.script().JSON()), clipboard())
	f.Click("Canvas")
	f.Find("Saved")

	f.Click("Code")
	f.retype(`"Store"`, `"Keep"`)
	f.Click("Canvas", "Keep")
	f.Find("Unsaved")

	f.Click("Code")
	f.Shortcut(&fyne.ShortcutUndo{})
	f.Expect(`"name": "Store"`)
	f.Find("Saved")

	f.Type("oops")
	f.Expect("The code cannot be read")
	f.Shortcut(&fyne.ShortcutUndo{})
	f.Expect("Script is valid")
	require.NotContains(t, f.Text(), "oops")
}

func TestFaultsInTheCodeAreShownAtTheirLine(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Code")
	f.Expect(f.retype(`"max_errors": 5`, `"max_errors": "lots"`) + " max_errors:")
	f.Expect(f.retype(`"orders.csv"`, `orders.csv`) + " Invalid character")

	for _, leave := range [][]string{{"Canvas"}, {"Run"}, {"File", "Save"}, {"File", "Quit"}} {
		f.Click(leave...)
		f.Click("Keep editing")
		f.Expect(`"path": orders.csv`)
	}

	f.Click("Canvas", "Discard the typing", "Store")
	f.requireProperty("load", "max_errors", `"lots"`)
	require.NoFileExists(t, f.path("dw.db"))
}

func TestCodeThatMakesNoSenseCanStillBeDrawn(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Code")
	f.Paste(`{"format": 1, "name": "Other", "nodes": [{"id": "a", "type": "what"}, {"id": "a", "type": "file.read", "name": "Twin",
		"properties": {"path": 3, "columns": {}}}, {}], "links": [{"from": "a", "to": "gone"}, {"from": "a", "to": "a"}, {}]}`)
	f.Expect("The script keeps its name, Load")
	f.Expect("problems")
	f.Click("Canvas", "Twin", "View", "Arrange automatically")
	require.Equal(t, "Load", f.script().Name)
	require.Len(t, f.script().Nodes, 3)
}

func TestADataWorksJobIsPastedWithItsWarnings(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Code")
	f.Paste(`{"steps": [ // from the console
		{"stepType": "redshift", "category": "reader", "name": "From", "parameter": {"datasource": "a"
			"table": "t", "column": ["*"]}},
		{"stepType": "redshift", "category": "writer", "name": "To", "parameter": {"datasource": "b", "table": "u", "batchSize": "100",}}],
		"order": {"hops": [{"from": "From", "to": "To"}]}}`)
	f.Expect("Line 2")
	f.Expect("comma")
	f.Click("Format")
	f.Expect(`"type": "redshift.write"`)
	f.Click("Canvas", "To")
	f.Expect("Table * u")
	f.Expect("2 components  ·  1 link")
}

func TestASchemaIsShownAndCopiedAsXML(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Orders", "As XML", "Copy")
	require.Regexp(t, `(?s)<table.*<row.*<column.*id.*<column.*qty.*<column.*note.*</table>`, clipboard())
	f.Expect("<row")
	f.Click("As table")
	f.Expect("2 qty integer")
}

func TestRenameIsIgnoredForANodeThatIsSelectedBehindTheCode(t *testing.T) {
	f := open(t, loadOrders, `"name": "Other"`)
	f.Click("Orders", "Other", "Code", "Load") // going back to a tab brings back its selection
	f.Canvas().Unfocus()
	f.Key(fyne.KeyF2)
	require.Nil(t, f.Canvas().Focused())
}
