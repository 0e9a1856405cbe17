package redshift_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
)

type (
	site     = fakeredshift.Site
	switches = fakeredshift.Options
)

const (
	table   = "CREATE TABLE {t} (id int, memo varchar(3))"
	clean   = "1,a\n2,b\n"
	twoBad  = "1,a\nx,b\n3,c\n4,long\n5,e\n"
	columns = "userid slice tbl starttime session query filename line_number colname type col_length position raw_line raw_field_value " +
		"err_code err_reason"
)

func copyNode(id, command string, commit bool) string {
	return fmt.Sprintf(`{"id": %q, "type": "redshift.copy", "properties": {"connection": "db", "command": %q, "commit_with_errors": %t}}`,
		id, command, commit)
}

func copying(command string, commit bool) string {
	return `{"nodes": [` + copyNode("copy", command,
		commit) + `, {"id": "out", "type": "file.write", "properties": {"path": "errors.jsonl"}}],
		"links": [{"from": "copy.errors", "to": "out"}]}`
}

// commandFor uploads a file, and returns the command that loads it.
func commandFor(s *site, name, csv string, maxError int) string {
	path, access := s.Upload(name, csv)
	return fmt.Sprintf("copy {t} FROM '%s' %s CSV MAXERROR %d", path, access, maxError)
}

// errorRows returns some columns of the rows that reached the errors port.
func errorRows(t *testing.T, s *site, names ...string) (rows []string) {
	for line := range strings.Lines(s.Read("errors.jsonl")) {
		var row map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		var values []string
		for _, name := range names {
			values = append(values, strings.Trim(string(row["STL_LOAD_ERRORS_"+name]), `"`))
		}
		rows = append(rows, strings.Join(values, " "))
	}
	return rows
}

func counts(r scripttest.Result) string {
	return r.Variable("copy.copy_count") + " " + r.Variable("copy.has_error_data") + " " + r.Variable("copy.error_data_count")
}

func theCommitBoxDecides(t *testing.T, s *site) {
	s.Exec(table)
	for i, c := range []struct {
		csv                   string
		maxError              int
		commit                bool
		failure, counts, kept string
		errors                []string
	}{
		{clean, 0, false, "", "2 false 0", "2", nil},
		{clean, 0, true, "", "2 false 0", "2", nil},
		{twoBad, 3, true, "", "3 true 2", "3", []string{"2 id 1207", "4 memo 1204"}},
		{twoBad, 3, false, "copy_has_error_data", "3 true 2", "0", []string{"2 id 1207", "4 memo 1204"}},
		{twoBad, 2, true, "copy_failed", "0 true 2", "0", []string{"2 id 1207", "4 memo 1204"}},
	} {
		s.Exec("DELETE FROM {t}")
		result := s.Run(copying(commandFor(s, fmt.Sprint(i, ".csv"), c.csv, c.maxError), c.commit))
		require.Equal(t, c.failure, result.FailureType(), "%+v: %+v", c, result.Error)
		require.Equal(t, c.counts, counts(result), "%+v", c)
		require.Equal(t, c.kept, s.Exec("SELECT count(*) FROM {t}"))
		require.Equal(t, c.errors, errorRows(t, s, "line_number", "colname", "err_code"))
		require.Contains(t, result.Variable("copy.command_message"), "Load into table '"+s.Table+"'")
		require.NotEqual(t, "NULL", result.Variable("copy.copy_query_id"))
		for _, id := range errorRows(t, s, "query") {
			require.Equal(t, id, result.Variable("copy.copy_query_id"))
		}

		if c.failure != "" {
			require.Equal(t, c.failure, result.Variable("copy.error_type"))
			require.Contains(t, result.Variable("copy.error_message"), "line 2, id: Invalid digit")
		}
	}
}

func TestTheCommitBoxDecides(t *testing.T) {
	fakeredshift.OnFakeAndLive(t, theCommitBoxDecides)
	for name, behaviour := range map[string]switches{
		"Serverless":               {Serverless: true, ErrorLag: 100 * time.Millisecond},
		"Multi-AZ":                 {MultiAZ: true},
		"concurrency scaling":      {ConcurrencyScaling: true},
		"copy id lost on rollback": {RollbackLosesCopyID: true, ErrorLag: 100 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			theCommitBoxDecides(t, fakeredshift.On(t, behaviour))
		})
	}
}

func TestACleanCOPYDoesNotLookForErrorRows(t *testing.T) {
	s := fakeredshift.On(t, switches{Serverless: true})
	s.Exec(table)
	before := s.Cluster.Logins()
	require.Equal(t, "2 false 0", counts(s.Run(copying(commandFor(s, "a.csv", clean, 9), false))))
	require.Equal(t, before+1, s.Cluster.Logins())
}

func TestErrorRowsThatShowOnlyAfterTheTransaction(t *testing.T) {
	s := fakeredshift.On(t, switches{HidesErrorsUntilEnd: true})
	s.Connections["db"] += "&error_wait=0.1"
	s.Exec(table)
	command := commandFor(s, "a.csv", twoBad, 9)
	require.Equal(t, "copy_has_error_data", s.Run(copying(command, false)).FailureType())
	require.Equal(t, []string{"2", "4"}, errorRows(t, s, "line_number"))

	result := s.Run(copying(command, true))
	require.Equal(t, "3 true 2", counts(result))
	require.EqualValues(t, 2, result.Rejected)
	require.Contains(t, result.Log, "showed only 0 error rows")
	require.Equal(t, "3", s.Exec("SELECT count(*) FROM {t}"))
}

func TestTheSixteenColumnsReachAMapper(t *testing.T) {
	for _, serverless := range []bool{false, true} {
		s := fakeredshift.On(t, switches{Serverless: serverless})
		s.Exec(table)
		result := s.Run(`{"links": [{"from": "zone.success", "to": "copy"}, {"from": "copy.errors", "to": "map"}, ` +
			`{"from": "map", "to": "out"}], "nodes": [` + copyNode("copy", commandFor(s, "a.csv", "7,lóng\n", 9), true) + `,
			{"id": "zone", "type": "sql", "properties": {"connection": "db", "sql": "SET timezone TO 'Asia/Tokyo'"}},
			{"id": "map", "type": "mapper", "properties": {"keep_input": true, "columns": [{"name": "next",
			"expr": "STL_LOAD_ERRORS_line_number + 1"}]}},
			{"id": "out", "type": "file.write", "properties": {"path": "out.csv"}}]}`)
		require.Nil(t, result.Error)
		header, row, _ := strings.Cut(s.Read("out.csv"), "\n")
		require.Equal(t, "STL_LOAD_ERRORS_"+strings.ReplaceAll(columns, " ", ",STL_LOAD_ERRORS_")+",next", header)
		pattern := `^\d+,0,\d+,[^,]+,\d+,1000,s3://loads/\S+/a.csv,1,memo,varchar,3,2,"7,l.ng",lóng,1204,String length exceeds DDL ` +
			`length,2\n$`
		if serverless {
			pattern = strings.NewReplacer(",0,", ",,", ",1000,", ",5000001000,", `"7,l.ng",lóng`, ",").Replace(pattern)
		}

		require.Regexp(t, pattern, row)
		began, err := time.Parse(time.DateTime, strings.Split(row, ",")[3])
		require.NoError(t, err)
		require.WithinDuration(t, time.Now(), began, 10*time.Minute)
		require.Equal(t, "too_long", result.RejectCodes())
	}
}

func TestErrorRowsAreNeverThoseOfAnotherLoad(t *testing.T) {
	for name, behaviour := range map[string]switches{"STL": {Superuser: true}, "SYS": {Superuser: true, Serverless: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := fakeredshift.On(t, behaviour)
			s.Exec(table)
			// Each load gets two twins: one from before its ids were reused, and one from another session.
			s.Cluster.Admin(`CREATE FUNCTION twins() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE twin standin.errors := new; BEGIN
				twin.line_number := 99; twin.starttime := new.starttime - interval '1 hour'; INSERT INTO standin.errors SELECT twin.*;
				twin.starttime := new.starttime; twin.session := -1; INSERT INTO standin.errors SELECT twin.*; RETURN NULL; END $$;
				CREATE TRIGGER twins AFTER INSERT ON standin.errors FOR EACH ROW WHEN (new.line_number < 99) EXECUTE FUNCTION twins()`)
			earlier := copyNode("earlier", commandFor(s, "earlier.csv", twoBad, 9), true)
			for _, c := range []struct {
				command, counts string
				lines           []string
			}{
				{commandFor(s, "bad.csv", "x,a\n", 0), "0 true 1", []string{"1"}},
				{commandFor(s, "clean.csv", clean, 0), "2 false 0", nil},
				{"COPY {t} FROM 's3://loads/nothing' IAM_ROLE default", "0 false 0", nil},
			} {
				// The two share a session, in which the earlier one's id and count are still at hand.
				result := s.Run(strings.NewReplacer(`"nodes": [`, `"nodes": [`+earlier+",",
					`"links": [`, `"links": [{"from": "earlier.success", "to": "copy"},`).Replace(copying(c.command, true)))
				require.Equal(t, c.counts, counts(result))
				require.Equal(t, c.lines, errorRows(t, s, "line_number"))
				require.NotEqual(t, result.Variable("earlier.copy_query_id"), result.Variable("copy.copy_query_id"))
			}
		})
	}
}

func TestAnErrorRowOpensItsDetails(t *testing.T) {
	details := func(t *testing.T, s *site) ([][]string, error) {
		s.Exec(table)
		document := strings.ReplaceAll(copying(commandFor(s, "a.csv", twoBad, 9), false), "{t}", s.Table)
		batch, err := s.Engine().Explain(t.Context(), s.Parse(document), s.Run(document).Rejects[1])
		if err != nil {
			return nil, err
		}
		return scripttest.Texts(batch), nil
	}
	fakeredshift.OnFakeAndLive(t, func(t *testing.T, s *site) {
		rows, err := details(t, s)
		if s.Cluster == nil && err != nil && strings.Contains(err.Error(), "Serverless") {
			t.Skip(err)
		}
		require.NoError(t, err)
		require.Len(t, rows, 2)
		require.Equal(t, []string{"id", "4", "memo", "long"}, append(rows[0][7:9], rows[1][7:9]...))
	})
	_, err := details(t, fakeredshift.On(t, switches{Serverless: true}))
	require.ErrorContains(t, err, "keep no STL_LOADERROR_DETAIL")
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec(table)
	path, _ := s.Upload("a.csv", "1|a\n")
	t.Setenv("ACCESS", "ACCESS_KEY_ID '"+fakes3.AccessKey+"' SECRET_ACCESS_KEY '"+fakes3.SecretKey+
		"' MASTER_SYMMETRIC_KEY 'Hidden2' SESSION_TOKEN 'Hidden1'")
	for _, access := range []string{
		"${env:ACCESS:raw}", // nothing in the script marks these as secrets
		"CREDENTIALS 'aws_access_key_id=" + fakes3.AccessKey + ";aws_secret_access_key=" + fakes3.SecretKey +
			";token=Hidden1;master_symmetric_key=Hidden2'",
		"access_key_id '" + fakes3.AccessKey + "' Session_Token 'Hidden1' MASTER_SYMMETRIC_KEY 'Hidden2'\nsecret_access_key '" +
			fakes3.SecretKey + "'",
	} {
		for mistake, failure := range map[string]string{"": "", "NONSENSE": "sql_failed"} {
			result := s.Run(copying("COPY {t} FROM '"+path+"' "+access+" "+mistake, false))
			require.Equal(t, failure, result.FailureType())
			shown, err := json.Marshal(result.Report)
			require.NoError(t, err)
			require.NotRegexp(t, "Hidden|Key0123", string(shown)+result.Log)
			require.Regexp(t, `(?s)copy: COPY .*\*{6}.*\*{6}.*\*{6}`, result.Log)
		}
	}
}

func TestTheCommandMustBeOneCOPY(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec(table)
	good := commandFor(s, "a.csv", clean, 0)
	t.Setenv("COMMAND", "DROP TABLE "+s.Table)
	for _, command := range []string{"DROP TABLE {t}", "copying", good + "; DROP TABLE {t}", "${env:COMMAND:raw}", "-- nothing"} {
		result := s.Run(copying(command, true))
		require.Contains(t, result.Error.Message, "starts with COPY", command)
	}
	require.Empty(t, s.Cluster.Statements("copy"))
	require.Equal(t, "2 false 0", counts(s.Run(copying("/* nightly */\n "+good+";", false))))
}

func TestAVariableStaysAValue(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec(table)
	s.Variables["day"] = `it's\`
	s.Cluster.S3.Put(`it's\.csv`, []byte(clean))
	result := s.Run(`{"variables": [{"name": "day", "type": "text"}], ` + copying(
		"COPY {t} FROM 's3://loads/${day}.csv' IAM_ROLE default CSV", false)[1:])
	require.Equal(t, "2 false 0", counts(result))
}

func TestAMissingPrivilegeIsNamed(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec(table)
	_, s.Connections["db"] = s.Cluster.AddUser()
	result := s.Run(copying(commandFor(s, "a.csv", clean, 0), true))
	require.Equal(t, "permission_denied", result.Variable("copy.error_type"))
	require.Contains(t, result.Variable("copy.error_message"), "lacks the INSERT privilege on "+s.Table)
	require.Equal(t, "NULL", result.Variable("copy.copy_query_id"))
}

func TestAQueryIDNearItsEndGivesAWarning(t *testing.T) {
	s := fakeredshift.On(t, switches{FirstQueryID: 1_999_999_999})
	s.Exec(table)
	document := copying(commandFor(s, "a.csv", clean, 0), false)
	require.NotContains(t, s.Run(document).Log, "2147483647")
	require.Regexp(t, "2000000000 is near 2147483647.*resizing the cluster resets it", s.Run(document).Log)
}
