package tablewriter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/incremental/dimensionlog"
)

func TestALateChangeLastsUntilALaterLoadRepeatedTheOldValues(t *testing.T) {
	on(t, allKinds, func(t *testing.T, db database) {
		succeeds(t, db.keepHistory("id,city,mail\n1,Oslo,jan\n2,Pau,jan\n", on2026("01-01"), overwritingMail))
		succeeds(t, db.keepHistory("id,city,mail\n1,Oslo,mar\n", on2026("03-01"), overwritingMail))
		succeeds(t, db.keepHistory("id,city,mail\n1,Oslo,apr\n", on2026("04-01"), overwritingMail))
		succeeds(t, db.keepHistory("id,city,mail\n1,Bergen,feb\n2,Rome,feb\n", on2026("02-01"), overwritingMail))

		const want = "1,Oslo,apr,01-01,02-01,0 1,Bergen,apr,02-01,03-01,0 1,Oslo,apr,03-01,NULL,1 " +
			"2,Pau,feb,01-01,02-01,0 2,Rome,feb,02-01,NULL,1"
		require.Equal(t, want, db.history("id, city, mail"))
		require.Zero(t, succeeds(t, db.keepHistory("id,city,mail\n1,Oslo,mar\n", on2026("03-01"), overwritingMail)).Loaded)
	})
}

func TestALateSnapshotEndsAtALaterOneThatChangedNothing(t *testing.T) {
	db := openDatabase(t, "sqlite")
	succeeds(t, db.keepHistory("id,city\n1,A\n2,X\n", on2026("01-01"), retiring))
	succeeds(t, db.keepHistory("id,city\n1,A\n2,X\n", on2026("03-01"), retiring))
	succeeds(t, db.keepHistory("id,city\n1,B\n", on2026("02-01"), retiring))
	require.Equal(t, "1,A,01-01,02-01,0 1,B,02-01,03-01,0 1,A,03-01,NULL,1 2,X,01-01,NULL,1", db.history("id, city"))
}

func TestALateChangeInDoubtStops(t *testing.T) {
	many := "id,city,mail\n"
	for id := range dimensionlog.MaxListed + 1 {
		many += fmt.Sprintf("%d,A,m\n", id)
	}

	for choice, want := range map[string]string{"until_next_load": "A B A", "until_next_version": "A B"} {
		db := openDatabase(t, "sqlite")
		late := func(row string, members ...string) string {
			return db.keepHistory("id,city,mail\n"+row+"\n", append(members, on2026("02-01"), overwritingMail)...).FailureType()
		}

		succeeds(t, db.keepHistory(many, on2026("01-01"), overwritingMail))
		succeeds(t, db.keepHistory(many, on2026("03-01"), overwritingMail))
		require.Empty(t, late("1,A,m\n5000,N,m"), "neither row depends on the later load")
		require.Equal(t, "late_change_in_doubt", late("1,B,m"))
		require.Equal(t, "late_change_in_doubt", late("1,A,older"))
		require.Empty(t, late("1,B,m", `"late_changes": "`+choice+`"`))
		require.Equal(t, want, db.Rows("SELECT city FROM t WHERE id = 1 ORDER BY valid_from"))
	}
}

func TestWithNoProjectTheTableTellsOfALaterLoad(t *testing.T) {
	db := openDatabase(t, "sqlite")
	night := func(day, rows string) string {
		db.Write("in.csv", "id,city\n"+rows)
		return db.Run(dimensionScript(on2026(day))).FailureType()
	}

	require.Empty(t, night("01-01", "1,A\n2,X\n"))
	require.Empty(t, night("03-01", "1,C\n2,X\n"))
	require.Empty(t, night("02-01", "1,B\n2,X\n"), "the next version of 1 ends its change")
	require.Equal(t, "late_change_in_doubt", night("02-01", "2,Y\n"))
}

func TestTheLoadsOfAnEmptiedTableDoNotCount(t *testing.T) {
	db := openDatabase(t, "sqlite")
	for _, day := range []string{"01-01", "03-01"} {
		succeeds(t, db.keepHistory("id,city\n1,A\n", on2026(day), retiring))
	}

	db.Exec("DELETE FROM t")
	succeeds(t, db.keepHistory("id,city\n1,A\n", on2026("01-01"), retiring))
	succeeds(t, db.keepHistory("id,city\n1,B\n", on2026("02-01"), retiring))
	require.Equal(t, "A,01-01,02-01,0 B,02-01,NULL,1", db.history("city"))
}

func TestEachDayHasTheLatestValuesWhateverTheOrderOfLoads(t *testing.T) {
	const days = 9
	type row struct{ id, day, city int }
	anyRow := rapid.Custom(func(t *rapid.T) row {
		return row{rapid.IntRange(0, 1).Draw(t, "id"), rapid.IntRange(1, days).Draw(t, "day"), rapid.IntRange(0, 1).Draw(t, "city")}
	})

	db := openDatabase(t, "sqlite")
	rapid.Check(t, func(t *rapid.T) {
		db.Exec("DROP TABLE IF EXISTS t")
		rows := rapid.SliceOfNDistinct(anyRow, 1, 8, func(r row) int { return r.id*days + r.day }).Draw(t, "rows")
		for load := range slices.Chunk(rows, rapid.IntRange(1, 3).Draw(t, "load")) {
			csv := "id,city,mail,changed\n"
			for _, r := range load {
				csv += fmt.Sprintf("%d,c%d,m%d,2026-01-0%[3]d\n", r.id, r.city, r.day)
			}
			succeeds(t, db.keepHistory(csv, byColumn, overwritingMail))
		}

		slices.SortFunc(rows, func(a, b row) int { return a.day - b.day })
		for day := 1; day <= days; day++ {
			var cities, mails [2]string
			for _, r := range rows {
				mails[r.id] = fmt.Sprint("m", r.day)
				if r.day <= day {
					cities[r.id] = fmt.Sprint("c", r.city)
				}
			}

			var want []string
			for id, city := range cities {
				if city != "" {
					want = append(want, city+","+mails[id])
				}
			}
			require.Equal(t, strings.Join(want, " "), db.Rows(fmt.Sprintf("SELECT city, mail FROM t "+
				"WHERE valid_from <= '2026-01-0%d' AND coalesce(valid_to, '9999') > '2026-01-0%[1]d' ORDER BY id", day)), "day %d", day)
		}
	})
}

func TestALateChangeIsInDoubtOnceVersionsHaveBeenDeleted(t *testing.T) {
	for _, members := range [][]string{nil, {retiring}} {
		db := openDatabase(t, "sqlite")
		night := func(day, rows string) string {
			return db.keepHistory("id,city\n"+rows, append(members, on2026(day))...).FailureType()
		}

		require.Empty(t, night("01-01", "1,A\n2,X\n3,Y\n"))
		require.Empty(t, night("03-01", "1,A\n2,X\n3,Y\n"))
		db.Exec("DELETE FROM t WHERE id = 2")
		require.Equal(t, "late_change_in_doubt", night("02-01", "1,B\n3,Y\n"))
		if members != nil {
			require.Equal(t, "late_change_in_doubt", night("02-01", "1,A\n"), "March may have had the key that would be retired")
		}
		require.Empty(t, night("04-01", "1,B\n3,Y\n"))
	}
}

func TestSnapshotsAndLoadsOfChangesShareATable(t *testing.T) {
	db := openDatabase(t, "sqlite")
	succeeds(t, db.keepHistory("id,city\n1,A\n2,A\n3,A\n4,A\n", on2026("01-01"), retiring))
	succeeds(t, db.keepHistory("id,city\n2,B\n3,A\n", on2026("03-01")))
	succeeds(t, db.keepHistory("id,city\n1,C\n5,N\n", on2026("02-01"), retiring))
	require.Equal(t, "1,C 2,B 3,A 5,N", db.Rows("SELECT id, city FROM t WHERE is_current ORDER BY id"), "March had only 2 and 3")

	succeeds(t, db.keepHistory("id,city\n1,C\n2,B\n3,A\n5,N\n", on2026("05-01"), retiring))
	succeeds(t, db.keepHistory("id,city\n1,D\n6,M\n", on2026("04-01")))
	succeeds(t, db.keepHistory("id,city,changed\n2,E,2026-04-01\n", byColumn))
	require.Equal(t, "1,C 2,B 3,A 5,N", db.Rows("SELECT id, city FROM t WHERE is_current ORDER BY id"), "May had every key")
}

func TestAStageKnowsTheEarlierLoadsOfItsTransaction(t *testing.T) {
	db := openDatabase(t, "sqlite")
	var nodes, links []string
	for i, night := range []string{"01-01,A", "03-01,A", "02-01,B"} {
		day, city, _ := strings.Cut(night, ",")
		db.Write(day+".csv", "id,city\n1,"+city+"\n")
		nodes = append(nodes, fmt.Sprintf(`{"id": "r%d", "type": "file.read", "properties": {"path": "%s.csv"}},
			{"id": "w%[1]d", "type": "dimension.write", "properties": {"connection": "db", "table": "t", "key": ["id"], %[3]s}}`,
			i, day, on2026(day)))
		links = append(links, fmt.Sprintf(`{"from": "r%d", "to": "w%[1]d"}`, i))
		if i > 0 {
			links = append(links, fmt.Sprintf(`{"from": "w%d.success", "to": "r%d.run"}`, i-1, i))
		}
	}

	db.create("id integer, city text, valid_from date, valid_to date, is_current boolean")
	succeeds(t, db.Record(fmt.Sprintf(`{"format": 1, "transaction": "script", "nodes": [%s], "links": [%s]}`,
		strings.Join(nodes, ","), strings.Join(links, ","))))
	require.Equal(t, "A B A", db.Rows("SELECT city FROM t ORDER BY valid_from"))
}
