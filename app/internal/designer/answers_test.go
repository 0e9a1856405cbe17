package designer

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

const totalsInDoubt = "id,qty,note\n1,30,a\n2,41,b\nTotal,72,\n"

func TestThePreviewOffersTheAnswersToAStop(t *testing.T) {
	f := dropOnCanvas(t, "bare.csv", "1,5.5\n2,6.5\n")
	f.Expect("reads as data and not as names")
	f.Click("It is data")
	f.Expect("1 1 5.5")
	f.expectNo("It is the header")
	f.requireProperty(f.script().Nodes[1].ID, "header", "false")
	f.requireProperty(f.script().Nodes[1].ID, "skip_lines", "0")
}

func TestTheLogOffersThemAndTheReceiptListsWhatWasLeftOut(t *testing.T) {
	f := newFixture(t, loadOrders)
	f.writeFile("orders.csv", totalsInDoubt)
	f.query("create table orders (id integer, qty integer, note text, shelf text)")
	f.show()
	f.Click("Run", "Leave such rows out")
	f.requireProperty("read", "extra_rows", `"skip"`)
	f.Click("Run")
	f.Expect("Succeeded 2 loaded")
	f.Click("Script", "Past runs…", "Run 2", "Receipt…", "Left out")
	f.Expect("orders.csv 4 totals Total,72,")
	f.Expect("The input lacks these columns of orders")
}

func TestAnAnswerForStagingGoesToItsDataSource(t *testing.T) {
	for _, inProject := range []bool{false, true} {
		f := newFixture(t, stageOrders("abort"))
		if inProject {
			store := f.store("loads.stv")
			s, err := script.Parse([]byte(`{"format": 1, ` + stageOrders("abort") + `}`))
			require.NoError(t, err)
			require.NoError(t, (&workspace.Workspace{Project: store}).DataSources().Save(s.Sources[0]))
			s.Sources = nil
			_, err = store.Scripts.Save(s.Name, s.JSON())
			require.NoError(t, err)
		}

		f.writeFile("orders.csv", totalsInDoubt)
		f.show()
		f.Click("Run", "Leave such rows out")
		f.Expect("Run the script again")
		f.Click("Run")
		f.Expect("Succeeded 2 loaded")
	}
}

func TestManyAnswersShareAMenu(t *testing.T) {
	f := dropOnCanvas(t, "parts.json", "{\n"+`"a": [{"n": 1}], "b": [{"n": 2}], "c": [{"n": 3}], "d": [{"n": 4}]}`)
	f.Click("Choose…", "The rows are in c")
	f.requireProperty(f.script().Nodes[1].ID, "records", `"c"`)
}

func TestADoubtAboutADeliveryIsAnsweredOnItsCard(t *testing.T) {
	f := newFixture(t, stageOrders("abort"))
	f.writeFile("orders.csv", "id,qty,note\n1,5,first\n")
	f.writeFile("orders-copy.csv", "id,qty,note\n1,5,first\n")
	f.show()
	f.Click("Run", "Skip such files")
	f.Expect("Run the script again")
	f.Click("Run")
	f.Expect("Succeeded 1 loaded")
}

func TestADoubtAboutAWatermarkIsAnsweredOnItsSource(t *testing.T) {
	f := newFixture(t, `"name": "Copy", "nodes": [
		{"id": "read", "type": "table.read", "properties": {"connection": "dw", "table": "events", "watermark": "n"}},
		{"id": "write", "type": "file.write", "properties": {"path": "out.csv"}}], "links": [{"from": "read", "to": "write"}]`)
	f.query("create table events (n integer, v text); insert into events values (1, 'a'), (1, 'b')")
	f.show()
	f.Click("Run")
	f.Expect("Succeeded 2 loaded")
	f.query("update events set v = 'c' where v = 'b'")
	f.Click("Run", "Load changed rows again")
	f.requireProperty("read", "take_changed_rows", "true")
}
