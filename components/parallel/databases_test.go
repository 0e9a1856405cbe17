package parallel_test

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
)

// site is a table on one of the databases, with the ways in which that one can be made to misbehave.
type site struct {
	*scripttest.Folder
	t                *testing.T
	component, table string
	// breakAt makes the row with this id cause an error that is beyond any one record, and returns its error_type.
	breakAt func(id int) string
	// meetAt holds each of two rows back until the other has been reached.
	meetAt func(first, second int)
}

// onEach runs a test on PostgreSQL, on the stand-in for Oracle, and on a real Oracle if there is one.
func onEach(t *testing.T, test func(*testing.T, *site)) {
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, onPostgres(t)) })
	t.Run("oracle stand-in", func(t *testing.T) {
		s, server := onStandIn(t)
		test(t, s)
		require.Zero(t, server.Record().Connected)
	})
	t.Run("oracle live", func(t *testing.T) { test(t, onLiveOracle(t)) })
}

func onPostgres(t *testing.T) *site {
	s := &site{Folder: scripttest.New(t), t: t, component: "parallel.load", table: "t_" + strings.ToLower(rand.Text()[:10])}
	s.Connections["db"] = testpg.URL(t)
	trigger := func(body string) {
		s.sql(`CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + body + ` RETURN new; END $$;
			CREATE TRIGGER x BEFORE INSERT ON @ FOR EACH ROW EXECUTE FUNCTION f()`)
	}
	s.breakAt = func(id int) string {
		trigger(fmt.Sprintf("IF new.id = %d THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF;", id))
		return "connection_lost"
	}
	s.meetAt = func(first, second int) { // a sequence is the one thing that open transactions share
		s.sql("CREATE SEQUENCE arrived")
		trigger(fmt.Sprintf(`IF new.id IN (%d, %d) THEN PERFORM nextval('arrived');
			WHILE (SELECT last_value FROM arrived) < 2 LOOP PERFORM pg_sleep(0.01); END LOOP; END IF;`, first, second))
	}
	return s
}

func onStandIn(t *testing.T) (*site, *fakeoracle.Server) {
	server := fakeoracle.New()
	s := &site{Folder: scripttest.New(t), t: t, component: "oracle.load", table: "T"}
	server.Serve(s.Folder)
	s.breakAt = func(id int) string {
		const sessionKilled = 28
		server.Trigger = func(row []string) int { return map[string]int{strconv.Itoa(id): sessionKilled}[row[0]] }
		return "connection_lost"
	}
	s.meetAt = func(first, second int) {
		var arrived sync.WaitGroup
		arrived.Add(2)
		arrive := map[string]func(){strconv.Itoa(first): sync.OnceFunc(arrived.Done), strconv.Itoa(second): sync.OnceFunc(arrived.Done)}
		server.Trigger = func(row []string) int {
			if arrive[row[0]] != nil {
				arrive[row[0]]()
				arrived.Wait()
			}
			return 0
		}
	}
	return s, server
}

func onLiveOracle(t *testing.T) *site {
	s := &site{Folder: scripttest.New(t), t: t, component: "oracle.load"}
	s.Connections["db"] = fakeoracle.LiveURL(t)
	s.table = fakeoracle.NewName(t, s.Folder)
	trigger := func(body string) { s.sql("CREATE TRIGGER @_X BEFORE INSERT ON @ FOR EACH ROW BEGIN " + body + " END;") }
	s.breakAt = func(id int) string { // killing a session takes a privilege that a test user should not have
		trigger(fmt.Sprintf("IF :new.id = %d THEN RAISE PROGRAM_ERROR; END IF;", id))
		return "sql_failed"
	}
	s.meetAt = func(first, second int) {
		trigger(fmt.Sprintf("IF :new.id IN (%d, %d) THEN DBMS_SESSION.SLEEP(3); END IF;", first, second))
	}
	return s
}

// sql runs statements in which @ is the table.
func (s *site) sql(text string) string {
	s.t.Helper()
	return s.Exec(strings.ReplaceAll(text, "@", s.table))
}

func (s *site) create() {
	s.sql("CREATE TABLE @ (id decimal(9) PRIMARY KEY, qty decimal(5) CHECK (qty > 0))")
}

// script loads in.csv, and writes the node's two outputs to count.csv and errors.csv.
func (s *site) script(members ...string) string {
	return `{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "load", "type": "` + s.component + `", "properties": {` + strings.Join(append(members,
		`"connection": "db", "table": "`+s.table+`"`), ", ") + `}},
		{"id": "count", "type": "file.write", "properties": {"path": "count.csv"}},
		{"id": "errors", "type": "file.write", "properties": {"path": "errors.csv"}}],
		"links": [{"from": "read", "to": "load"}, {"from": "load", "to": "count"}, {"from": "load.errors", "to": "errors"}]}`
}

// load runs the script into an empty table, and checks what must hold in every outcome.
func (s *site) load(csv string, members ...string) scripttest.Result {
	s.t.Helper()
	s.Write("in.csv", csv)
	result := s.Run(s.script(members...))
	inTable := s.sql("SELECT count(*) FROM @")
	require.Equal(s.t, inTable, result.Variable("load.insert_count"), "%+v", result.Error)
	require.Equal(s.t, inTable, strconv.FormatInt(result.Loaded, 10))
	require.Equal(s.t, []string{"insert_count", inTable}, strings.Fields(s.Read("count.csv")))
	require.Equal(s.t, len(result.Rejects), strings.Count(s.Read("errors.csv"), ",in.csv,"))
	return result
}

// orders returns rows whose ids count from 1, so that a row is on the line after its id. Those listed have another quantity.
func orders(count int, quantities map[int]string) string {
	var text strings.Builder
	text.WriteString("id,qty\n")
	for id := 1; id <= count; id++ {
		quantity, listed := quantities[id]
		if !listed {
			quantity = "1"
		}
		fmt.Fprintf(&text, "%d,%s\n", id, quantity)
	}
	return text.String()
}

// every gives each of some evenly spaced ids the same quantity.
func every(step, count int, quantity string) map[int]string {
	quantities := map[int]string{}
	for i := 1; i <= count; i++ {
		quantities[i*step] = quantity
	}
	return quantities
}
