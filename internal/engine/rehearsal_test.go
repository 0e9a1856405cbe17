package engine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
)

const shopTables = `
	create table customers (id integer primary key, name varchar(5) not null);
	create table orders (id integer primary key, customer integer references customers, code varchar(8),
		amount decimal(6,2) check (amount >= 0), day date);
	create unique index one_code on orders (lower(code)) where amount > 1;
	insert into customers values (1, 'old'), (2, 'old');
	insert into orders values (1, 1, 'C1', 5, null), (2, 2, 'C2', 5, null), (3, null, 'C3', 0, null)`

// dirtyShop writes two files in which about a third of the rows break one rule or another.
func dirtyShop(f *scripttest.Folder, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	usually := func(good string, bad ...string) string {
		if random.IntN(12) == 0 {
			return bad[random.IntN(len(bad))]
		}
		return good
	}
	customers, orders := "id,name\n", "id,customer,code,amount,day\n"
	for i := range 30 {
		customers += fmt.Sprintf("%s,%s\n", usually(fmt.Sprint(i+3), "1", "5"), usually("new", "", "too long"))
	}

	for i := range 150 {
		orders += strings.Join([]string{
			usually(fmt.Sprint(i+4), "1", "2", "7", "x", ""), usually(fmt.Sprint(1+random.IntN(32)), "99", ""),
			usually(fmt.Sprint("N", i), "c1", "c3", "n5", "123456789"),
			usually("12.50", "-1", "1.005", "12345.00", "0.5"), usually("2026-01-31", "2026-02-30"),
		}, ",") + "\n"
	}

	f.Write("customers.csv", customers)
	f.Write("orders.csv", orders)
}

func verdicts(result scripttest.Result) (lines []string) {
	for _, r := range result.Rejects {
		lines = append(lines, fmt.Sprint(r.File, ":", r.Line, " ", r.Node, " ", r.Field, " ", r.Code))
	}
	slices.Sort(lines)
	return lines
}

func TestARehearsalPredictsExactlyTheRejectsOfTheRun(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		codes := map[string]bool{}
		for seed, mode := range []string{"append", "upsert", "replace", "append", "upsert"} {
			f.Exec("drop table if exists orders; drop table if exists customers;" + shopTables)
			dirtyShop(f, uint64(seed))
			script := scriptOf("", []string{
				read("a", "customers.csv"), load("customers", "customers", `"max_errors": -1`),
				read("b", "orders.csv"), load("orders", "orders", `"max_errors": -1, "key": ["id"], "mode": "`+mode+`"`),
			}, "a > customers", "b > orders", "customers.success > orders")
			const everything = "select id, code from orders union all select id, name from customers order by 1, 2"
			before := f.Rows(everything)
			rehearsal := f.Rehearse(script)
			require.Nil(t, rehearsal.Error)
			require.Equal(t, before, f.Rows(everything))

			run := f.Record(script)
			require.Equal(t, verdicts(run), verdicts(rehearsal), mode)
			require.Equal(t, run.Counts, rehearsal.Counts)
			for _, reject := range run.Rejects {
				codes[reject.Code] = true
			}
		}

		for _, code := range strings.Fields("invalid_integer too_long would_round out_of_range null_not_allowed duplicate_key " +
			"foreign_key_violation check_violation invalid_date") {
			require.True(t, codes[code], "the data has no %s", code)
		}
	})
}

func TestARehearsalTouchesNoSequenceTriggerTableOrFile(t *testing.T) {
	f := scripttest.New(t)
	f.Connections["db"] = testpg.URL(t)
	f.Exec(`create sequence calls; create function called() returns trigger language plpgsql as $$ begin perform nextval('calls');
		return new; end $$;
		create function counted(n int) returns boolean language sql as $$ select nextval('calls') > 0 $$;
		create table t (id serial primary key, other bigint generated always as identity, n int unique check (counted(n)));
		create trigger audit before insert on t for each row execute function called()`)
	f.Write("in.csv", "n\n1\n1\n2\n")
	result := f.Rehearse(scriptOf("", []string{
		read("read", "in.csv"), load("load", "t", `"max_errors": 1, "pre_sql": "create table side (n int)",
			"post_sql": "select nextval('calls')"`), write("out", "new/out.csv"),
		read("again", "new/out.csv"), load("made", "fresh", `"create": true`), sql("count", "select 7"),
	}, "read > load", "read > out", "again > made"))
	require.Nil(t, result.Error)
	require.Equal(t, "2 3 7",
		result.Variable("load.insert_count")+" "+result.Variable("made.insert_count")+" "+result.Variable("count.result"))
	require.Contains(t, result.Rehearsal.SQL, `CREATE TABLE "fresh" ("n" bigint)`)
	for _, what := range []string{"the trigger audit", "the check t_n_check", "was not run: create table side",
		"was not run: select nextval"} {
		require.Contains(t, strings.Join(result.Rehearsal.Unchecked, "\n"), what)
	}

	require.Equal(t, "0,0,1", f.Rows(`select pg_relation_size('t') as size, (select count(last_value) from pg_sequences) as used,
		(select count(*) from pg_tables where schemaname = 'public') as tables`))
	require.NoDirExists(t, f.Path("new"))
}

func TestARehearsalReadsPastTheLimitAndCreatesNoDatabase(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "n\n1\n1\n1\n2\n")
	result := f.Rehearse(scripttest.Loading(`"create": true, "key": ["n"]`))
	require.Equal(t, "too_many_errors", result.FailureType())
	require.Equal(t, runreport.Counts{Read: 4, Rejected: 2, RolledBack: 2}, result.Counts)
	left, err := os.ReadDir(f.Dir)
	require.NoError(t, err)
	require.Len(t, left, 1)
}

func TestAParallelLoadIsRehearsedWithoutItsTruncate(t *testing.T) {
	f := scripttest.New(t)
	f.Connections["db"] = testpg.URL(t)
	f.Exec("create table t (n int primary key); insert into t values (1)")
	f.Write("in.csv", "n\n1\n2\n2\n")
	result := f.Rehearse(scriptOf("", []string{read("read", "in.csv"),
		node("load", "parallel.load", `"connection": "db", "table": "t", "truncate": true`)}, "read > load"))
	require.Equal(t, runreport.Counts{Read: 3, Loaded: 2, Rejected: 1}, result.Counts)
	require.Equal(t, "1", f.Rows("select n from t"))
}
