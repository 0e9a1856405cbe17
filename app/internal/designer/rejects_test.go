package designer

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
)

const dirtyOrders = "id,qty,note\n1,5,first\n2,many,second\n3,n/a,third\n4,n/a,fourth\n5,6,fifth,extra\n"

func (f *fixture) writeFile(name, content string) {
	require.NoError(f.t, os.WriteFile(f.path(name), []byte(content), 0o600))
}

func runDirtyOrders(t *testing.T) *fixture {
	f := newFixture(t, loadOrders)
	f.writeFile("orders.csv", dirtyOrders)
	f.show()
	f.Click("Run")
	f.Expect("1 loaded 4 rejected")
	f.Find("Replay 4 rows")
	return f
}

const loadedOrders = "select group_concat(id || ':' || coalesce(qty, 'NULL'), ' ' order by id) from orders"

func TestRejectsAreFixedAndReplayedOnce(t *testing.T) {
	f := runDirtyOrders(t)
	f.Click("many", "Edit value")
	f.Type("oops")
	f.Key(fyne.KeyEscape)
	f.Click("Edit value")
	f.Type("9")
	f.Key(fyne.KeyReturn)
	f.Expect("Fixed 3 qty 9")

	f.Click("Replay 4 rows")
	f.Expect("1 loaded 3 rejected again")
	f.Expect("Replayed 3 qty 9")
	f.Click("qty")
	f.Find("Replay 2 rows")
	f.Click("n/a", "Change all", "Replace values…", "Replace")
	f.Expect("Changed 2 rows")
	f.Click("Replay 2 rows")
	f.Expect("2 loaded")

	f.Click("Whole row")
	f.Find("Replay 1 row")
	f.Click("Open", "Edit row…")
	f.Paste("5,6,fifth")
	f.Click("Keep the changes", "Replay 1 row")
	f.Expect("Run 4")
	f.Expect("All rejects 4 None open")
	require.Equal(t, "1:5 2:9 3:NULL 4:NULL 5:6", f.query(loadedOrders))
}

func TestAnyFieldOfARejectCanBeEdited(t *testing.T) {
	f := runDirtyOrders(t)
	f.Click("many", "Edit row…")
	f.Expect("Edit the row")
	for _, change := range [][2]string{{"many", "3"}, {"second", "mended"}} {
		f.Click(change[0])
		f.Key(fyne.KeyReturn)
		f.Type(change[1])
		f.Key(fyne.KeyReturn)
	}
	f.Click("Keep the changes", "Replay 4 rows")
	f.Expect("1 loaded 3 rejected again")
	require.Equal(t, "3 mended", f.query("select qty || ' ' || note from orders where id = 2"))
}

func TestRejectsAreSearchedSortedAndDismissed(t *testing.T) {
	f := runDirtyOrders(t)
	f.Click("Line")
	f.Click("Line ↑")
	f.Expect("Line 6 of orders.csv")
	require.Regexp(t, `Open 6 .*Open 5 .*Open 4 `, f.Text())

	f.Click("Search the rejects")
	f.Type("N/A")
	f.Find("Replay 2 rows")
	f.Click("Change all", "Dismiss the open rows")
	f.Expect("Dismissed 2 rows")
	f.Expect("2 Error data")
	f.Expect("Dismissed 4 qty")
	f.Click("Reopen")
	f.Expect("Open 5 qty")
	f.Click("Any state", "Only dismissed")
	f.Expect("Dismissed 4 qty")
	require.NotContains(t, f.Text(), "Open 5 qty")
}

func TestRowsFoundByASearchAreReplayedThoughTheFixNoLongerMatches(t *testing.T) {
	f := runDirtyOrders(t)
	f.Click("Search the rejects")
	f.Type("extra")
	f.Find("Replay 1 row")
	f.Click("Open", "Change all", "Replace values…")
	f.Fill("Find", ",extra")
	f.Click("Replace")
	f.Expect("Changed 1 row")
	f.Click("Replay 1 row")
	f.Expect("Replayed 6")
	require.Equal(t, "1:5 5:6", f.query(loadedOrders))
}

func TestACorrectedExportIsTakenBack(t *testing.T) {
	f := runDirtyOrders(t)
	f.Click("qty")
	f.Find("Replay 3 rows")
	f.Click("Export")
	f.Fill("File", "bad.csv")
	f.Click("Export")
	f.Expect("Exported 3 rows")
	f.writeFile("bad.csv", strings.NewReplacer("qty,many", "qty,8", "qty,n/a", "qty,0").Replace(f.read("bad.csv")))

	f.Click("Import fixes", "orders.csv", "Import")
	f.Expect("The fixes were not imported")
	f.Click("OK", "Import fixes", "bad.csv", "Import", "Replay them")
	f.Expect("3 loaded")
	require.Equal(t, "1:5 2:8 3:0 4:0", f.query(loadedOrders))
}

func TestRespelledCellsAreListedBeforeTheReplay(t *testing.T) {
	f := newFixture(t, loadOrders)
	f.writeFile("orders.csv", "id,qty,note\n1,5,a\n2,many,Zoë\n3,many,Köln\n")
	f.show()
	f.Click("Run")
	f.Find("Replay 2 rows")
	f.Click("Export")
	f.Fill("File", "bad.csv")
	f.Click("Export")
	f.Expect("Exported 2 rows")
	f.writeFile("bad.csv", strings.NewReplacer("qty,many", "qty,8", "ë\n", "Ã«\n", "öln\n", "Ã¶ln\n").Replace(f.read("bad.csv")))

	f.Click("Import fixes", "bad.csv", "Import")
	f.Expect("not taken as fixes: 2 cells")
	f.Expect("ZoÃ«")
	f.Expect("KÃ¶ln")
}

func TestAReplayOfARolledBackRunIsRefused(t *testing.T) {
	f := newFixture(t, strings.Replace(loadOrders, `"max_errors": 5`, `"max_errors": 0`, 1))
	f.show()
	f.Click("Run")
	f.Expect("No replay: their load was rolled back")
	require.NotContains(t, f.Text(), "Replay 1 row")
	f.Click("What to do…")
	f.Expect("These rejects cannot be replayed")
	f.Expect("where run 1 left none")
	f.Click("Cancel")
	f.Expect("Failed")
	f.Find("many")
}

func TestTheLastOfManyRejectsIsInReach(t *testing.T) {
	var file strings.Builder
	file.WriteString("id,qty,note\n0,1,good\n")
	for i := range 5000 {
		fmt.Fprintf(&file, "%d,bad%04d,x\n", i, 4999-i)
	}

	f := newFixture(t, strings.Replace(loadOrders, `"max_errors": 5`, `"max_errors": -1`, 1))
	f.writeFile("orders.csv", file.String())
	f.show()
	f.Click("Run", "bad4998")
	f.Key(fyne.KeyEnd)
	f.Expect("Line 5,002 of orders.csv")
	f.Click("Sort by", "Value", "bad0001")
	f.Key(fyne.KeyEnd)
	f.Expect("Line 3 of orders.csv")
}
