package cli

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLoadCheckSaysWhatALoadWouldDoAndDoesNothing(t *testing.T) {
	s := newShell(t)
	s.write("in.csv", "No.;Town;Qty\n1;K\xf6ln;5\n2;Bonn;n/a\n3;Ulm;7\n3;Hof;8\n5;Aue;9\n")
	const load = "load in.csv --to sqlite:shop.db --table t --reject-misfits --tidy-names --key no"

	out := s.run(exitFailed, load+" --check --project p.stv")
	require.Contains(t, out, `Format csv, encoding utf-8, delimiter ";", header on line 1`)
	require.Contains(t, out, "Rows: 5. Would be rejected: 3. That is more than --max-errors allows")
	require.Contains(t, out, "Windows-1252: Köln: --encoding windows-1252")
	require.NoFileExists(t, "shop.db")
	require.NoFileExists(t, "p.stv")

	const settled = load + " --encoding windows-1252 --max-errors 2"
	require.Contains(t, s.run(exitWithRejects, settled+" --check"), "repeats the key of an earlier row")
	require.Contains(t, s.run(exitWithRejects, settled+" --check --json"), `{"original":"Qty","name":"qty","type":"integer"}`)
	require.EqualValues(t, 2, s.report(exitWithRejects, settled).Rejected)

	s.run(exitFailed, settled+" --check --rename Town=city")
	require.Contains(t, s.log, `has no column "city"`)
	s.run(exitUsage, settled+" --check --rehearse")
}
