package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
)

// The server judges the same rows one at a time, so it is the reference for what a load finds in advance.
func TestDuplicatesFoundInAdvanceAreThoseThatTheServerRefuses(t *testing.T) {
	const trigger = `; CREATE FUNCTION shift() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.a = NEW.a + NEW.line % 2; RETURN NEW; END';
		CREATE TRIGGER shift BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shift()`
	for name, definition := range map[string]string{
		"one column":      "a int UNIQUE, b text)",
		"two columns":     "a int, b varchar(9), UNIQUE (b, a))",
		"two keys":        "a int UNIQUE, b char(9) UNIQUE)",
		"equal nulls":     "a int UNIQUE NULLS NOT DISTINCT, b text)",
		"unparsable keys": "a int, b inet UNIQUE)",
		"arrays":          "a int, b text[] UNIQUE)",
		"partial index":   "a int, b text); CREATE UNIQUE INDEX ON t (a) WHERE line % 2 = 0",
		"expression":      "a int, b text); CREATE UNIQUE INDEX ON t (a, (line % 2))",
		"deferred":        "a int UNIQUE DEFERRABLE INITIALLY DEFERRED, b text)",
		"trigger":         "a int UNIQUE, b text)" + trigger,
		"inherited":       "a int UNIQUE, b text); CREATE TABLE child () INHERITS (t); INSERT INTO child SELECT -1, generate_series(0, 40)",
		"partitioned": "a int UNIQUE, b text) PARTITION BY LIST (a); " +
			"CREATE TABLE low PARTITION OF t FOR VALUES IN (1, 2, 3); CREATE TABLE rest PARTITION OF t DEFAULT",
	} {
		t.Run(name, func(t *testing.T) {
			f := onPostgres(t)
			random := rand.New(rand.NewPCG(1, 2))
			f.Exec("CREATE TABLE t (line int CHECK (line % 7 <> 0), " + definition + "; CREATE TABLE input (line int, a int, b text)")
			csv := "line,a,b\n"
			texts := []string{"", `q\"'`, "NULL", "::1", "::0:1", "::2", "{x}", "{x,y}"}
			for line := 2; line < 150; line++ {
				csv += fmt.Sprintf("%d,%s,%s\n", line, strings.TrimPrefix(fmt.Sprint(random.IntN(40)), "0"),
					quoted(texts[random.IntN(len(texts))]))
			}

			f.Write("in.csv", csv)
			f.MustRun(strings.Replace(scripttest.Loading(), `"t"`, `"input"`, 1))
			const contents = "SELECT string_agg(t::text, ' ' ORDER BY line, a) FROM t"
			f.Exec(`DO $$ DECLARE r input; BEGIN SET CONSTRAINTS ALL IMMEDIATE; FOR r IN SELECT * FROM input ORDER BY line LOOP
				BEGIN EXECUTE format('INSERT INTO t VALUES (%L, %L, %L)', r.line, r.a, r.b); EXCEPTION
					WHEN data_exception OR integrity_constraint_violation THEN END;
				END LOOP; END $$`)
			want := f.Exec(contents)
			f.Exec("DELETE FROM t WHERE line > 0")

			result := f.Load(csv, `"max_errors": -1`)
			require.Nil(t, result.Error)
			require.Equal(t, want, f.Exec(contents))
			require.EqualValues(t, 148, result.Loaded+int64(len(result.Rejects)))
		})
	}
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

func TestDuplicatesAfterTheFirstAreNotSentAndReadTheSame(t *testing.T) {
	const rows = 20_000 // several batches
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int PRIMARY KEY, attempt serial); INSERT INTO t SELECT generate_series(1, 20000, 2), 0")
	var csv strings.Builder
	for id := range rows {
		fmt.Fprintln(&csv, id+1)
	}

	result := f.Load("id\n"+csv.String(), `"max_errors": -1`)
	require.EqualValues(t, rows/2, result.Loaded)
	require.Len(t, result.Rejects, rows/2)
	for i, reject := range result.Rejects {
		want := fmt.Sprintf(
			`%d id duplicate_key duplicate key value violates unique constraint "t_pkey". Key (id)=(%d) already exists.`, 2*i+2, 2*i+1)
		require.Equal(t, want, fmt.Sprintln(reject.Line, reject.Field, reject.Code, reject.Reason)[:len(want)])
	}

	// Every row that is sent draws a number, and only the first COPY is refused.
	require.Equal(t, "true", f.Exec("SELECT max(attempt) <= 11000 FROM t"))
}
