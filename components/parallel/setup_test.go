package parallel_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testpg"
)

func TestCreateFromTheInput(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		require.EqualValues(t, 3, s.load(orders(3, nil), `"create": true, "truncate": true`).Loaded)
		require.Equal(t, "3", s.sql("SELECT max(id) FROM @"))
	})
}

func TestCreateFromAnotherDatabasesTable(t *testing.T) {
	s, _ := onStandIn(t)
	s.Connections["source"] = testpg.URL(t)
	_, err := testpg.Connect(t, s.Connections["source"]).Exec(t.Context(),
		`CREATE TABLE model (id int, qty numeric(7,2), code varchar(8), at timestamptz);
		INSERT INTO model VALUES (99); CREATE TABLE vast (id int, qty numeric(50,2), more numeric(39))`)
	require.NoError(t, err)
	s.Write("in.csv", orders(3, nil))
	modelledOn := func(table string) string {
		return strings.NewReplacer(`"nodes": [`,
			`"nodes": [{"id": "model", "type": "table.read", "properties": {"connection": "source", "table": "`+table+`"}}, `,
			`"links": [`, `"links": [{"from": "model", "to": "load.schema"}, `).Replace(s.script(`"create": true`))
	}
	failure := s.Run(modelledOn("vast")).Error.Message
	require.Contains(t, failure, `Unable to create table: "T"`)
	require.Contains(t, failure, `"QTY" (decimal(50,2)) or "MORE" (decimal(39,0))`)

	result := s.MustRun(modelledOn("model"))
	require.Contains(t, result.Log, `("ID" NUMBER(19), "QTY" NUMBER(7,2), "CODE" VARCHAR2(8 CHAR), "AT" TIMESTAMP(6) WITH TIME ZONE)`)
	require.Equal(t, []int64{3, 3}, []int64{result.Read, result.Loaded}, "the model's rows are not read")
}

func TestMessagesGiveACauseAndARemedy(t *testing.T) {
	const truncation, columnNames = "Pre-load truncation of the target table failed", "Unable to determine target table column names"
	for _, c := range []struct {
		exists            bool
		members, refusing string
		parts             []string
	}{
		{false, `"create": true`, "CREATE", []string{`Unable to create table: "T"`, "ORA-01031"}},
		{false, `"truncate": true`, "", []string{truncation, "there is no table T", "Check the credentials and the table, and retry"}},
		{true, `"truncate": true`, "TRUNCATE", []string{truncation, "ORA-01031", "Check the credentials and the table, and retry"}},
		{false, `"threads": 1`, "", []string{columnNames, "there is no table T", "column names, and retry"}},
		{true, `"threads": 1`, "all_tab_cols", []string{columnNames, "ORA-01031", "column names, and retry"}},
		{true, `"threads": 257`, "", []string{"threads", "at most 256"}},
	} {
		s, server := onStandIn(t)
		if c.exists {
			s.create()
		}

		server.Intercept = func(call string) int {
			if c.refusing != "" && strings.Contains(call, c.refusing) {
				return 1031
			}
			return 0
		}
		s.Write("in.csv", orders(1, nil))
		result := s.Run(s.script(c.members))
		for _, part := range c.parts {
			require.Contains(t, result.Error.Message, part)
		}

		require.Equal(t, []string{"insert_count", "0"}, strings.Fields(s.Read("count.csv")))
		require.Equal(t, "false", result.Variable("load.stopped_early"))
	}
}

func TestNothingIsTruncatedUnlessTheLoadCanStart(t *testing.T) {
	s, server := onStandIn(t)
	s.create()
	s.sql("INSERT INTO @ VALUES (7, 7)")
	s.Write("in.csv", "id,other\n1,1\n")
	require.Equal(t, "column_mismatch", s.Run(s.script(`"truncate": true`)).FailureType())

	s.Write("in.csv", orders(1, nil))
	allowed := len(server.Record().Logins) + 3
	server.Intercept = func(call string) int {
		if call == "LOGIN" && len(server.Record().Logins) > allowed {
			return 2391 // too many sessions for the user
		}
		return 0
	}
	require.Contains(t, s.Run(s.script(`"truncate": true, "threads": 8`)).Error.Message, "lower threads")
	server.Intercept = nil
	require.Equal(t, "7", s.sql("SELECT id FROM @"))
	require.Zero(t, server.Record().Connected)
}

func TestThreadsAndCapacityShapeTheCalls(t *testing.T) {
	s, server := onStandIn(t)
	s.create()
	s.load(orders(2500, nil))
	require.Equal(t, runtime.NumCPU()+1, server.Record().MostConnected, "one more describes the table")
	var sizes []int
	for _, array := range server.Record().Arrays {
		sizes = append(sizes, array.Rows)
	}
	require.ElementsMatch(t, []int{1000, 1000, 500}, sizes)
}

func TestPropertiesTakeVariablesAndExpressions(t *testing.T) {
	s, server := onStandIn(t)
	s.create()
	s.sql("INSERT INTO @ VALUES (1, 1)")
	s.Write("in.csv", orders(20, map[int]string{12: "0"}))
	s.table = "${name}"
	result := s.MustRun(`{"variables": [{"name": "n", "type": "integer", "default": 1}, ` +
		`{"name": "name", "type": "text", "default": "t"}], ` +
		s.script(`"schema": {"expr": "'sc' || 'ott'"}, "threads": "${n}", "batch_size": {"expr": "${n} * 5"}, ` +
			`"max_errors": {"expr": "${n} - 1"}, "truncate": {"expr": "${n} > 0"}`)[1:])
	require.Equal(t, []int64{14, 1, 5}, []int64{result.Loaded, result.Rejected, result.Unattempted})
	require.Len(t, server.Record().Arrays, 3)
}

func TestADeferredConstraintGivesARejectAndNotAFailedCommit(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		s.sql("CREATE TABLE @ (id decimal(9) PRIMARY KEY, qty decimal(9) REFERENCES @ DEFERRABLE INITIALLY DEFERRED)")
		result := s.load("id,qty\n1,\n2,9\n3,1\n")
		require.Nil(t, result.Error)
		require.Equal(t, []int64{3}, result.RejectLines())
	})
}

func TestItIsRefusedWhereItCannotKeepItsPromises(t *testing.T) {
	s, server := onStandIn(t)
	s.Write("in.csv", orders(1, nil))
	require.Contains(t, s.Run(`{"transaction": "script", `+s.script()[1:]).Error.Message, "commits batch by batch")
	require.Contains(t, s.Run(s.script(`"over_limit": "proceed"`)).Error.Message, "over_limit")
	require.Empty(t, server.Record().Logins)
	s.Connections["db"] = "sqlite:" + s.Path("db.sqlite")
	require.Equal(t, "invalid_script", s.Run(s.script()).FailureType())
}

func TestTheFormsNotes(t *testing.T) {
	s, _ := onStandIn(t)
	s.create()
	s.sql("INSERT INTO @ VALUES (7, 7)")
	s.Write("in.csv", orders(1, nil))
	notes := s.Engine().Describe(t.Context(), s.Parse(s.script(`"truncate": true, "threads": 8`)), true).Nodes["load"].Notes
	require.Contains(t, s.Workspace.Components.Spec("oracle.load").Property("truncate").Help, "Oracle cannot undo")
	require.Contains(t, notes["batch_size"], "16,000 rows: about 1.1 MB")
	require.Contains(t, notes["connection"], "empty text as NULL")
	require.Equal(t, "7", s.sql("SELECT id FROM @"))
}

func TestEmptyTextsAreWarnedOf(t *testing.T) {
	s, _ := onStandIn(t)
	require.Contains(t, s.load("id,memo\n1,\"\"\n2,x\n3,\n", `"create": true`).Log, "Empty values sent: 1")
}
