package cli

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testpg"
)

// These tests load files as people save them. Each must give the right table, or stop and name the option that settles it.

const intoSQLite = " --to sqlite:t.db --table t"

func (s *shell) sqlite() *sql.DB {
	db, err := sql.Open("sqlite3", "t.db")
	require.NoError(s.t, err)
	s.t.Cleanup(func() { db.Close() })
	return db
}

func (s *shell) exec(statements string) {
	_, err := s.sqlite().ExecContext(s.t.Context(), statements)
	require.NoError(s.t, err)
}

// table returns the rows of t as SQL literals, which tell text from numbers. It is empty if there is no such table.
func (s *shell) table() string {
	db := s.sqlite()
	var literals, rows sql.NullString
	const columns = `SELECT group_concat('quote("' || name || '")', ' || '','' || ') FROM pragma_table_info('t')`
	require.NoError(s.t, db.QueryRowContext(s.t.Context(), columns).Scan(&literals))
	if literals.Valid {
		query := fmt.Sprintf("SELECT group_concat(row, ' / ') FROM (SELECT %s AS row FROM t ORDER BY rowid)", literals.String)
		require.NoError(s.t, db.QueryRowContext(s.t.Context(), query).Scan(&rows))
	}
	return rows.String
}

func (s *shell) writeAll(files map[string]string) {
	for name, contents := range files {
		require.NoError(s.t, os.MkdirAll(filepath.Dir(name), 0o700))
		s.write(name, contents)
	}
}

func TestFilesThatNeedNoOption(t *testing.T) {
	for _, c := range []struct{ name, file, text, want string }{
		{"a plain title", "in.csv", "Stock on 1 May\n\nsku,town,qty\nA1,Elmford,3\nB2,Oakby,4\n", "'A1','Elmford',3 / 'B2','Oakby',4"},
		{"amounts in brackets", "in.csv", "id,amount\n1,\"1,200.50\"\n2,(35.25)\n", "1,1200.5 / 2,-35.25"},
		{"a row of totals", "in.csv", "item,qty\nhook,3\nrope,2\nTotal,5\n", "'hook',3 / 'rope',2"},
		{"a header among the rows", "in.csv", "item,city\nhook,Oakby\nitem,city\nrope,Elmford\n", "'hook','Oakby' / 'rope','Elmford'"},
		{"blank last names", "in.csv", "sku,town,,\nA1,Elmford,call first,x\nB2,Oakby,closed,y\nC3,Ashwick,new,z\n",
			"'A1','Elmford','call first','x' / 'B2','Oakby','closed','y' / 'C3','Ashwick','new','z'"},
		{"a delimiter inside quotes", "in.csv",
			"id,comment\n1,hello\n2,bye\n3,\"prices:\nitem|size|cost\ntea|s|2\ntea|l|3\nbun|s|1\nbun|l|2\npie|s|4\"\n",
			"1,'hello' / 2,'bye' / 3,'prices:\nitem|size|cost\ntea|s|2\ntea|l|3\nbun|s|1\nbun|l|2\npie|s|4'"},
		{"lists are no decimals", "in.csv", "site,refs,depth\nA,4,1.5\nB,\"4,6\",2.25\nC,\"18,19\",3.5\n",
			"'A','4',1.5 / 'B','4,6',2.25 / 'C','18,19',3.5"},
		{"versions stay apart", "in.csv", "id,version\n1,1.1\n2,1.10\n", "1,'1.1' / 2,'1.10'"},
		{"JSON strings stay text", "in.jsonl", `{"id":1,"build":"2.50"}` + "\n" + `{"id":2,"build":"3.75"}`, "1,'2.50' / 2,'3.75'"},
		{"codes are no negatives", "in.csv", "pupil,grade,area\nA,2-,(415)\nB,3,(212)\n", "'A','2-','(415)' / 'B','3','(212)'"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShell(t)
			s.write(c.file, c.text)
			s.run(0, "load "+c.file+intoSQLite)
			require.Equal(t, c.want, s.table())
		})
	}
}

func TestFilesThatStopAndPrintTheFlagThatSettlesThem(t *testing.T) {
	for _, c := range []struct{ name, text, flag, want string }{
		{"no header", "1,5.5\n2,6.5\n3,7.5\n", "--no-header", "1,5.5 / 2,6.5 / 3,7.5"},
		{"a first table is no title", "sku,town,,,\nA1,Elmford,,,\nB2,Oakby,,,\nC3,Ashwick,,,\n,,,,\n" +
			"Returns,,,,\nsku,town,why,when,who\nD4,Firley,dent,May,shop\nE5,Yewton,late,May,mill\n",
			"--skip-lines 6", "'D4','Firley','dent','May','shop' / 'E5','Yewton','late','May','mill'"},
		{"totals that do not add up", "item,qty\nhook,3\nrope,2\nTotal,6\n", "--extra-rows skip", "'hook',3 / 'rope',2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShell(t)
			s.write("in.csv", c.text)
			s.run(1, "load in.csv"+intoSQLite)
			require.Contains(t, s.out+s.log, c.flag)
			require.Empty(t, s.table())
			s.run(0, "load in.csv "+c.flag+intoSQLite)
			require.Equal(t, c.want, s.table())
		})
	}
}

func TestShortRows(t *testing.T) {
	s := newShell(t)
	s.write("in.csv", "sku,town,note\nA1,Elmford\nB2,Oakby,ok\n")
	require.Contains(t, s.run(1, "load in.csv"+intoSQLite), "pad_short_rows")
	s.run(0, "load in.csv --pad-short-rows"+intoSQLite)
	require.Equal(t, "'A1','Elmford',NULL / 'B2','Oakby','ok'", s.table())
}

func TestCodesDoNotBecomeNumbersInYesterdaysColumn(t *testing.T) {
	s := newShell(t)
	s.writeAll(map[string]string{
		"mon.csv": "id,zip\n1,12345\n",
		"tue.csv": "id,zip\n2,01234\n3,12E4\n4,+4420123\n5,12.000\n",
		"wed.csv": "id,zip\n6,00042\n",
	})
	s.run(0, "load mon.csv"+intoSQLite)
	s.run(1, "load tue.csv"+intoSQLite)
	require.EqualValues(t, 4, s.report(3, "load tue.csv --max-errors 9"+intoSQLite).Rejected)
	require.Equal(t, "1,12345", s.table())
	s.run(0, "load wed.csv --column zip:integer"+intoSQLite)
	require.Equal(t, "1,12345 / 6,42", s.table())
}

func TestFolders(t *testing.T) {
	for _, c := range []struct {
		name, path, want string
		files            map[string]string
	}{
		{"one file's decimal mark is not another's", "in", "1,2.5 / 2,1.5",
			map[string]string{"in/eu.csv": "id;n\n1;2,5\n", "in/us.csv": "id,n\n2,1.500\n"}},
		{"two stars reach every folder", "in/**/*.csv", "1 / 2 / 3",
			map[string]string{"in/a.csv": "id\n1\n", "in/x/b.csv": "id\n2\n", "in/x/y/c.csv": "id\n3\n"}},
		{"partition folders are columns", "in/*/*.csv", "1,2030 / 2,2031",
			map[string]string{"in/year=2030/a.csv": "qty\n1\n", "in/year=2031/a.csv": "qty\n2\n"}},
		{"a folder that is named gives none", "in/year=2030/*.csv", "1", map[string]string{"in/year=2030/a.csv": "qty\n1\n"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShell(t)
			s.writeAll(c.files)
			s.run(0, "load "+c.path+intoSQLite)
			require.Equal(t, c.want, s.table())
		})
	}
}

func TestAnUpsertKeepsWhatARecordHasNoKeyFor(t *testing.T) {
	s := newShell(t)
	s.exec("CREATE TABLE t (id int PRIMARY KEY, name text, qty int); INSERT INTO t VALUES (1, 'awl', 5), (2, 'adze', 6)")
	s.write("in.jsonl", `{"id":1,"qty":7}`+"\n"+`{"id":2,"name":"axe"}`)
	s.run(0, "load in.jsonl --mode upsert --key id"+intoSQLite)
	require.Equal(t, "1,'awl',7 / 2,'axe',6", s.table())
	s.run(0, "load in.jsonl --mode upsert --key id --missing-keys null"+intoSQLite)
	require.Equal(t, "1,NULL,7 / 2,'axe',NULL", s.table())
}

func TestLoadRenamesAndLeavesOutColumns(t *testing.T) {
	s := newShell(t)
	s.exec("CREATE TABLE t (id int, town text)")
	s.write("in.csv", "No,Secret,City\n1,x,Oakby\n")
	s.run(0, "load in.csv --rename No=id --rename City=town --leave-out Secret"+intoSQLite)
	require.Equal(t, "1,'Oakby'", s.table())
	s.run(exitUsage, "load in.csv --leave-out Secrets"+intoSQLite)
	require.Contains(t, s.out+s.log, `no column "Secrets"; it has No, Secret, City`)
}

func postgresText(t *testing.T, address, query string) (text string) {
	require.NoError(t, testpg.Connect(t, address).QueryRow(t.Context(), query).Scan(&text))
	return text
}

func TestNamesTooLongForPostgres(t *testing.T) {
	s, address := newShell(t), testpg.URL(t)
	const question = "How many times in the last twelve months did you visit the town"
	s.write("in.csv", "Reader No,"+question+" library?,"+question+" pool?\n1,3,4\n")
	s.run(1, "load in.csv --table t --to "+address)
	require.Contains(t, s.out+s.log, "tidy_names")
	s.run(0, "load in.csv --tidy-names --table t --to "+address)
	require.Equal(t, "(1,3,4)", postgresText(t, address, "SELECT t::text FROM t WHERE reader_no = 1"))
}

func TestParquetWithNoRowsAndWithDurations(t *testing.T) {
	fixtures, err := filepath.Abs("../../components/file/testdata")
	require.NoError(t, err)
	s, address := newShell(t), testpg.URL(t)
	require.Zero(t, s.report(0, "load"+intoSQLite, filepath.Join(fixtures, "no-rows.parquet")).Read)

	_, err = testpg.Connect(t, address).Exec(t.Context(), "CREATE TABLE t (job int, took interval)")
	require.NoError(t, err)
	s.run(0, "load --table t --to "+address, filepath.Join(fixtures, "duration.parquet"))
	require.Equal(t, "01:30:00 00:00:02", postgresText(t, address, "SELECT string_agg(took::text, ' ' ORDER BY job) FROM t"))
}

func TestTheReceiptListsWhatWasLeftOutAndWhatTheInputLacks(t *testing.T) {
	s := newShell(t)
	s.exec("CREATE TABLE t (item text, qty int, shelf text)")
	s.write("in.csv", "Stock <May>\n\nitem,qty\nhook,3\nitem,qty\nrope,2\nTotal,5\n")
	require.Contains(t, s.run(0, "load in.csv --project p.stv"+intoSQLite), "4 lines left out")
	require.Contains(t, s.log, "shelf")
	text := s.run(0, "receipt 1 --project p.stv")
	for _, listed := range []string{"in.csv +1 .*Stock <May>", "in.csv +5 .*item,qty", "in.csv +7 .*Total,5", "lacks.*shelf"} {
		require.Regexp(t, listed, text)
	}
	s.run(0, "receipt 1 --project p.stv --output r.html")
	require.Equal(t, 1, strings.Count(s.read("r.html"), "Stock &lt;May&gt;"))
	require.Contains(t, s.read("r.html"), "shelf")
}
