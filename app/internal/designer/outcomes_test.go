package designer

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
)

var strictLoad = strings.Replace(loadOrders, `, "max_errors": 5`, "", 1)

func TestAFailureIsToldInTheWindowsWordsAndLeadsToItsField(t *testing.T) {
	f := open(t, strictLoad)
	f.Click("Run")
	f.Expect(`Store: orders.csv line 3, qty "many": is not a whole number.`)
	f.Expect("so nothing was committed.")
	f.Click("Log")
	require.NotContains(t, f.Text(), "max_errors")
	require.NotContains(t, f.Text(), "load:")

	f.Click("Go to “Rejected rows allowed”")
	f.Type("9")
	f.requireProperty("load", "max_errors", "9")
	f.Click("Run")
	f.Expect("Succeeded with rejects 2 loaded 1 rejected")
}

func TestARunsWarningsAreCountedOnTheBannerTheCardAndTheLog(t *testing.T) {
	f := open(t, `"name": "Warn", "nodes": [
		{"id": "say", "type": "log", "name": "Say", "properties": {"message": "late", "level": "warn"}}]`)
	f.Click("Run")
	f.Expect("Succeeded 0 loaded 1 warning")
	f.Expect("1 Log")
	require.Regexp(t, `Say late .*Done 1 `, f.Text())

	f.Click("1 warning")
	f.Expect("Warning Say late")
}

func TestLinkingAnErrorsPortInVainIsPointedOutWithAFix(t *testing.T) {
	withFile := `{"id": "bad", "type": "file.write", "name": "Bad rows", "properties": {"path": "bad.csv"}}, {"id": "read"`
	f := open(t, strings.Replace(strictLoad, `{"id": "read"`, withFile, 1))
	f.Click("Store", "Edit", "Link to…")
	f.Type("bad errors")
	f.Key(fyne.KeyReturn)
	f.Expect("Store: An errors port is linked, but no rejected row is allowed")

	f.Click("Allow rejected rows")
	f.requireProperty("load", "max_errors", "-1")
	f.expectNo("no rejected row is allowed")
	f.Click("Run")
	f.Expect("Succeeded with rejects 2 loaded 1 rejected")
	require.Contains(t, f.read("bad.csv"), "many")
}

func TestAnEmptyScriptDoesNotRun(t *testing.T) {
	f := open(t, `"name": "Empty", "nodes": []`)
	f.Key(fyne.KeyF5)
	f.Key(fyne.KeyF7)
	f.Click("Script", "Past runs…")
	f.Expect("No runs yet.")
}
