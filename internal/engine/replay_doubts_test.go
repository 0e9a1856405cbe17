package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/errordata"
	"stevedore/projectstore"
)

const looseTable = " (id integer, qty integer, note text, total integer);"

// requireDoubt is for a check with just one.
func (e *edited) requireDoubt(text string) {
	e.t.Helper()
	check := e.check(engine.CheckInput)
	require.NoError(e.t, check.Refusal)
	require.Len(e.t, check.Doubts, 1)
	require.Contains(e.t, check.Doubts[0], text)
}

func (e *edited) replayAnyway(doubt string) scripttest.Result {
	e.t.Helper()
	e.requireDoubt(doubt)
	result := e.Replay(e.parent)
	require.Nil(e.t, result.Error)
	return result
}

// setLastReturn dismisses the second reject of ordersWithReturns, or opens it again.
func (e *edited) setLastReturn(state string) {
	const line = 5
	query := e.all()
	query.IDs = []int64{}
	require.NoError(e.t, e.Workspace.Project.Rejects.Each(e.all(), 0, -1, func(reject projectstore.Reject) error {
		if reject.Line == line {
			query.IDs = append(query.IDs, reject.ID)
		}
		return nil
	}))
	_, err := e.Workspace.Project.Rejects.SetState(query, state)
	require.NoError(e.t, err)
}

func TestAnEditIsCheckedOnTheBranchThatTookTheRejectedRows(t *testing.T) {
	for condition, doubt := range map[string]string{
		"true":       "changes total among the 4 rows that run 1 loaded, so the table u would hold a mixture",
		"total > 0":  "changes which rows run 1 would have loaded, so the table u would hold a mixture",
		"total = 0":  "",
		"total > 45": "changes which rows run 1 would have loaded, so the table u would hold a mixture", // u is empty
		"qty > 0":    "",
	} {
		f := scripttest.New(t).WithProject()
		f.Exec("create table t" + orderTable + "create table u" + looseTable)
		f.Write("in.csv", ordersWithReturns)
		e := runToEdit(t, f, []string{
			read("read", "in.csv"), mapTotal("qty * 10"), load("load", "t", keepAll),
			node("pick", "filter", `"condition": "`+condition+`"`), load("other", "u", keepAll),
		}, "read > map", "map > load", "map > pick", "pick > other")
		e.edit("qty * 10", "abs(qty) * 10")
		if doubt != "" {
			e.requireDoubt(doubt)
			continue
		}
		e.replay()
		require.Equal(t, rightOrders, f.Rows("select * from t order by id"))
	}
}

func TestALaterRunOfTheSameInputIsADoubtWithNoEdit(t *testing.T) {
	const (
		bad       = "id,qty\n1,2\n2,x\n"
		corrected = "id,qty\n1,2\n2,5\n"
	)
	for name, c := range map[string]struct{ id, mode, file, contents, doubt string }{
		"the same file":       {"id integer", "append", "in1.csv", bad, "run 2 has since loaded the same input into t"},
		"a copy":              {"id integer", "append", "in2.csv", bad, "run 2 has since loaded the same input into t"},
		"the corrected file":  {"id integer", "append", "in1.csv", corrected, "run 2 has since loaded in1.csv into t again"},
		"a made-up key":       {"n integer primary key, id integer", "append", "in1.csv", corrected, "with other contents"},
		"a key from the file": {"id integer primary key", "append", "in1.csv", "id,qty\n3,3\n", ""},
		"another file":        {"id integer", "append", "in2.csv", "id,qty\n3,3\n", ""},
		"an upsert":           {"id integer primary key", "upsert", "in1.csv", bad, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec("create table t (" + c.id + ", qty integer)")
			f.Write("in1.csv", bad)
			e := runToEdit(t, f, []string{read("read", "in*.csv"), load("load", "t", keepAll+`, "mode": "`+c.mode+`"`)}, "read > load")
			fix(t, f, e.parent, "in1.csv", 3, errordata.Fix{Text: "5"})

			require.NoError(t, os.Remove(f.Path("in1.csv")))
			f.Write(c.file, c.contents)
			require.Nil(t, f.Record(e.document).Error)
			require.NoError(t, os.Remove(f.Path(c.file)))
			if c.doubt != "" {
				e.requireDoubt(c.doubt)
				return
			}
			e.replay()
			require.Equal(t, "5", f.Rows("select qty from t where id = 2"))
		})
	}
}

func TestOnlyTheFilesWithRejectsCountAsReadAgain(t *testing.T) {
	for again, doubts := range map[string]int{"in1.csv": 1, "in2.csv": 0} {
		f := scripttest.New(t).WithProject()
		f.Exec("create table t (id integer, qty integer)")
		f.Write("in1.csv", "id,qty\n1,x\n")
		f.Write("in2.csv", "id,qty\n2,2\n")
		e := runToEdit(t, f, []string{read("read", "in*.csv"), load("load", "t", keepAll)}, "read > load")
		f.Record(strings.Replace(e.document, "in*.csv", again, 1))
		require.Len(t, e.check(engine.CheckInput).Doubts, doubts, again)
	}
}

func TestTheRowsOfAnEarlierReplayAreCompared(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		e := loadOrders(t, f, "")
		e.setLastReturn(projectstore.StateDismissed)
		e.edit("qty * 10", "case when qty < 0 then 1 else qty * 10 end")
		e.replay()

		e.setLastReturn(projectstore.StateOpen)
		e.edit("then 1", "then qty * -10")
		e.requireDoubt("changes total among the 1 row that run 2 loaded")
		e.edit("then qty * -10", "then abs(qty) - 2") // which is 1 for the row that is loaded
		e.replay()
		require.Equal(t, "20 1 40 3", f.Rows("select total from t order by id"))
	})
}

func TestTheRowsOfAnEarlierReplayAreComparedWithTheirFixes(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t" + orderTable)
	f.Write("in.csv", "id,qty,note\n1,2,a\n2,x,b\n3,y,c\n")
	e := runToEdit(t, f, []string{read("read", "in.csv"), mapTotal("qty * 10"), load("load", "t", keepAll)}, "read > map", "map > load")
	fix(t, f, e.parent, "in.csv", 3, errordata.Fix{Text: "50"})
	e.replay()

	fix(t, f, e.parent, "in.csv", 4, errordata.Fix{Text: "60"})
	e.edit("qty * 10", "case when qty > 10 then qty * 20 else qty * 10 end")
	e.requireDoubt("changes total among the 1 row that run 2 loaded")
	e.edit("qty > 10", "qty > 55")
	e.replay()
	require.Equal(t, "20 500 1200", f.Rows("select total from t order by id"))
}

func TestUndoingAnEditThatAReplayUsedIsADoubt(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	e.setLastReturn(projectstore.StateDismissed)
	e.edit("qty * 10", "abs(qty) * 10")
	e.replay()
	e.setLastReturn(projectstore.StateOpen)
	e.edit("abs(qty) * 10", "qty * 10")
	e.requireDoubt("among the 1 row that run 2 loaded")
}

func TestARowThatAReplaySentTheOtherWayIsNoMixture(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t" + orderTable + "create table u" + looseTable)
	f.Write("in.csv", "id,qty,note\n1,2,a\n2,-3,b\n3,x,c\n9,1,d\n")
	e := runToEdit(t, f, []string{
		read("read", "in.csv"), mapTotal("qty * 10"), node("split", "filter", `"condition": "id < 9"`),
		load("load", "t", keepAll), load("other", "u", keepAll),
	}, "read > map", "map > split", "split > load", "split.unmatched > other")
	e.edit("id < 9", "id < 9 and qty > 0")
	e.replay()

	fix(t, f, e.parent, "in.csv", 4, errordata.Fix{Text: "4"})
	e.replay()
	require.Equal(t, "1 3", f.Rows("select id from t order by id"))
	require.Equal(t, "2 9", f.Rows("select id from u order by id"))
}

func TestAColumnWorkedOutFromAValueThatIsFixedFurtherOnIsADoubt(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	fix(t, e.Folder, e.parent, "in.csv", 3, errordata.Fix{Field: "qty", Text: "7"})
	e.edit("qty * 10", "abs(qty) * 10")
	e.requireDoubt(`the column qty was fixed by hand at node "load", but total would be worked out before that`)

	fix(t, e.Folder, e.parent, "in.csv", 3, errordata.Fix{Field: "total", Text: "70"})
	e.replay()
	require.Equal(t, "7,70", e.Rows("select qty, total from t where id = 2"))
}

func TestAnotherTableForTheRejectsIsADoubt(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table u" + looseTable)
		e := loadOrders(t, f, "")
		e.edit(`"table": "t"`, `"table": "u"`)
		e.requireDoubt(`node "load" now writes to another table or connection than in run 1, which loaded 2 rows`)
	})
}

func TestAnotherDatabaseForTheRejectsIsADoubt(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	e.Connections["db"] = "sqlite:" + e.Path("other.db")
	e.requireDoubt("so the load would be split in two")
}

func TestALaterRunOfTheSameTableIsADoubt(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (qty integer check (qty > 0)); create table source (qty integer); insert into source values (1), (-1)")
	e := runToEdit(t, f, []string{node("read", "table.read", `"connection": "db", "table": "source"`), load("load", "t", keepAll)},
		"read > load")
	f.Record(e.document)
	e.requireDoubt("run 2 has since loaded the same input into t")
}

func TestAnAddedTargetIsADoubtUnlessItIsOnlyForTheRejects(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	e.Exec("create table u" + looseTable)
	e.edit(`"nodes": [`, `"nodes": [`+load("other", "u", keepAll)+", ", `"links": [`, `"links": [{"from": "map", "to": "other"}, `)
	e.requireDoubt("the table u would lack the other rows")
	e.edit("qty * 10", "abs(qty) * 10")
	e.requireDoubt("the table u would lack the other rows")

	e.edit(`"nodes": [`, `"nodes": [`+node("split", "filter", `"condition": "qty > 0"`)+", ",
		`"from": "map", "to": "load"`, `"from": "map", "to": "split"}, {"from": "split", "to": "load"`,
		`"from": "map", "to": "other"`, `"from": "split.unmatched", "to": "other"`)
	e.replay()
	require.Equal(t, "2 4", e.Rows("select id from u order by id"))
}
