package tablewriter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
)

const (
	updating = `"mode": "update", "key": ["id"], "max_errors": -1`
	deleting = `"mode": "delete", "key": ["id"], "max_errors": -1`
)

func TestUpdateAndDeleteGoByKey(t *testing.T) {
	on(t, allKinds, func(t *testing.T, db database) {
		db.create("id integer, qty integer, note varchar(9), must integer NOT NULL")
		succeeds(t, db.Load("id,qty,note,must\n1,10,a,0\n2,20,b,0\n2,20,b,1\n3,30,c,0\n"))

		db.Write("in.csv", "id,qty,note\n1,5,x\n2,,it's\n9,90,z\n,1,z\n1,11,y\n3,31,much too long\n")
		require.EqualValues(t, 3, succeeds(t, db.Rehearse(scripttest.Loading(updating))).Nodes["load"].Written)
		require.Equal(t, "1,10,a,0 2,20,b,0 2,20,b,1 3,30,c,0", db.Rows("SELECT * FROM t ORDER BY id, must"))

		result := succeeds(t, db.Record(scripttest.Loading(updating)))
		require.True(t, strings.HasPrefix(result.RejectCodes(), "no_such_row null_not_allowed"), result.RejectCodes())
		require.Equal(t, "1,11,y,0 2,NULL,it's,0 2,NULL,it's,1", db.Rows("SELECT * FROM t WHERE id < 3 ORDER BY id, must"))

		require.Equal(t, "too_many_errors", db.Load("id\n1\n9\n", `"mode": "delete", "key": ["id"]`).FailureType())
		result = succeeds(t, db.Load("other,id\nx,2\ny,9\nz,2\n", deleting, `"on_missing": "filter"`))
		require.Equal(t, "2", result.Variable("load.deleted_count"))
		require.Equal(t, [3]int64{2, 1, 0}, [3]int64{result.Loaded, result.Filtered, result.Rejected})
		require.Equal(t, "1 3", db.Rows("SELECT id FROM t ORDER BY id"))
	})
}

func TestUpdateAndDeleteManyRowsByTwoColumns(t *testing.T) {
	on(t, realKinds, func(t *testing.T, db database) {
		db.create("day date, code varchar(9), price numeric(6,2), PRIMARY KEY (day, code)")
		rows := func(step int, price string) string {
			csv := "day,code,price\n"
			for i := 0; i < 1500; i += step {
				csv += fmt.Sprintf("2026-01-%02d,c%d,%d.%s\n", i%3+1, i/3, i, price)
			}
			return csv
		}

		succeeds(t, db.Load(rows(1, "00")))
		require.Equal(t, "750", succeeds(t, db.Load(rows(2, "25"), `"mode": "update"`)).Variable("load.updated_count"))
		require.Equal(t, "0 0 0 750", counts(t, db.Load(rows(2, "25"), syncing, `"scope": "price <> round(price)"`)))
		succeeds(t, db.Load(rows(2, "xx"), `"mode": "delete"`))
		require.Equal(t, "750,562500", db.Rows("SELECT count(*), CAST(sum(price) AS integer) FROM t"))
	})
}

func TestARowThatBreaksAConstraintIsRejected(t *testing.T) {
	on(t, append([]string{"oracle"}, realKinds...), func(t *testing.T, db database) {
		if db.kind == "oracle" {
			db.create("id integer PRIMARY KEY, qty integer NOT NULL")
			succeeds(t, db.Load("id,qty\n1,1\n2,2\n"))
			require.Equal(t, "null_not_allowed", succeeds(t, db.Load("id,qty\n1,5\n2,\n", updating)).RejectCodes())
			return
		}

		db.create("id integer PRIMARY KEY, qty integer CHECK (qty > 0)")
		db.Exec("CREATE TABLE child (id integer, FOREIGN KEY (id) REFERENCES t (id))")
		db.Exec("INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); INSERT INTO child VALUES (2)")
		require.Equal(t, "check_violation", succeeds(t, db.Load("id,qty\n1,5\n2,-1\n3,7\n", updating)).RejectCodes())
		require.Equal(t, "1,5 2,2 3,7", db.Rows(allRows))
		require.Equal(t, "foreign_key_violation", succeeds(t, db.Load("id\n1\n2\n3\n", deleting)).RejectCodes())
		require.Equal(t, "2,2", db.Rows(allRows))
	})
}

func TestAnUpdateThatATriggerSwallowsFails(t *testing.T) {
	db := openDatabase(t, "sqlite")
	db.create(idAndQty)
	db.Exec("INSERT INTO t VALUES (1, 1), (2, 2)")
	for _, verb := range []string{"UPDATE", "DELETE"} {
		db.Exec("CREATE TRIGGER keep_" + verb + " BEFORE " + verb + " ON t WHEN old.id = 2 BEGIN SELECT RAISE(IGNORE); END")
	}
	for _, mode := range []string{updating, deleting} {
		require.Equal(t, "verification_failed", db.Load("id,qty\n1,5\n2,6\n", mode).FailureType())
	}
	require.Equal(t, "1,1 2,2", db.Rows(allRows))
}

func TestAReplayedDeleteSparesARowThatWasLoadedSince(t *testing.T) {
	db := openDatabase(t, "sqlite")
	db.create(idAndQty)
	db.Write("in.csv", "id\n1\n")
	first := succeeds(t, db.Record(scripttest.Loading(deleting)))

	db.Write("in.csv", "id,qty\n1,1\n")
	succeeds(t, db.Record(scripttest.Loading(`"mode": "upsert"`)))
	require.Equal(t, "superseded", db.Replay(first).RejectCodes())
	require.Equal(t, "1,1", db.Rows(allRows))
}

const lookingUp = `{"nodes": [
	{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
	{"id": "known", "type": "table.read", "properties": {"connection": "db", "table": "t"}},
	{"id": "find", "type": "lookup", "properties": {"keys": [{"column": "code"}], "fetch": %q, "on_missing": "null", %s}},
	{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": %q, "create": true, "max_errors": -1}}],
	"links": [{"from": "read", "to": "find"}, {"from": "known", "to": "find.reference"}, {"from": "find", "to": "load"}]}`

func TestLookupFetchesOnlyTheKeysThatItNeeds(t *testing.T) {
	on(t, allKinds, func(t *testing.T, db database) {
		db.create("code varchar(9), lo integer, hi integer, qty integer")
		known, rows := "code,lo,hi,qty\n", "n,code\n1,C1\n2,\n3,o'x\n"
		for i := range 1000 {
			known += fmt.Sprintf("c%d,0,700,%d\nc%[1]d,700,,-%[1]d\n", i, i)
		}
		for i := range 1200 {
			rows += fmt.Sprintf("%d,c%d\n", i+4, i%600)
		}
		succeeds(t, db.Load(known))
		db.Write("in.csv", rows)

		const byRange = `"range_column": "n", "range_from": "lo", "range_to": "hi"`
		whole := succeeds(t, db.Record(fmt.Sprintf(lookingUp, "all", byRange, "whole")))
		needed := succeeds(t, db.Record(fmt.Sprintf(lookingUp, "needed", byRange, "needed")))
		require.EqualValues(t, 2000, whole.Nodes["known"].Read)
		require.EqualValues(t, 1200, needed.Nodes["known"].Read)
		require.Equal(t, db.Rows("SELECT * FROM whole ORDER BY 1"), db.Rows("SELECT * FROM needed ORDER BY 1"))

		succeeds(t, db.Rehearse(fmt.Sprintf(lookingUp, "needed", byRange, "needed")))
		s := db.Parse(fmt.Sprintf(lookingUp, "needed", byRange, "needed"))
		preview, err := db.Engine().Preview(t.Context(), s, "find", engine.PreviewOptions{Limit: 5})
		require.NoError(t, err)
		require.Equal(t, []string{"5", "c1", "1"}, scripttest.Texts(preview.Rows)[4])
	})
}

func TestLookupReadsWholeATableThatItsStageWrites(t *testing.T) {
	db := openDatabase(t, "sqlite")
	db.create("code varchar(9), qty integer")
	db.Exec("INSERT INTO t VALUES ('a', 1), ('b', 2)")
	db.Write("in.csv", "code\na\n")
	result := succeeds(t, db.Run(fmt.Sprintf(lookingUp, "needed", `"on_multiple": "reject"`, "t")))
	require.Contains(t, result.Log, "reading every row")
	require.Equal(t, "a,1 a,1 b,2", db.Rows(allRows))
}

func TestUpdateTakesTheDatabasesOwnTypes(t *testing.T) {
	db := openDatabase(t, "postgres")
	db.create("id real, token uuid, price money, tags int[], doc jsonb")
	const one, two = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12"
	succeeds(t, db.Load("id,token\n0.1,"+one+"\n0.5,"+two+"\n"))
	require.Zero(t, succeeds(t, db.Load("id,price,tags,doc\n0.1,-1.5,[1],{}\n0.5,1000,\"[2,3]\",[]\n", updating)).Rejected)
	require.Equal(t, "-1.50,1,{} 1000.00,2,[]", db.Rows("SELECT price::numeric, tags[1], doc FROM t ORDER BY id"))

	result := succeeds(t, db.Load("token\njunk\n"+strings.ToUpper(one)+"\n", `"mode": "delete", "key": ["token"], "max_errors": 1`))
	require.Equal(t, "invalid_value", result.RejectCodes())
	require.Equal(t, two, db.Rows("SELECT token FROM t"))
}

func TestLookupFindsWhatTheDatabaseWould(t *testing.T) {
	for _, c := range []struct{ kind, as, stored, other string }{
		{"postgres", "char(5)", "ab", "abc"},
		{"postgres", "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "junk"},
		{"mysql", "varchar(5) CHARACTER SET latin1", "é", "😀"},
	} {
		db := openDatabase(t, c.kind)
		db.create("code " + c.as + ", qty integer")
		db.Exec("INSERT INTO t VALUES ('" + c.stored + "', 7)")
		db.Write("in.csv", "n,code\n1,"+c.stored+"\n2,"+c.other+"\n")
		for _, fetch := range []string{"all", "needed"} {
			script := fmt.Sprintf(lookingUp, fetch, `"on_multiple": "reject"`, "by_"+fetch)
			succeeds(t, db.Run(script))
			require.Equal(t, "1,7 2,NULL", db.Rows("SELECT n, qty FROM by_"+fetch+" ORDER BY 1"), c.as)

			preview, err := db.Engine().Preview(t.Context(), db.Parse(script), "find", engine.PreviewOptions{})
			require.NoError(t, err)
			require.Equal(t, "7", scripttest.Texts(preview.Rows)[0][2])
		}
	}
}
