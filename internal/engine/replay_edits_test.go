package engine_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/errordata"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// edited is a recorded run whose script can be edited before its rejects are replayed.
type edited struct {
	*scripttest.Folder
	t        *testing.T
	document string
	parent   scripttest.Result
}

func runToEdit(t *testing.T, f *scripttest.Folder, nodes []string, links ...string) *edited {
	e := &edited{Folder: f, t: t, document: scriptOf(`"name": "s"`, nodes, links...)}
	f.Unsaved = nil
	e.parent = f.Record(e.document)
	require.Nil(t, e.parent.Error)
	return e
}

func (e *edited) edit(oldAndNew ...string) {
	changed := strings.NewReplacer(oldAndNew...).Replace(e.document)
	require.NotEqual(e.t, e.document, changed)
	e.document = changed
	e.Unsaved = map[string]*script.Script{"s": e.Parse(changed)}
}

func (e *edited) all() projectstore.RejectQuery { return projectstore.RejectQuery{Run: *e.parent.Run} }

func (e *edited) check(depth engine.CheckDepth) jobs.ReplayCheck {
	given := workspace.Setup{Connections: e.Connections, Unsaved: e.Unsaved}
	return jobs.Of(e.Workspace).CheckReplay(e.t.Context(), e.all(), given, jobs.CheckOptions{Depth: depth})
}

// replay is for one that the check has nothing against.
func (e *edited) replay() scripttest.Result {
	e.t.Helper()
	check := e.check(engine.CheckInput)
	require.NoError(e.t, check.Refusal)
	require.Empty(e.t, check.Doubts)
	result := e.Replay(e.parent)
	require.Nil(e.t, result.Error)
	return result
}

// requireRefused is for one that neither the check nor the replay itself lets through.
func (e *edited) requireRefused(reason string) {
	e.t.Helper()
	require.ErrorContains(e.t, e.check(engine.CheckColumns).Refusal, reason)
	require.NotNil(e.t, e.Replay(e.parent).Error)
}

func (e *edited) dismiss(node string, state string) {
	query := e.all()
	query.Node = node
	_, err := e.Workspace.Project.Rejects.SetState(query, state)
	require.NoError(e.t, err)
}

func mapTotal(expression string) string {
	return node("map", "mapper", fmt.Sprintf(`"keep_input": true, "columns": [{"name": "total", "expr": %q}]`, expression))
}

const (
	keepAll    = `"max_errors": -1`
	orderTable = " (id integer primary key, qty integer, note text, total integer check (total > 0));"
	// Returns have a negative quantity, which the first Mapper forgets.
	ordersWithReturns = "id,qty,note\n1,2,a\n2,-3,\n3,4,c\n4,-5,\"\"\n"
	rightOrders       = "1,2,a,20 2,-3,NULL,30 3,4,c,40 4,-5,,50"
)

func loadOrders(t *testing.T, f *scripttest.Folder, more string) *edited {
	f.Exec("create table t" + orderTable)
	f.Write("in.csv", ordersWithReturns)
	return runToEdit(t, f, []string{read("read", "in.csv"), mapTotal("qty * 10"), load("load", "t", keepAll+more)},
		"read > map", "map > load")
}

func TestRowsThatATargetRejectedGoThroughTheCorrectedMapper(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		e := loadOrders(t, f, "")
		require.EqualValues(t, 2, e.replay().Rejected)

		e.edit("qty * 10", "abs(qty) * 10")
		result := e.replay()
		require.Contains(t, result.Log,
			"2 rows that node \"load\" rejected will start again at node \"read\", since node \"map\" has been edited")
		require.EqualValues(t, 2, result.Read)
		require.Equal(t, rightOrders, f.Rows("select * from t order by id"))
		require.Zero(t, e.check(engine.CheckColumns).Rows)
	})
}

func TestRowsThatTheMapperRejectedGoThroughItsCorrection(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t" + orderTable)
	f.Write("in.csv", "id,qty,note\n1,2,a\n2,0,b\n")
	e := runToEdit(t, f, []string{read("read", "in.csv"), mapTotal("10 % qty + 1"), load("load", "t", keepAll)}, "read > map", "map > load")
	require.Equal(t, "map", e.parent.Rejects[0].Node)

	e.edit("10 % qty + 1", "case when qty = 0 then 7 else 10 % qty + 1 end")
	e.replay()
	require.Equal(t, "1,1 2,7", f.Rows("select id, total from t order by id"))
}

func TestAReplayFollowsTheScriptBackWhenAnEditIsUndone(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	e.edit("qty * 10", "qty * 100")
	require.Equal(t, "-300", *e.Replay(e.parent).Rejects[0].Row[3])
	e.edit("qty * 100", "qty * 10")
	require.Equal(t, "-30", *e.replay().Rejects[0].Row[3])
}

func TestAnEditThatAlsoChangesLoadedRowsIsADoubt(t *testing.T) {
	for mode, effect := range map[string]string{
		"append":  "the 2 rows of run 1 would be there twice, or be rejected as duplicates",
		"replace": "replaces all the rows of the table t",
		"upsert":  "updates the rows of the table t by their key",
	} {
		e := loadOrders(t, scripttest.New(t).WithProject(), fmt.Sprintf(`, "mode": %q`, mode))
		e.edit("qty * 10", "abs(qty) * 11")
		require.Empty(t, e.check(engine.CheckColumns).Doubts)

		check := e.check(engine.CheckInput)
		require.NoError(t, check.Refusal)
		require.Equal(t, []string{"node \"map\" has been edited. That also changes total among the 2 rows that run 1 loaded, " +
			"so the table t would hold a mixture of old and new rows"}, check.Doubts)
		require.Len(t, check.FullRun, 1)
		require.Contains(t, check.FullRun[0], effect)
	}
}

func TestWithoutItsInputAnEditCannotBeCleared(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	e.edit("qty * 10", "abs(qty) * 10")
	e.Write("in.csv", strings.Replace(ordersWithReturns, "1,2,a", "1,9,z", 1))
	require.Contains(t, e.check(engine.CheckInput).Doubts[0], "It cannot be checked, because in.csv has changed since")

	require.NoError(t, os.Remove(e.Path("in.csv")))
	require.Contains(t, e.check(engine.CheckInput).Doubts[0], "It cannot be checked")
	require.Nil(t, e.Replay(e.parent).Error)
	require.Equal(t, rightOrders, e.Rows("select * from t order by id"))
}

func TestAnotherPathIsNoEdit(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	e.edit("in.csv", "tomorrow.csv")
	require.NotContains(t, e.replay().Log, "start again")
	e.edit("qty * 10", "abs(qty) * 10")
	require.EqualValues(t, 2, e.replay().Loaded)
}

func TestAFullRunLeavesTheOldRejectsInDoubtOrRefused(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	e.edit("qty * 10", "abs(qty) * 10")
	e.Record(e.document)
	require.Contains(t, e.check(engine.CheckInput).Doubts[0], "run 2 has since loaded the same input into t")

	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		e := loadOrders(t, f, `, "mode": "replace"`)
		e.Record(e.document)
		e.requireRefused("run 2 has since replaced")
	})
}

func TestFixesOutlastAStartFromTheSource(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t" + orderTable)
	f.Write("in.csv", "id,qty,note\n1,2,a\n2,minus three,b\n3,-4,c\n4,-5,d\n")
	e := runToEdit(t, f, []string{read("read", "in.csv"), mapTotal("qty * 10"), load("load", "t", keepAll)}, "read > map", "map > load")
	fix(t, f, e.parent, "in.csv", 3, errordata.Fix{Text: "-3"})
	fix(t, f, e.parent, "in.csv", 4, errordata.Fix{Field: "note", Text: "mine"})
	require.EqualValues(t, 3, e.replay().Rejected)

	fix(t, f, e.parent, "in.csv", 5, errordata.Fix{Field: "total", Text: "lots"})
	e.edit("qty * 10", "abs(qty) * 10")
	check := e.check(engine.CheckInput)
	require.True(t, check.OverridesEdit)
	require.Contains(t, check.Notes,
		"2 rows will keep what was fixed by hand in note and total, in the place of what now reaches node \"load\"")
	require.Equal(t, "invalid_integer", e.replay().RejectCodes())
	require.Equal(t, "1,2,a,20 2,-3,b,30 3,-4,mine,40", f.Rows("select * from t order by id"))

	undone, err := errordata.Of(f.Workspace).UndoFixes(e.all())
	require.NoError(t, err)
	require.Equal(t, 1, undone)
	e.replay()
	require.Equal(t, "50", f.Exec("select total from t where id = 4"))
}

func TestAFixToAColumnThatIsGoneIsNotDropped(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	fix(t, e.Folder, e.parent, "in.csv", 3, errordata.Fix{Field: "note", Text: "mine"})
	e.edit("qty * 10", "abs(qty) * 10", `"keep_input": true`, `"keep_input": true, "drop": ["note"]`)
	e.requireRefused(`their column "note" was fixed by hand, and no longer reaches node "load"`)
}

func loadTwoTables(t *testing.T) *edited {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t" + orderTable + "create table copy (id integer, qty integer, note text, total integer)")
	f.Write("in.csv", ordersWithReturns+"5,x,e\n")
	nodes := []string{read("read", "in.csv"), mapTotal("qty * 10"), load("load", "t", keepAll), load("other", "copy", keepAll)}
	return runToEdit(t, f, nodes, "read > map", "map > load", "map > other")
}

func TestARowIsNotLoadedAgainOnTheBranchThatTookIt(t *testing.T) {
	e := loadTwoTables(t)
	e.edit("qty * 10", "abs(qty) * 10 + 1 % (qty + 3) * 0")
	e.requireRefused("some of them have been to node \"other\" already")

	// One of the rows now fails in the Mapper, before the branch. It is still meant only for t.
	e.dismiss("read", projectstore.StateDismissed)
	require.Contains(t, e.check(engine.CheckInput).Notes, "2 rows went to node \"other\" the first time, and will not go there again")
	require.Equal(t, "map", e.replayAnyway("the table copy would hold a mixture").Rejects[0].Node)
	e.edit(" + 1 % (qty + 3) * 0", "")
	e.replayAnyway("the table copy would hold a mixture")
	require.Equal(t, rightOrders, e.Rows("select * from t order by id"))
	require.Equal(t, "1 2 3 4", e.Rows("select id from copy order by id"))

	e.dismiss("read", projectstore.StateOpen)
	fix(t, e.Folder, e.parent, "in.csv", 6, errordata.Fix{Text: "6"})
	require.Nil(t, e.Replay(e.parent).Error)
	require.Equal(t, "5,5", e.Rows("select (select count(*) from t) as a, (select count(*) from copy) as b"))
}

func TestNewLinksCannotSendARowWhereItHasBeen(t *testing.T) {
	e := loadTwoTables(t)
	e.dismiss("read", projectstore.StateDismissed)
	e.edit(`"nodes": [`, `"nodes": [`+node("split", "filter", `"condition": "total > 0"`)+", ",
		`"from": "map", "to": "load"`, `"from": "map", "to": "split"}, {"from": "split", "to": "load"`,
		`"from": "map", "to": "other"`, `"from": "split.unmatched", "to": "other"`)
	e.requireRefused("they have been to node \"other\" already")
}

func TestACorrectedFilterMaySendARowTheOtherWay(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table sales (id integer, qty integer check (qty > 0), note text)")
	f.Exec("create table returns (id integer, qty integer, note text)")
	f.Write("in.csv", ordersWithReturns)
	e := runToEdit(t, f, []string{
		read("read", "in.csv"), node("split", "filter", `"condition": "qty > -4"`),
		load("a", "sales", keepAll), load("b", "returns", keepAll),
	}, "read > split", "split > a", "split.unmatched > b")

	e.edit("qty > -4", "qty > 0")
	e.replay()
	require.Equal(t, "1 3", f.Rows("select id from sales order by id"))
	require.Equal(t, "2 4", f.Rows("select id from returns order by id"))

	e = runToEdit(t, f, []string{read("read", "in.csv"), node("split", "filter", `"condition": "qty < 4"`), load("a", "sales", keepAll)},
		"read > split", "split > a")
	e.edit("qty < 4", "qty > 0")
	require.Contains(t, e.check(engine.CheckInput).Doubts[0], "changes which rows run 3 would have loaded")
}

func TestWhatLiesBetweenDecidesWhetherRowsCanStartAgain(t *testing.T) {
	dedupe := node("it", "deduplicate", `"key": ["id"]`)
	for name, c := range map[string]struct {
		it      string
		links   []string
		refusal string
	}{
		"an unchanged step before the edit": {it: dedupe, links: []string{"read > it", "it > map", "map > load"}},
		"a sort": {
			it: node("it", "sort", `"by": [{"column": "qty"}]`), links: []string{"read > map", "map > it", "it > load"},
		},
		"a step after the edit": {dedupe, []string{"read > map", "map > it", "it > load"}, "node \"it\" needs all the rows"},
		"two copies": {
			node("it", "union", "") + ", " + node("twin", "filter", `"condition": "false"`),
			[]string{"read > map", "map > it", "map > twin", "twin > it", "it > load"}, "by more than one way",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec("create table t" + orderTable)
			f.Write("in.csv", ordersWithReturns)
			e := runToEdit(t, f, []string{read("read", "in.csv"), mapTotal("qty * 10"), c.it, load("load", "t", keepAll)}, c.links...)
			e.edit("qty * 10", "abs(qty) * 10")
			if c.refusal != "" {
				e.requireRefused(c.refusal)
				require.NotEmpty(t, e.check(engine.CheckColumns).FullRun)
				return
			}
			e.replay()
			require.Equal(t, rightOrders, f.Rows("select * from t order by id"))
		})
	}
}

func TestAMapperAddedAfterAHeldLinkTakesTheRejects(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer, qty integer check (qty > 0), note text)")
	f.Write("in.csv", ordersWithReturns)
	e := runToEdit(t, f, []string{read("read", "in.csv"), load("load", "t", keepAll)}, "read >> load")
	e.edit(`"nodes": [`, `"nodes": [`+node("map", "mapper", `"keep_input": true, "columns": [{"name": "qty", "expr": "abs(qty)"}]`)+", ",
		`"to": "load", "held": true`, `"to": "map", "held": true}, {"from": "map", "to": "load"`)
	require.Contains(t, e.replay().Log, "node \"map\" has been added")
	require.Equal(t, "2 3 4 5", f.Rows("select qty from t order by id"))
}

func TestEditsToALookupAndToTheReadersTypesCount(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer, code text, country text not null)")
	f.Write("in.csv", "id,code\n1,A\n2,B\n")
	f.Write("codes.csv", "code,country,land\nA,NO,NO\nB,,IT\n")
	e := runToEdit(t, f, []string{
		read("read", "in.csv"), read("codes", "codes.csv"), load("load", "t", keepAll),
		node("find", "lookup", `"keys": [{"column": "code"}], "columns": [{"column": "country"}]`),
	}, "read > find", "codes > find.reference", "find > load")
	e.edit(`{"column": "country"}`, `{"column": "land", "as": "country"}`)
	e.replay()
	require.Equal(t, "1,A,NO 2,B,IT", f.Rows("select * from t order by id"))

	f.Exec("create table u (day date check (day > '2026-01-15'))")
	f.Write("days.csv", "day\n03/03/2026\n01/02/2026\n")
	e = runToEdit(t, f, []string{node("read", "file.read", `"path": "days.csv", "date_order": "mdy"`), load("load", "u", keepAll)},
		"read > load")
	e.edit("mdy", "dmy")
	e.replay()
	require.Equal(t, "2026-02-01 2026-03-03", f.Rows("select * from u order by 1"))
}

func TestAChangedDefaultIsAnEditOfWhatUsesIt(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t" + orderTable)
	f.Write("in.csv", "id,qty,note\n1,2,a\n")
	e := &edited{Folder: f, t: t, document: scriptOf(`"name": "s", "variables": [{"name": "rate", "type": "integer", "default": -1}]`,
		[]string{read("read", "in.csv"), mapTotal("qty * ${rate}"), load("load", "t", keepAll)}, "read > map", "map > load")}
	e.parent = f.Record(e.document)
	e.edit(`"default": -1`, `"default": 3`)
	e.replay()
	require.Equal(t, "6", f.Exec("select total from t"))
}

func TestAMapperThatCannotWorkIsFoundBeforeTheReplay(t *testing.T) {
	e := loadOrders(t, scripttest.New(t).WithProject(), "")
	e.edit("qty * 10", "quantity * 10")
	e.requireRefused("quantity")
}

func TestTypedRowsCannotStartAgain(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (qty integer, total integer check (total > 0))")
	grid := node("grid", "rows", `"columns": [{"name": "qty", "type": "integer"}], "rows": [[1], [-1]]`)
	e := runToEdit(t, f, []string{grid, mapTotal("qty * 10"), load("load", "t", keepAll)}, "grid > map", "map > load")
	e.edit("qty * 10", "abs(qty) * 10")
	e.requireRefused("run 1 did not keep them as they were read")
}

func TestTheRejectsOfACalledScriptGoThroughItsCorrection(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t" + orderTable)
	f.Write("in.csv", ordersWithReturns)
	child := func(total string) string {
		return scriptOf("", []string{read("read", "in.csv"), mapTotal(total), load("load", "t", keepAll)}, "read > map", "map > load")
	}
	called(f, "child.json", child("qty * 10"))
	e := runToEdit(t, f, []string{node("call", "script.run", `"script": "child.json"`)})
	called(f, "child.json", child("abs(qty) * 10"))
	e.replay()
	require.Equal(t, rightOrders, f.Rows("select * from t order by id"))
}

func TestATablesRejectsHaveItsKeyAndStartAgainWhole(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table t" + orderTable + `create table source (id integer primary key, qty integer, note text);
			insert into source values (10, 2, 'a'), (20, -3, null), (30, -4, ''), (40, -5, '"x|y"')`)
		e := runToEdit(t, f, []string{
			node("read", "table.read", `"connection": "db", "table": "source"`), mapTotal("qty * 10"), load("load", "t", keepAll),
		}, "read > map", "map > load")
		require.Equal(t, "source (id = 20)", e.parent.Rejects[0].Place())
		require.Equal(t, "id = 20", e.replay().Rejects[0].Key)

		e.edit("qty * 10", "abs(qty) * 10")
		e.replay()
		require.Equal(t, `10,a,20 20,NULL,30 30,,40 40,"x|y",50`, f.Rows("select id, note, total from t order by id"))
	})
}

func TestTheRejectsOfAWatermarkStartAgainOnlyForTheirTarget(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t" + orderTable + `create table copy (id integer, qty integer, note text, total integer);
		create table source (id integer primary key, qty integer, note text); insert into source values (1, 2, 'a'), (2, -3, 'b')`)
	e := runToEdit(t, f, []string{
		node("read", "table.read", `"connection": "db", "table": "source", "watermark": "id"`), mapTotal("qty * 10"),
		load("load", "t", keepAll), load("other", "copy", keepAll),
	}, "read > map", "map > load", "map > other")

	e.edit("qty * 10", "abs(qty) * 11")
	require.Contains(t, e.check(engine.CheckInput).FullRun[0], "does not read these again unless the watermark is reset")
	e.edit("* 11", "* 10")
	e.replayAnyway("the table copy would hold a mixture")
	require.Zero(t, f.Record(e.document).Read)
	require.Equal(t, "1,20 2,30", f.Rows("select id, total from t order by id"))
	require.Equal(t, "1 2", f.Rows("select id from copy order by id"))
}

// A wrong load, a correction and a replay give the table that a right load gives, in every format.
func TestACorrectedReplayEqualsARightLoad(t *testing.T) {
	outer := t
	rapid.Check(t, func(t *rapid.T) {
		f := scripttest.New(outer).WithProject()
		const columns = " (id integer, qty integer, note text, day date, price decimal(8,2), total integer check (total > 0));"
		f.Exec("create table t" + columns + "create table clean" + columns +
			"create table source (id integer, qty integer, note text, day date, price decimal(8,2))")
		for id := range rapid.IntRange(1, 5).Draw(t, "rows") {
			note := rapid.SampledFrom([]string{"null", "''", "' a '", `'"q", |'`, "'007'", "'é\n='", `'\x00'`}).Draw(t, "note")
			qty := rapid.SampledFrom([]int{-7, -1, 3}).Draw(t, "qty")
			day := rapid.SampledFrom([]string{"null", "'2026-02-01'"}).Draw(t, "day")
			price := rapid.SampledFrom([]string{"null", "1.25"}).Draw(t, "price")
			f.Exec(fmt.Sprintf("insert into source values (%d, %d, %s, %s, %s)", id, qty, note, day, price))
		}

		path := "in." + rapid.SampledFrom([]string{"csv", "tsv", "jsonl", "json", "xlsx", "parquet"}).Draw(t, "format")
		f.MustRun(scriptOf("", []string{node("read", "table.read", `"connection": "db", "table": "source"`), write("write", path)},
			"read > write"))
		f.MustRun(scriptOf("", []string{read("read", path), mapTotal("abs(qty)"), load("load", "clean", "")}, "read > map", "map > load"))

		e := runToEdit(outer, f, []string{read("read", path), mapTotal("qty + 0"), load("load", "t", keepAll)}, "read > map", "map > load")
		e.edit("qty + 0", "abs(qty)")
		e.replay()
		require.Equal(t, f.Rows("select * from clean order by id"), f.Rows("select * from t order by id"))
	})
}

func TestAnEditCannotSendARowPastItsFix(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t" + orderTable + "create table returns (id integer, qty integer, note text)")
	f.Write("in.csv", ordersWithReturns)
	e := runToEdit(t, f, []string{
		read("read", "in.csv"), node("split", "filter", `"condition": "qty > -4"`), mapTotal("qty * 10"),
		load("load", "t", keepAll), load("other", "returns", keepAll),
	}, "read > split", "split > map", "map > load", "split.unmatched > other")
	fix(t, f, e.parent, "in.csv", 3, errordata.Fix{Field: "note", Text: "mine"})

	e.edit("qty > -4", "qty > 0")
	e.requireRefused(`they could now go to node "other" without the fixes that were made to them at node "load"`)
	require.Equal(t, "4", f.Rows("select id from returns"))

	e.edit("qty > 0", "qty > -4", "qty * 10", "abs(qty) * 10")
	e.replay()
	require.Equal(t, "mine", f.Exec("select note from t where id = 2"), "an edit after the Filter cannot turn the row aside")
}
