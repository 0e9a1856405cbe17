package cases

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
)

var checks = map[string]func(*site, expectation){
	"big-decimal.csv":         bigDecimal,
	"null-vs-empty.csv":       nullAndEmpty,
	"embedded-newline.csv":    embeddedNewline,
	"bom.csv":                 into("sku TEXT, qty INTEGER"),
	"backslash.csv":           into("id INTEGER, dir TEXT", `"escape": "\\"`),
	"nul-byte.csv":            nulByte,
	"identifiers.csv":         identifiers,
	"splitpk-null.sql":        splitKey,
	"microseconds.csv":        microseconds,
	"time-zone.csv":           into("id INTEGER, wall TIMESTAMP, instant TIMESTAMPTZ"),
	"bytes-vs-chars.csv":      bytesAndCharacters,
	"silent-truncate-pad.csv": truncation,
	"header-only.csv":         headerOnly,
	"excel-dates.xlsx":        into(`id INTEGER, "when" TIMESTAMP`, `"sheet": "data"`),
	"parquet-decimal.parquet": parquetDecimal,
	"last-batch.csv":          lastBatch,
	"exit-code.csv":           errorLimit,
}

func TestCases(t *testing.T) {
	for _, p := range paths {
		name := p.database + "," + p.component
		if p.members != "" {
			name += ",staged"
		}
		t.Run(name, func(t *testing.T) {
			s := p.open(t)
			for _, want := range expectations(t) {
				t.Run(want.File, func(t *testing.T) { checks[want.File](s.on(t), want) })
			}
		})
	}
}

// A process takes its zone once, so each zone needs one of its own.
func TestTimesInOtherZones(t *testing.T) {
	for _, zone := range []string{"UTC", "America/New_York", "Asia/Tokyo"} {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^TestCases$//time-zone|^TestCases$//excel-dates")
		command.Env = append(os.Environ(), "TZ="+zone)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s: %s", zone, output)
		require.Contains(t, string(output), "--- PASS: TestCases/oracle,oracle.load/time-zone.csv")
	}
}

func into(columns string, readMembers ...string) func(*site, expectation) {
	return func(s *site, want expectation) {
		s.loadAsExpected(want, s.reading(want.File, readMembers...), s.create(columns))
	}
}

func (s *site) loadAndCopy(want expectation, columns string) {
	first := s.create(columns)
	s.loadAsExpected(want, s.reading(want.File), first)
	s.loadAsExpected(want, readingTable(first), s.create(columns))
}

func bigDecimal(s *site, want expectation) {
	const columns = "id INTEGER, amount NUMERIC(38,18)"
	if s.database != "sqlite" {
		into(columns)(s, want)
		return
	}
	// SQLite's own NUMERIC would make a float of line 2, so that is a reject. The column that we create keeps every digit.
	require.Contains(s.t, s.load(s.reading(want.File), s.create(columns), -1).RejectLines(), int64(2))
	s.loadAsExpected(want, s.reading(want.File, `"columns": [{"name": "amount", "type": "decimal(38,18)"}]`), newName(), `"create": true`)
}

func nullAndEmpty(s *site, want expectation) {
	if s.database != "oracle" {
		s.loadAndCopy(want, "id INTEGER, tag TEXT NOT NULL, memo TEXT")
		return
	}
	// Oracle stores the empty text as NULL: that is a reject where NULL is not allowed, and a warning elsewhere.
	want.Rows = want.Rows[1:]
	want.RejectLines = []int64{2}
	want.Rows[0][2] = nil
	result := s.loadAsExpected(want, s.reading(want.File), s.create("id INTEGER, tag TEXT NOT NULL, memo TEXT"))
	require.Contains(s.t, result.Log, "empty text")
}

func embeddedNewline(s *site, want expectation) {
	into("id INTEGER, note TEXT")(s, want)
	require.EqualValues(s.t, 6, s.preview(s.reading(want.File)).Rows.Origins[2].Line)
}

func nulByte(s *site, want expectation) {
	const columns = "id INTEGER, txt TEXT"
	withRow := func(text string) expectation {
		return expectation{Rows: [][]*string{want.Rows[0], {new("2"), &text}, want.Rows[1]}, RejectLines: []int64{}}
	}
	stripped := s.loadAsExpected(withRow("abcd"), s.reading(want.File, `"strip_nul": true`), s.create(columns))
	require.Equal(s.t, "1", stripped.Variable("read.stripped_count"))
	if s.database == "vertica" {
		s.t.Skip("the stand-in keeps its rows in PostgreSQL, so it cannot show what Vertica does with NUL")
	}

	table := s.create(columns)
	if result := s.load(s.reading(want.File), table, 1); len(result.Rejects) == 0 && s.database != "postgres" {
		require.Nil(s.t, result.Error)
		require.Equal(s.t, withRow("ab\x00cd").Rows, s.rows(readingTable(table)), "a database that holds NUL must keep the whole value")
	} else {
		require.Equal(s.t, want.RejectLines, result.RejectLines())
		require.Equal(s.t, []string{"txt", `ab\x00cd`}, []string{result.Rejects[0].Field, result.Rejects[0].Value})
		require.Equal(s.t, want.Rows, s.rows(readingTable(table)))
	}
}

func identifiers(s *site, want expectation) {
	const table = "Stock Items"
	names := []string{"partNo", "order", "Unit Price", `size "in"`, "a.b"}
	source := s.reading(want.File)
	if s.database == "oracle" { // no Oracle name can hold a quote
		require.Equal(s.t, "invalid_name", s.load(source, table, 0, `"create": true`).FailureType())
		return
	}

	switch {
	case s.component == "vertica.load": // it creates no table
		s.Exec(`CREATE TABLE "Stock Items" ("partNo" INTEGER, "order" INTEGER, "Unit Price" INTEGER, "size ""in""" INTEGER, "a.b" INTEGER)`)
		s.loadAsExpected(want, source, table)
	case !s.hasPolicy():
		s.loadAsExpected(want, source, table, `"create": true`)
	default:
		for range 2 { // the second finds the row there
			s.loadAsExpected(want, source, table, `"create": true, "mode": "upsert", "key": ["order", "size \"in\""]`)
		}
		s.loadAsExpected(want, source, table, `"mode": "replace"`)
	}

	if s.database == "redshift" { // it folds even quoted names
		names = strings.Split(strings.ToLower(strings.Join(names, "|")), "|")
	}

	require.Equal(s.t, names, s.preview(readingTable(table)).Rows.Schema.Names())
}

func splitKey(s *site, want expectation) {
	script, err := os.ReadFile("testdata/" + want.File)
	require.NoError(s.t, err)
	sql := nativeTypes[s.database].Replace(string(script))
	if s.database == "oracle" || s.database == "vertica" { // they insert one row at a time
		sql = strings.ReplaceAll(sql, "),(", ");\nINSERT INTO src VALUES (")
	}
	if s.database == "vertica" { // it keeps the lowest integer for NULL
		sql = strings.Replace(sql, "-9223372036854775808", "-9223372036854775807", 1)
	}

	s.Exec(sql)
	for _, workers := range []int{1, 2, 4, 16} {
		s.loadAsExpected(want, readingTable("src", fmt.Sprintf(`"columns": ["id"], "split_pk": "k", "threads": %d`, workers)),
			s.create("id INTEGER"))
	}
}

func microseconds(s *site, want expectation) { s.loadAndCopy(want, `id INTEGER, "at" TIMESTAMP(6)`) }

func bytesAndCharacters(s *site, want expectation) {
	source := s.reading(want.File, `"columns": [{"name": "word", "type": "text(5)"}]`)
	all := expectation{Rows: s.rows(source), RejectLines: []int64{}}
	require.Len(s.t, all.Rows, 3)
	if s.component != "vertica.load" {
		s.loadAsExpected(all, source, newName(), `"create": true`)
	}

	if s.database == "sqlite" || s.database == "postgres" { // they count characters
		s.loadAsExpected(all, source, s.create("id INTEGER, word BYTES(5)"))
		return
	}

	result := s.loadAsExpected(want, source, s.create("id INTEGER, word BYTES(5)"))
	require.Equal(s.t, "too_long too_long", result.RejectCodes())

	all.Rows[1][1], all.Rows[2][1] = new("crèm"), new("日")
	result = s.loadAsExpected(all, s.reading(want.File, `"cut": true`), s.create("id INTEGER, word BYTES(5)"))
	require.Equal(s.t, "2", result.Variable("read.cut_count"))
}

func truncation(s *site, want expectation) {
	const columns = "id INTEGER, code VARCHAR(6)"
	into(columns)(s, want)
	want.Rows = append(want.Rows, []*string{new("3"), new("ABCDEF")})
	want.RejectLines = []int64{}
	result := s.loadAsExpected(want, s.reading(want.File, `"cut": true`), s.create(columns))
	require.Equal(s.t, "1", result.Variable("read.cut_count"))
}

func headerOnly(s *site, want expectation) {
	table := s.create("id INTEGER, qty INTEGER")
	source := s.reading(want.File)
	copies := func() int {
		if !s.isStaged() {
			return 0
		}
		return len(s.cluster.Statements("COPY"))
	}
	before := copies()
	s.loadAsExpected(want, source, table)
	require.Equal(s.t, before, copies())
	if !s.hasPolicy() {
		return
	}

	s.Exec("INSERT INTO " + table + " VALUES (1, 1)")
	require.Equal(s.t, "empty_input", s.load(source, table, 0, `"mode": "replace"`).FailureType())
	require.Len(s.t, s.rows(readingTable(table)), 1)
	s.loadAsExpected(want, source, table, `"mode": "replace", "allow_empty": true`)
}

func parquetDecimal(s *site, want expectation) {
	require.Equal(s.t, record.Type{Kind: record.Decimal, Precision: 5, Scale: 2}, s.preview(s.reading(want.File)).Rows.Schema[1].Type)
	into("id INTEGER, rate NUMERIC(5,2)")(s, want)
}

func lastBatch(s *site, want expectation) {
	if s.component == "vertica.load" { // it has one stream, and no batches
		into("n INTEGER")(s, want)
		return
	}
	for _, size := range []int{3, 7, 8} {
		table := s.create("n INTEGER")
		s.loadAsExpected(want, s.reading(want.File), table, fmt.Sprintf(`"batch_size": %d`, size))
		if s.database == "redshift" && !s.isStaged() {
			inserts := strings.Join(s.cluster.Statements("INSERT"), "\n")
			require.Equal(s.t, (7+size-1)/size, strings.Count(inserts, `"`+table+`"`))
		}
	}
}

func errorLimit(s *site, want expectation) {
	table := s.create("id INTEGER, qty INTEGER")
	source := s.reading(want.File)
	if s.hasPolicy() || s.component == "vertica.load" { // the parallel loads commit each batch, by design
		require.NotNil(s.t, s.load(source, table, 0).Error)
		require.Empty(s.t, s.rows(readingTable(table)))
	}
	result := s.loadAsExpected(want, source, table)
	require.Contains(s.t, result.Rejects[0].Reason, "decimal_mark")
}
