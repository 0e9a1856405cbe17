package redshift_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/testvalues"
)

// bothReads returns a query's rows as JSON lines, read directly and through S3.
func bothReads(t require.TestingT, s *site, members ...string) (direct, unloaded []string) {
	require.Nil(t, s.Run(exporting("direct.jsonl", members...)).Error)
	require.Nil(t, s.Run(exporting("unloaded.jsonl", append(members, s.Staged())...)).Error)
	return slices.Collect(strings.Lines(s.Read("direct.jsonl"))), slices.Collect(strings.Lines(s.Read("unloaded.jsonl")))
}

func TestUnloadGivesWhatADirectReadDoes(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	schema := testvalues.Schema(slices.DeleteFunc(slices.Clone(testvalues.Types), func(as record.Type) bool {
		return as.Kind == record.Binary || as.Kind == record.Time || as.Kind == record.TimeTZ
	}))
	columns, err := json.Marshal(schema)
	require.NoError(t, err)
	var rows [][]*string
	for seed := range 300 {
		rows = append(rows, rapid.Custom(func(t *rapid.T) []*string {
			return testvalues.Batch(schema, 1, 1).Draw(t, "row").Row(0)
		}).Example(seed))
	}

	values, err := json.Marshal(rows)
	require.NoError(t, err)
	require.Nil(t, s.Run(`{"links": [{"from": "rows", "to": "load"}], "nodes": [
		{"id": "rows", "type": "rows", "properties": {"columns": `+string(columns)+`, "rows": `+
		strings.ReplaceAll(string(values), "${", "$${")+`}},
		{"id": "load", "type": "redshift.write", "properties": {"connection": "db", "table": "{t}", "create": true}}]}`).Error)

	direct, unloaded := bothReads(t, s, `"table": "{t}"`)
	require.Len(t, unloaded, len(rows))
	require.ElementsMatch(t, direct, unloaded)
	require.Len(t, s.Cluster.Statements("UNLOAD"), 1)
	require.Empty(t, s.Cluster.S3.Keys(""))
}

func TestUnloadKeepsOrderPaddingAndLiterals(t *testing.T) {
	fakeredshift.OnFakeAndLive(t, func(t *testing.T, s *site) {
		s.Exec(`CREATE TABLE {t} (id smallint, code char(3), r real, memo varchar(9));
			INSERT INTO {t} VALUES (1, 'a', 0.3, 'it''s\\'), (2, '', 'NaN', ''), (3, NULL, '-Infinity', NULL), (4, 'abc', 10.0000105, ' ')`)
		for where, count := range map[string]int{"order by id desc": 4, `memo = 'it''s\\\\' -- a comment`: 1, "id > 9": 0} {
			direct, unloaded := bothReads(t, s, `"table": "{t}", "where": "`+where+`"`)
			require.Len(t, direct, count)
			require.Equal(t, direct, unloaded)
		}
		if s.Cluster != nil {
			require.Len(t, s.Cluster.Statements("UNLOAD"), 3)
		}
	})
}

func TestWhatUnloadWouldChangeIsReadDirectly(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (id int, v varbyte, at timestamptz); INSERT INTO {t} VALUES (1, FROM_HEX('00'), '2026-01-01 00:00:00+00')")
	for members, reason := range map[string]string{
		`"columns": ["id", "v"]`: `the column "v"`, `"columns": ["id"], "where": "limit 1"`: "LIMIT",
	} {
		result := s.Run(exporting("out.csv", `"table": "{t}"`, members, s.Staged()))
		require.EqualValues(t, 1, result.Loaded)
		require.Regexp(t, "reading directly.*"+reason, result.Log)
	}

	result := s.Run(strings.NewReplacer(`"links": [`,
		`"links": [{"from": "zone.success", "to": "read"}, {"from": "read", "to": "load"}, `, `"nodes": [`, `"nodes": [
		{"id": "zone", "type": "sql", "properties": {"connection": "db", "sql": "SET timezone TO 'Asia/Tokyo'"}},
		{"id": "load", "type": "redshift.write", "properties": {"connection": "db", "table": "copy", "create": true}},`,
	).Replace(exporting("out.csv", `"table": "{t}", "columns": ["at"]`, s.Staged())))
	require.Nil(t, result.Error)
	require.Equal(t, "at\n2026-01-01T00:00:00Z\n", s.Read("out.csv"))

	require.Nil(t, s.WithProject().Rehearse(strings.ReplaceAll(exporting("out.csv",
		`"table": "{t}", "columns": ["id"]`, s.Staged()), "{t}", s.Table)).Error)
	require.Empty(t, s.Cluster.Statements("UNLOAD"))
}

func TestUnloadServesAWatermarkAndASharedTransaction(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.WithProject()
	s.Exec("CREATE TABLE a (id int); INSERT INTO a VALUES (1), (2); CREATE TABLE b (id int)")
	document := `{"links": [{"from": "read", "to": "load"}], "nodes": [
		{"id": "read", "type": "redshift.read", "properties": {"connection": "db", "table": "a", "watermark": "id", "s3_connection": "s3"}},
		{"id": "load", "type": "redshift.write", "properties": {"connection": "db", "table": "b"}}]}`
	require.EqualValues(t, 2, s.Record(document).Loaded)
	s.Exec("INSERT INTO a VALUES (3)")
	require.EqualValues(t, 1, s.Record(document).Loaded)
	require.Equal(t, "6", s.Exec("SELECT sum(id) FROM b"))
	require.Len(t, s.Cluster.Statements("UNLOAD"), 2)
}

func TestAnUnloadedDateBeyondYear9999IsRejected(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (day date, at timestamp); " +
		"INSERT INTO {t} VALUES ('12026-01-01', NULL), (NULL, '294276-01-01'), ('9999-12-31', NULL)")
	result := s.Run(strings.Replace(exporting("out.csv", `"table": "{t}"`, s.Staged()), `"path"`, `"max_errors": 2, "path"`, 1))
	require.Len(t, result.Rejects, 2)
	require.Equal(t, "day,at\n9999-12-31,\n", s.Read("out.csv"))
}

func TestAnUnloadThatLosesRowsFailsAndLeavesNoFile(t *testing.T) {
	s := fakeredshift.On(t, switches{LosesUnloadedFile: true})
	s.Exec("CREATE TABLE {t} (id int); INSERT INTO {t} VALUES (1), (2), (3)")
	document := exporting("out.csv", `"table": "{t}"`, s.Staged())
	result := s.Run(document)
	require.Equal(t, "rows_unaccounted", result.FailureType())
	require.NoFileExists(t, s.Path("out.csv"))
	require.Empty(t, s.Cluster.S3.Keys(""))

	s.Cluster.S3.Deny(http.MethodPost)
	require.Contains(t, s.Run(document).Log, "files may be left in s3://loads/stage/stevedore-")
}

func TestUnloadEncryptsAsTheConnectionDoesAndShowsNoKey(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (id int); INSERT INTO {t} VALUES (1)")
	document := exporting("out.csv", `"table": "{t}"`, s.Staged())
	plain := s.Connections["s3"]
	for i, c := range [][2]string{{"&kms_key=alias/loads", "KMS_KEY_ID 'alias/loads' ENCRYPTED"}, {"&sse=aws:kms", "ENCRYPTED AUTO"}} {
		s.Connections["s3"] = plain + c[0]
		result := s.Run(document)
		require.Nil(t, result.Error)
		require.Contains(t, s.Cluster.Statements("UNLOAD")[i], c[1])
		require.NotContains(t, result.Log, "Key0123")
	}
}

func TestOnlyADatabaseThatUnloadsTakesAnS3Connection(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Connections["db"] = "sqlite:" + s.Path("other.db")
	s.Exec("CREATE TABLE {t} (id int)")
	result := s.Run(strings.Replace(exporting("out.csv", `"table": "{t}"`, s.Staged()), "redshift.read", "table.read", 1))
	require.Contains(t, result.Error.Message, "cannot unload")
}
