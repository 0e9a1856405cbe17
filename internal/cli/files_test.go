package cli

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheProfilesFlagsCanBePasted(t *testing.T) {
	s := newShell(t)
	s.write("in.csv", "unit price,day\n1,01/02/2026\n2,01/03/2026\nn/a,01/04/2026\n")
	s.run(0, "preview in.csv --profile")
	require.Contains(t, s.out, "unit price: 66% integer: make it an integer and reject this one\n  in.csv, line 4: n/a\n")
	require.Contains(t, s.out, "--column 'unit price:integer' --column-option 'unit price:null=n/a'\n")
	require.Contains(t, s.out, "--column day:date --date-order mdy\n")
	s.run(0, "preview in.csv --json --column day:date --date-order mdy",
		"--column", "unit price:integer", "--column-option", "unit price:null=n/a")
	require.Contains(t, s.out, `["2","2026-01-03"],[null,"2026-01-04"]],"rejects":[]`)
}

func TestColumnOptions(t *testing.T) {
	s := newShell(t)
	s.write("in.csv", "n,at\n1.25,09h30:05\n")
	s.run(0, `preview in.csv --json --column n:decimal(3,1) --column-option n:round `+
		`--column at:time --column-option at:format=HH24"h"MI:SS`)
	require.Contains(t, s.out, `[["1.3","09:30:05"]]`)
	s.run(exitUsage, "preview in.csv --column-option n:floor")
}

func TestStandardOutputGetsOnlyTheRows(t *testing.T) {
	s := newShell(t)
	rows, err := os.Create("stdout")
	require.NoError(t, err)
	defer func(before *os.File) { os.Stdout = before; rows.Close() }(os.Stdout)
	os.Stdout = rows
	s.write("in.csv", "a\n1\n")
	s.write("s.json", `{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "write", "type": "file.write", "properties": {"path": "-", "format": "jsonl"}}],
		"links": [{"from": "read", "to": "write"}]}`)
	require.Empty(t, s.run(0, "run s.json"))
	require.Contains(t, s.log, "succeeded")
	require.Equal(t, "{\"a\":1}\n", s.read("stdout"))
}
