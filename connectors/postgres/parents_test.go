package postgres_test

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
)

// countSent counts the messages to the server that hold a text.
func countSent(t *testing.T, f *scripttest.Folder, text string) *atomic.Int64 {
	var count atomic.Int64
	f.Connections["db"] = testpg.Relay(t, f.Connections["db"], func(toServer bool, data []byte) bool {
		if toServer && bytes.Contains(data, []byte(text)) {
			count.Add(1)
		}
		return false
	})
	return &count
}

const staff = "CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t)"

func staffRows(rows int, bossOf func(id int) string) string {
	var text strings.Builder
	text.WriteString("id,boss\n")
	for id := 1; id <= rows; id++ {
		fmt.Fprintf(&text, "%d,%s\n", id, bossOf(id))
	}
	return text.String()
}

func TestARowMayComeBeforeItsParentAtAnySize(t *testing.T) {
	const rows = 100_000
	for name, bossOf := range map[string]func(id int) string{
		"all under the last": func(int) string { return strconv.Itoa(rows) },
		"a chain":            func(id int) string { return strconv.Itoa(min(id+1, rows)) },
		"a ring":             func(id int) string { return strconv.Itoa(id%rows + 1) },
		"distant pairs":      func(id int) string { return strconv.Itoa(rows + 1 - id) },
	} {
		t.Run(name, func(t *testing.T) {
			f := onPostgres(t)
			f.Exec(staff)
			copies := countSent(t, f, "FROM STDIN")
			f.Write("in.csv", staffRows(rows, bossOf))
			require.EqualValues(t, rows, f.MustRun(`{"memory_mb": 16, `+scripttest.Loading()[1:]).Loaded)
			require.Less(t, copies.Load(), int64(50))
			require.Equal(t, strconv.Itoa(rows), f.Exec("SELECT count(boss) FROM t"))
		})
	}
}

func TestParentsComeFirstInEveryMode(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec(staff)
		f.Write("in.csv", staffRows(3000, func(id int) string { return strconv.Itoa(min(id+1, 3000)) })+"1,\n")
		for _, mode := range []string{"append", "replace", "upsert"} {
			load := scripttest.Loading(`"max_errors": 1, "mode": "` + mode + `"`)
			rehearsal := f.Rehearse(load)
			result := f.MustRun(load)
			require.Equal(t, rehearsal.Counts, result.Counts, mode)
			if mode == "upsert" {
				require.Equal(t, "3000,2999", f.Rows("SELECT count(*) AS n, count(boss) FROM t"), "the last row with a key wins")
			} else {
				require.Equal(t, []int64{3002}, result.RejectLines(), "the first row with a key stays")
			}
		}
	})
}

// A row is good if it breaks no rule itself, and all the rows that it leads to are good.
func TestJustTheRowsThatLeadToABadOneAreRejected(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t, mentor int REFERENCES t, qty int CHECK (qty <> 1))")
	rapid.Check(t, func(rt *rapid.T) {
		rows := rapid.IntRange(1, 70).Draw(rt, "rows")
		text := "id,boss,mentor,qty\n"
		parents := make([][2]int, rows)
		isBad := map[int]bool{rows: true}
		for id := range rows {
			parents[id] = [2]int{rapid.IntRange(0, rows).Draw(rt, "boss"), id}
			if rapid.IntRange(0, 4).Draw(rt, "has mentor") == 4 {
				parents[id][1] = rapid.IntRange(0, rows-1).Draw(rt, "mentor")
			}
			qty := rapid.SampledFrom(append(slices.Repeat([]string{"0"}, 30), "1", "x")).Draw(rt, "qty")
			isBad[id] = qty != "0"
			text += fmt.Sprintf("%d,%d,%d,%s\n", id, parents[id][0], parents[id][1], qty)
		}

		expected := []int64{}
		for range rows {
			for id, two := range parents {
				isBad[id] = isBad[id] || isBad[two[0]] || isBad[two[1]]
			}
		}

		for id := range rows {
			if isBad[id] {
				expected = append(expected, int64(id+2))
			}
		}

		result := f.Load(text, `"mode": "replace", "allow_empty": true, "max_errors": -1`)
		require.Nil(rt, result.Error)
		require.Equal(rt, expected, result.RejectLines())
	})
}

func TestParentsAreFoundAsTheServerFindsThem(t *testing.T) {
	for table, rows := range map[string]string{
		"CREATE TABLE t (shop int DEFAULT 1, id int, boss int, PRIMARY KEY (shop, id), FOREIGN KEY (shop, " +
			"boss) REFERENCES t)": "3,2\n9,77\n2,1\n1,\n",
		"CREATE TABLE base (id int PRIMARY KEY, boss int REFERENCES base); " +
			"CREATE VIEW t AS TABLE base": "3,2\n9,77\n2,1\n1,\n",
		"CREATE EXTENSION citext; " +
			"CREATE TABLE t (id citext PRIMARY KEY, boss citext REFERENCES t)": "cc,BB\nzz,nope\nbb,AA\naa,\n",
		"CREATE TABLE t (id text PRIMARY KEY, " +
			"boss text REFERENCES t)": "cc,AA\nzz,nope\naa,cc\nAA,\n",
	} {
		f := onPostgres(t)
		f.Exec(table)
		require.Equal(t, []int64{3}, f.Load("id,boss\n"+rows, `"max_errors": -1`).RejectLines(), table)
	}
}
