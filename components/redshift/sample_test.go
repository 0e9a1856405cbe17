package redshift_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/testbinary"
)

func TestTheSampleScriptWithTheBuiltProgram(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	program := testbinary.Build(t, "headless")
	sample, err := os.ReadFile("../../docs/samples/redshift-copy.json")
	require.NoError(t, err)
	s.Exec(table)
	for _, c := range []struct {
		csv, ticked  string
		exit, errors int
		kept         string
	}{
		{clean, "false", 0, 0, "2"},
		{twoBad, "false", 1, 2, "0"},
		{twoBad, "true", 3, 2, "3"},
	} {
		s.Exec("DELETE FROM {t}")
		s.Write("sample.json", strings.Replace(string(sample), `"commit_with_errors": false`, `"commit_with_errors": `+c.ticked, 1))
		path, _ := s.Upload("orders.csv", "id,memo\n"+c.csv)
		outcome := testbinary.Run(t, s.Dir, program, "run", "sample.json", "--project", "p.stv", "--connection", "dw="+s.Connections["db"],
			"--var", "table="+s.Table, "--var", "from="+path)
		require.Equal(t, c.exit, outcome.ExitCode, outcome.Stderr)
		require.Equal(t, c.kept, s.Exec("SELECT count(*) FROM {t}"))
		if c.errors == 0 {
			require.NoFileExists(t, s.Path("copy-errors.csv"))
			continue
		}

		require.Equal(t, c.errors, strings.Count(s.Read("copy-errors.csv"), path))
		require.NoError(t, os.Remove(s.Path("copy-errors.csv")))
	}

	outcome := testbinary.Run(t, s.Dir, program, "rejects", "3", "--explain", "2", "--project", "p.stv", "--connection",
		"dw="+s.Connections["db"])
	require.Regexp(t, `memo\s+long`, outcome.Stdout, outcome.Stderr)
}
