package postgres_test

import (
	"net"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/connectortest"
	"stevedore/connectors/postgres"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
)

func TestConformance(t *testing.T) {
	runConformance(t, testpg.URL(t))
}

func runConformance(t *testing.T, url string) {
	connectortest.Run(t, connectortest.Subject{
		Driver: postgres.Driver(), URL: url,
		LoseCommitReply: func(t *testing.T) string { return testpg.Relay(t, url, testpg.AtCommit(1, false)) },
	})
}

func onPostgres(t *testing.T) *scripttest.Folder {
	f := scripttest.New(t)
	f.Connections["db"] = testpg.URL(t)
	return f
}

func TestColumnTypes(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TYPE mood AS ENUM ('ok', 'sad'); CREATE DOMAIN price AS numeric(5,2) CHECK (value > 0); " +
		"CREATE DOMAIN cost AS price NOT NULL")
	for _, c := range []struct{ column, value, code, stored string }{
		{"smallint", "32768", "out_of_range", ""},
		{"smallint", "-32768", "", "-32768"},
		{"integer", "2147483648", "out_of_range", ""},
		{"oid", "4294967295", "", "4294967295"},
		{"real", "0.1", "", "0.1"},
		{"real", "16777217", "would_round", ""},
		{"real", "1e-50", "out_of_range", ""},
		{"double precision", "NaN", "", "NaN"},
		{"numeric", "-0.000012300", "", "-0.000012300"},
		{"numeric", "100000000", "", "100000000"},
		{"interval", "25:00:01.500000000", "", "25:00:01.5"},
		{"interval", "00:00:00.000000001", "would_round", ""},
		{"interval(0)", "P3DT1.5S", "would_round", ""},
		{"interval(0)", "1.5 hours", "", "01:30:00"},
		{"numeric", "-0.05", "", "-0.05"},
		{"numeric", "0.00", "", "0.00"},
		{"numeric(12,2)", "10000.10", "", "10000.10"},
		{"numeric(12,2)", "98765432.19", "", "98765432.19"},
		{"numeric(12,2)", "198765432.19", "", "198765432.19"},
		{"numeric(4,-2)", "1250", "would_round", ""},
		{"numeric(4,-2)", "1200", "", "1200"},
		{"money", "1.0051", "would_round", ""},
		{"timestamp(0)", "2026-01-01 10:00:00.5", "would_round", ""},
		{"timestamp(3)", "2026-01-01 10:00:00.125", "", "2026-01-01 10:00:00.125"},
		{"timestamp", "2026-01-01 10:00:00+02", "time_zone_mismatch", ""},
		{"timestamptz", "2026-01-01 10:00:00", "time_zone_mismatch", ""},
		{"date", "2026-01-01 10:00", "would_round", ""},
		{"char(2)", "abc", "too_long", ""},
		{"text", "a\x00b", "invalid_value", ""},
		{"jsonb", `"{""a"": {""k"": 1, ""k"": 2}}"`, "invalid_json", ""},
		{"jsonb", `"[{""k"": 1}, {""k"": 2}]"`, "", `[{"k": 1}, {"k": 2}]`},
		{"uuid", "0b0e7a9e-3b6c-4f0a-9d57-1d1f0c2a7e11", "", "0b0e7a9e-3b6c-4f0a-9d57-1d1f0c2a7e11"},
		{"uuid", "nope", "invalid_value", ""},
		{"text[]", `"{a\\b,""c	d""}"`, "", "{\"a\\\\b\",\"c\td\"}"},
		{"mood", "sad", "", "sad"},
		{"mood", "glad", "invalid_value", ""},
		{"cost", "1.0051", "would_round", ""},
		{"cost", "-1", "check_violation", ""},
		{"cost", "", "null_not_allowed", ""},
	} {
		f.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v " + c.column + ")")
		result := f.Load("id,v\n1,"+c.value+"\n", `"max_errors": 1`)
		require.Equal(t, c.code, result.RejectCodes(), "%+v", c)
		if c.code == "" {
			require.Equal(t, c.stored, f.Exec("SELECT v::text FROM t"), "%+v", c)
		} else {
			require.Equal(t, "v", result.Rejects[0].Field, "%+v", c)
		}
	}
}

func TestDeferredConstraintsAndTriggersGiveRejects(t *testing.T) {
	f := onPostgres(t)
	f.Exec(`CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1), (3);
		CREATE TABLE t (id int REFERENCES p DEFERRABLE INITIALLY DEFERRED);
		CREATE FUNCTION no_three() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF new.id = 3
			THEN RAISE 'not three'; END IF; RETURN new; END $$;
		CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION no_three()`)
	result := f.Load("id\n1\n2\n3\n1\n", `"max_errors": 2`)
	require.Equal(t, "foreign_key_violation server_refused", result.RejectCodes())
	require.Equal(t, []int64{3, 4}, result.RejectLines())
	require.Equal(t, "2", f.Exec("SELECT count(*) FROM t"))
}

func TestARowMayComeBeforeItsDeferredParent(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t DEFERRABLE INITIALLY DEFERRED)")
	require.Equal(t, "commit_failed", f.Load("id,boss\n1,2\n").FailureType())
	require.EqualValues(t, 2, f.Load("id,boss\n1,2\n2,\n").Loaded)
}

func TestALostConnectionCommitsNothing(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int)")
	require.Equal(t, "connection_lost", f.Load("id\n1\n", `"post_sql": "SELECT pg_terminate_backend(pg_backend_pid())"`).FailureType())
	require.Equal(t, "0", f.Exec("SELECT count(*) FROM t"))
}

func TestALostReplyToCommitIsUnknown(t *testing.T) {
	f := onPostgres(t)
	f.Exec(`CREATE TABLE t (id int); CREATE TABLE other (id int);
		CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); ` +
		`RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER x AFTER INSERT ON other INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION die()`)
	result := f.Load("id\n1\n", `"post_sql": "INSERT INTO other VALUES (1)"`)
	require.EqualValues(t, "unknown", result.Status)
	require.EqualValues(t, 1, result.InDoubt)
}

func TestFailuresToConnectAreNamedWithoutThePassword(t *testing.T) {
	f := onPostgres(t)
	address, err := url.Parse(f.Connections["db"])
	require.NoError(t, err)
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, closed.Close())

	address.User = url.UserPassword("stevedore", "wrong-secret")
	for host, failure := range map[string]string{address.Host: "login_failed", closed.Addr().String(): "server_unreachable"} {
		address.Host = host
		f.Connections["db"] = address.String()
		result := f.Load("id\n1\n")
		require.Equal(t, failure, result.FailureType())
		require.Contains(t, result.Error.Message, host)
		require.NotContains(t, result.Error.Message+result.Log+result.Variable("load.error_trace"), "wrong-secret")
	}
}
