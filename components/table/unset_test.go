package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/scripttest"
)

const upsertByID = `"mode": "upsert", "key": ["id"]`

func upsertingJSON(members ...string) string {
	return strings.Replace(scripttest.Loading(append(members, upsertByID)...), "in.csv", "in.jsonl", 1)
}

func withTools(f *scripttest.Folder) {
	f.Exec("drop table if exists t; create table t (id integer primary key, name text not null, qty integer); " +
		"insert into t values (1, 'awl', 5), (2, 'adze', 6)")
}

func TestAnUpsertFromJSONChangesOnlyTheKeysThatARecordHas(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		withTools(f)
		f.Write("in.jsonl", `{"id":1,"qty":7}`+"\n"+`{"id":2,"name":"axe","qty":null}`+"\n"+`{"id":3,"name":"saw"}`+"\n"+`{"id":4,"qty":1}`)
		script := upsertingJSON(`"max_errors": 1`)
		require.Equal(t, []int64{4}, f.Rehearse(script).RejectLines())
		require.Equal(t, "1,awl,5 2,adze,6", f.Rows("select * from t order by 1"))
		require.Equal(t, []int64{4}, f.MustRun(script).RejectLines(), "a new row has no stored name to keep")
		require.Equal(t, "1,awl,7 2,axe,NULL 3,saw,NULL", f.Rows("select * from t order by 1"))
	})
}

func TestANullObjectBlanksItsFlattenedMembers(t *testing.T) {
	f := scripttest.New(t)
	f.Exec(`create table t (id integer primary key, "home.city" text); insert into t values (1, 'Rome'), (2, 'Oslo'), (3, 'Bern')`)
	f.Write("in.jsonl", `{"id":1,"home":null}`+"\n"+`{"id":2,"home":{"city":"Riga"}}`+"\n"+`{"id":3}`)
	f.MustRun(strings.Replace(upsertingJSON(), `"in.jsonl"`, `"in.jsonl", "flatten": true`, 1))
	require.Equal(t, "1,NULL 2,Riga 3,Bern", f.Rows("select * from t order by 1"))
}

func TestAMissingKeyStaysMissingThroughASort(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		withTools(f)
		f.Write("in.jsonl", `{"id":2,"name":"axe"}`+"\n"+`{"id":1,"qty":7}`)
		f.MustRun(`{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.jsonl"}},
			{"id": "sort", "type": "sort", "properties": {"by": [{"column": "id"}]}},
			{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", ` + upsertByID + `}}],
			"links": [{"from": "read", "to": "sort"}, {"from": "sort", "to": "load"}]}`)
		require.Equal(t, "1,awl,7 2,axe,6", f.Rows("select * from t order by 1"))
	})
}

func TestAMissingKeyStaysMissingInAReplay(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		withTools(f)
		f.Exec("create unique index one_of_each on t (name)")
		f.Write("in.jsonl", `{"id":1,"qty":7}`+"\n"+`{"id":2,"name":"awl"}`)
		first := f.Record(upsertingJSON(`"max_errors": 1`))
		require.Equal(t, []int64{2}, first.RejectLines())
		f.Exec("drop index one_of_each")
		require.EqualValues(t, 1, f.Replay(first).Loaded)
		require.Equal(t, "1,awl,7 2,awl,6", f.Rows("select * from t order by 1"))
	})
}

func TestRecordsOfOneKeyApplyInOrder(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table t (id integer primary key, a integer, b integer)")
		value := rapid.SampledFrom([]string{"", "null", "1", "2"})
		rapid.Check(t, func(t *rapid.T) {
			f.Exec("delete from t; insert into t values (0, 9, 9), (1, 9, 9)")
			stored, text := [2][2]string{{"9", "9"}, {"9", "9"}}, ""
			for _, id := range rapid.SliceOfN(rapid.IntRange(0, 1), 1, 6).Draw(t, "ids") {
				text += fmt.Sprintf(`{"id":%d`, id)
				for column, key := range []string{"a", "b"} {
					if own := value.Draw(t, key); own != "" {
						text += fmt.Sprintf(",%q:%s", key, own)
						stored[id][column] = strings.ToUpper(own)
					}
				}
				text += "}\n"
			}

			f.Write("in.jsonl", text)
			require.Nil(t, f.Run(upsertingJSON()).Error)
			require.Equal(t, fmt.Sprintf("0,%s,%s 1,%s,%s",
				stored[0][0], stored[0][1], stored[1][0], stored[1][1]), f.Rows("select * from t order by 1"))
		})
	})
}

func TestAnObjectThatIsAlwaysNullBlanksItsFlattenedMembers(t *testing.T) {
	f := scripttest.New(t)
	f.Exec(`create table t (id integer primary key, "HOME.city" text, homeland text)`)
	f.Exec(`insert into t values (1, 'Rome', 'it'), (2, 'Oslo', 'no')`)
	f.Write("in.jsonl", `{"id":1,"home":null}`+"\n"+`{"id":2}`)
	f.MustRun(strings.Replace(upsertingJSON(), `"in.jsonl"`, `"in.jsonl", "flatten": true`, 1))
	require.Equal(t, "1,NULL,it 2,Oslo,no", f.Rows("select * from t order by 1"))
}

func TestASyncAndItsReplayTakeAMissingKeyForNull(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer primary key, name text, qty integer); insert into t values (1, 'awl', 5), (2, 'adze', 6)")
	f.Write("in.jsonl", `{"id":1,"name":"awl"}`+"\n"+`{"id":2,"qty":"many"}`)
	first := f.Record(strings.Replace(upsertingJSON(`"max_errors": 1`), `"upsert"`, `"sync"`, 1))
	require.Equal(t, "1,awl,NULL 2,adze,6", f.Rows("select * from t order by 1"))

	f.Fix(first, "many", "qty", "7")
	require.Nil(t, f.Replay(first).Error)
	require.Equal(t, "1,awl,NULL 2,NULL,7", f.Rows("select * from t order by 1"))
}
