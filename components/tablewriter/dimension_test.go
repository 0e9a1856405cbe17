package tablewriter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/scripttest"
)

const (
	retiring        = `"retire_absent": true`
	overwritingMail = `"overwrite": ["mail"]`
	byColumn        = `"as_of": "changed"`
)

func on2026(day string) string { return `"as_of": "2026-` + day + `"` }

func dimensionScript(members ...string) string {
	members = append(members, `"key": ["id"], "create": true, "max_errors": -1`)
	return strings.Replace(scripttest.Loading(members...), "table.write", "dimension.write", 1)
}

func (db database) keepHistory(csv string, members ...string) scripttest.Result {
	db.Write("in.csv", csv)
	return db.Record(dimensionScript(members...))
}

// history leaves out the year, and writes each flag as SQLite does.
func (db database) history(columns string) string {
	rows := db.Rows("SELECT " + columns + ", valid_from, valid_to, is_current FROM t ORDER BY id, valid_from")
	return strings.NewReplacer("2026-", "", " 00:00:00", "", "true", "1", "false", "0").Replace(rows)
}

func TestDimensionKeepsHistory(t *testing.T) {
	on(t, allKinds, func(t *testing.T, db database) {
		night := func(day, csv string) scripttest.Result {
			return succeeds(t, db.keepHistory("id,city,mail\n"+csv, on2026(day), overwritingMail, retiring))
		}

		db.Write("in.csv", "id,city,mail\n1,Oslo,a\n")
		succeeds(t, db.Rehearse(dimensionScript(on2026("01-01"))))
		night("01-01", "1,Oslo,a\n2,,b\n3,Rome,c\n4,,d\n")

		const second = "1,Bergen,new\n2,Pau,b\n4,,d\n4,,d\n5,Bern,e\n"
		db.Write("in.csv", "id,city,mail\n"+second)
		rehearsal := succeeds(t, db.Rehearse(dimensionScript(on2026("02-01"), overwritingMail, retiring)))
		require.Equal(t, "2", rehearsal.Variable("load.version_count"))
		require.Equal(t, "wrote t: new keys: 1, further versions: 2, versions altered in place: 1, keys retired: 1, rows unchanged: 2",
			remarks(night("02-01", second)))

		const want = "1,1,Oslo,new,01-01,02-01,0 5,1,Bergen,new,02-01,NULL,1 2,2,NULL,b,01-01,02-01,0 6,2,Pau,b,02-01,NULL,1 " +
			"3,3,Rome,c,01-01,02-01,0 4,4,NULL,d,01-01,NULL,1 7,5,Bern,e,02-01,NULL,1"
		require.Equal(t, want, db.history("t_key, id, city, mail"))

		require.Zero(t, night("02-01", second).Loaded)
		require.Zero(t, night("02-02", second).Loaded)
		require.Zero(t, night("01-01", "1,Oslo,a\n2,,b\n3,Rome,c\n4,,d\n").Loaded, "an old snapshot neither overwrites nor retires")
		require.Equal(t, want, db.history("t_key, id, city, mail"))

		night("03-01", second+"3,Rome,c\n")
		require.Contains(t, db.history("id, city"), "3,Rome,01-01,02-01,0 3,Rome,03-01,NULL,1")
	})
}

func TestDimensionTakesSeveralAndLateChanges(t *testing.T) {
	on(t, allKinds, func(t *testing.T, db database) {
		succeeds(t, db.keepHistory("id,city,changed\n1,C,2026-03-01\n1,A,2026-01-15\n2,X,2026-01-15\n", byColumn))
		result := succeeds(t, db.keepHistory(
			"id,city,changed\n1,B,2026-02-01\n1,Z,2026-01-01\n2,Y,2026-04-01\n2,W,2026-04-01\n3,V,\n", byColumn))
		require.Equal(t, "duplicate_key duplicate_key null_not_allowed", result.RejectCodes())
		require.Equal(t, "1,Z,01-01,01-15,0 1,A,01-15,02-01,0 1,B,02-01,03-01,0 1,C,03-01,NULL,1 2,X,01-15,NULL,1", db.history("id, city"))
	})
}

func TestALateSnapshotLeavesWhatALaterOneConfirmed(t *testing.T) {
	db := openDatabase(t, "sqlite")
	succeeds(t, db.keepHistory("id,city\n1,A\n2,X\n", on2026("01-01"), retiring))
	succeeds(t, db.keepHistory("id,city\n1,A\n2,Y\n", on2026("03-01"), retiring))
	succeeds(t, db.keepHistory("id,city\n1,B\n3,N\n", on2026("02-01"), retiring))
	require.Equal(t, "1,A,01-01,02-01,0 1,B,02-01,03-01,0 1,A,03-01,NULL,1 2,X,01-01,03-01,0 2,Y,03-01,NULL,1 3,N,02-01,03-01,0",
		db.history("id, city"))
}

func TestANightThatIsRunAgainIsCorrected(t *testing.T) {
	db := openDatabase(t, "sqlite")
	succeeds(t, db.keepHistory("id,city\n1,A\n2,X\n", on2026("01-01"), retiring))
	succeeds(t, db.keepHistory("id,city\n1,wrong\n", on2026("02-01"), retiring))
	succeeds(t, db.keepHistory("id,city\n1,B\n2,X\n", on2026("02-01"), retiring))
	require.Equal(t, "1,1,A,01-01,02-01,0 3,1,B,02-01,NULL,1 2,2,X,01-01,NULL,1", db.history("t_key, id, city"))
}

func TestDimensionRetiresNoKeyOnAPartialInput(t *testing.T) {
	db := openDatabase(t, "sqlite")
	succeeds(t, db.keepHistory("id,qty\n1,1\n2,2\n3,3\n4,4\n", retiring))
	require.Equal(t, "empty_input", db.keepHistory("id,qty\n", retiring).FailureType())
	require.Equal(t, "partial_input", db.keepHistory("id,qty\n1,1\n", retiring).FailureType())

	filtered := strings.Replace(dimensionScript(retiring), `"path": "in.csv"`, `"path": "in.csv"}}, `+
		`{"id": "some", "type": "filter", "properties": {"condition": "id < 4"`, 1)
	filtered = strings.Replace(filtered, `"to": "load"`, `"to": "some"}, {"from": "some", "to": "load"`, 1)
	require.Equal(t, "partial_input", db.Run(filtered).FailureType())

	rejecting := succeeds(t, db.keepHistory("id,qty\n1,1\n2,x\n3,3\n", retiring))
	require.Equal(t, "1 2 3", db.Rows("SELECT id FROM t WHERE is_current ORDER BY 1"))
	db.Replay(rejecting)
	succeeds(t, db.keepHistory("id,qty\n1,1\nx,2\n", retiring))
	require.Equal(t, "1 2 3", db.Rows("SELECT id FROM t WHERE is_current ORDER BY 1"), "a reject with no key may stand for any")

	succeeds(t, db.keepHistory("id,qty\n", retiring, `"max_retired_percent": 100`))
	require.Equal(t, "4,0", db.Rows("SELECT count(*), sum(is_current) FROM t"))
}

func TestDimensionFitsATableOfItsUsers(t *testing.T) {
	on(t, realKinds, func(t *testing.T, db database) {
		surrogate := map[string]string{
			"sqlite": "integer", "postgres": "bigint GENERATED ALWAYS AS IDENTITY", "mysql": "bigint AUTO_INCREMENT",
		}[db.kind]
		db.create("sk " + surrogate + " PRIMARY KEY, id varchar(5), price numeric(6,2), valid_from date, valid_to date, is_current char(1)")
		const high = `"open_end": "9999-12-31"`
		succeeds(t, db.keepHistory("id,price\na,1.5\nb,2\n", on2026("01-01"), high))
		succeeds(t, db.keepHistory("id,price\na,1.50\nb,2.25\n", on2026("02-01"), high))
		require.Equal(t, "1,a,01-01,9999-12-31,Y 2,b,01-01,02-01,N 3,b,02-01,9999-12-31,Y", db.history("sk, id"))
		require.Contains(t, db.keepHistory("id,price\nc,1\n", on2026("03-01")).Error.Message, "open_end")

		db.Exec("DROP TABLE t")
		db.create("id integer, city varchar(9), valid_from date, valid_to date, is_current boolean")
		succeeds(t, db.keepHistory("id,city\n1,A\n2,X\n", on2026("01-01")))
		succeeds(t, db.keepHistory("id,city\n1,B\n2,Y\n", on2026("02-01")))
		require.Equal(t, "1,A,01-01,02-01,0 1,B,02-01,NULL,1 2,X,01-01,02-01,0 2,Y,02-01,NULL,1", db.history("id, city"))

		db.Exec("UPDATE t SET valid_to = NULL, is_current = true")
		require.Equal(t, "verification_failed", db.keepHistory("id,city\n1,C\n", on2026("03-01")).FailureType())
	})
}

func TestDimensionWithNoTimeGoesByTheClock(t *testing.T) {
	on(t, allKinds, func(t *testing.T, db database) {
		for _, city := range []string{"A", "B", "B", "A"} {
			succeeds(t, db.keepHistory("id,city\n1,"+city+"\n"))
		}
		require.Equal(t, "A B A", db.Rows("SELECT city FROM t ORDER BY valid_from"))
	})
}

// Each change differs from all others, so that no project is needed to place a late one.
func TestTheOrderOfLoadsDoesNotChangeTheHistory(t *testing.T) {
	db := openDatabase(t, "sqlite")
	rapid.Check(t, func(t *rapid.T) {
		db.Exec("DROP TABLE IF EXISTS t")
		changes := rapid.SliceOfNDistinct(rapid.IntRange(0, 26), 1, 12, rapid.ID).Draw(t, "changes")
		day := func(change int) string { return fmt.Sprintf("01-%02d", change%9+1) }
		for load := range slices.Chunk(changes, rapid.IntRange(1, 12).Draw(t, "load")) {
			csv := "id,city,mail,changed\n"
			for _, change := range load {
				csv += fmt.Sprintf("%d,c%d,m%[2]d,2026-%s\n", change/9, change, day(change))
			}

			db.Write("in.csv", csv)
			script := dimensionScript(byColumn, overwritingMail)
			require.EqualValues(t, len(load), succeeds(t, db.Run(script)).Loaded)
			require.Zero(t, succeeds(t, db.Run(script)).Loaded)
		}

		slices.Sort(changes)
		var want []string
		for i, change := range changes {
			last := i
			for last+1 < len(changes) && changes[last+1]/9 == change/9 {
				last++
			}

			end := "NULL,1"
			if last > i {
				end = day(changes[i+1]) + ",0"
			}
			want = append(want, fmt.Sprintf("c%d,m%d,%s,%s", change, changes[last], day(change), end))
		}
		require.Equal(t, strings.Join(want, " "), db.history("city, mail"))
	})
}

func TestDimensionComparesValuesAsTheyAreStored(t *testing.T) {
	db := openDatabase(t, "postgres")
	db.create("id char(5), code char(3), doc jsonb, ratio real, token uuid, price money, valid_from date, valid_to date")
	const row = `AB,NO,"{""b"":1.0,""a"":2}",0.1,A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11,`
	for i, price := range []string{"1.5", "1.50", "2"} {
		succeeds(t, db.keepHistory("id,code,doc,ratio,token,price\n"+row+price+"\n", on2026(fmt.Sprint("01-0", i+1)), retiring))
	}
	require.Equal(t, "2026-01-01,2026-01-03 2026-01-03,NULL", db.Rows("SELECT valid_from, valid_to FROM t ORDER BY 1"))
}

func TestEndingAVersionKeepsItsStart(t *testing.T) {
	db := openDatabase(t, "mysql")
	db.create("id int, city text, valid_from datetime DEFAULT current_timestamp ON UPDATE current_timestamp, " +
		"valid_to datetime, is_current int")
	succeeds(t, db.keepHistory("id,city\n1,A\n", on2026("01-01")))
	succeeds(t, db.keepHistory("id,city\n1,B\n", on2026("02-01")))
	require.Equal(t, "A,01-01,02-01,0 B,02-01,NULL,1", db.history("city"))
}

func TestAReplayDoesNotBringBackARetiredKey(t *testing.T) {
	db := openDatabase(t, "sqlite")
	succeeds(t, db.keepHistory("id,qty\n1,1\n2,1\n", retiring))
	rejecting := succeeds(t, db.keepHistory("id,qty\n1,1\n2,x\n", retiring))
	succeeds(t, db.keepHistory("id,qty\n1,1\n", retiring))

	db.Fix(rejecting, "x", "qty", "5")
	require.Equal(t, "superseded", db.Replay(rejecting).RejectCodes())
	require.Equal(t, "1", db.Rows("SELECT id FROM t WHERE is_current"))
}
