package dataworks

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
)

const sampleJob = `{
  "type": "job", // as the console writes it
  "steps": [
    {"stepType": "redshift", "category": "reader", "name": "Old orders", "parameter": {
      "datasource": "cluster", /* two
      lines */ "table": "sales.\"Big.Orders\"",
      "column": ["id", "\"Total\"",],
      "where": "url <> 'http://x' and made > $bizdate and region = '${region}'"
      "splitPk": "id",
      "fetchSize": 512,
    }},
    {"stepType": "postgresql", "category": "writer", "name": "Writer", "parameter": {
      "datasource": "dw", "table": ["orders"], "column": [""], "batchSize": "1024", "writeMode": "insert",
      "preSql": ["delete from a -- all", "delete from b"], "postSql": []
    }}
  ],
  "setting": {"errorLimit": {"record": "5"}, "speed": {"concurrent": 3, "throttle": false}},
  "order": {"hops": [{"from": "Old orders", "to": "Writer"}]}
}`

func TestADataWorksJobBecomesAScript(t *testing.T) {
	s, warnings, err := Import([]byte(sampleJob))
	require.NoError(t, err)
	require.JSONEq(t, `{"format": 1, "name": "", "variables": [{"name": "region", "type": "text", "required": true}], "nodes": [
		{"id": "Old_orders", "type": "redshift.read", "name": "Old orders", "properties": {
			"connection": "cluster", "schema": "sales", "table": "Big.Orders", "columns": ["id", "Total"], "split_pk": "id", "threads": 3,
			"where": "url <> 'http://x' and made > $bizdate and region = '${region}'"}},
		{"id": "Writer", "type": "table.write", "name": "Writer", "properties": {
			"connection": "dw", "table": "orders", "batch_size": 1024, "max_errors": 5, "by_position": true,
			"pre_sql": "delete from a -- all\n;\ndelete from b"}}],
		"links": [{"from": "Old_orders", "to": "Writer"}]}`, string(s.JSON()))
	require.Equal(t, []string{
		"line 8: a comma is missing at its end, and was supplied",
		`Old orders: the parameter "fetchSize" is left out`,
	}, warnings)
}

func TestAStepMayStandAlone(t *testing.T) {
	s, warnings, err := Import([]byte(`{"stepType": "redshift", "parameter": {"datasource": "c", "table": "t", "column": ["*"]},
		"name": "Reader", "category": "reader"}`))
	require.NoError(t, err)
	require.Empty(t, warnings)
	require.Len(t, s.Nodes, 1)
	require.Equal(t, "redshift.read", s.Nodes[0].Type)
}

func lineOf(t *testing.T, document string) int {
	require.True(t, IsJob([]byte(document)))
	_, _, err := Import([]byte(document))
	syntax, ok := errors.AsType[*script.SyntaxError](err)
	require.True(t, ok, "%v", err)
	return syntax.Line
}

func TestAJobThatCannotRunAsWrittenIsRefusedAtItsLine(t *testing.T) {
	for _, c := range []struct {
		old, new string
		line     int
	}{
		{`"postgresql"`, `"mysql"`, 12}, {`"insert"`, `"update"`, 13}, {`"1024"`, `"many"`, 13}, {`["orders"]`, `["a", "b"]`, 13},
		{`"to": "Writer"`, `"to": "Nobody"`, 18}, {`"dw", "table"`, `"dw" "table"`, 13}, {`"reader"`, `"filter"`, 4},
	} {
		require.Equal(t, c.line, lineOf(t, strings.Replace(sampleJob, c.old, c.new, 1)), c.new)
	}
}

func FuzzImport(f *testing.F) {
	f.Add(sampleJob)
	f.Add(`{"format": 1, "nodes": [{"id": "a", "type": "log", "properties": {"message": {"expr": "1"}}}]}`)
	f.Fuzz(func(t *testing.T, document string) {
		if json.Valid([]byte(document)) {
			repaired, warnings := repairJSON([]byte(document))
			require.Equal(t, strings.TrimSpace(document), strings.TrimSpace(string(repaired)))
			require.Empty(t, warnings)
		}

		s, err := script.Parse([]byte(document))
		if IsJob([]byte(document)) {
			s, _, err = Import([]byte(document))
		}

		if err == nil {
			reopened, err := script.Parse(s.Masked().JSON())
			require.NoError(t, err)
			require.Len(t, reopened.Nodes, len(s.Nodes))
		}
	})
}
