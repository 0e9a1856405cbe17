package vertica_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
)

func TestTheLoadCommand(t *testing.T) {
	d := onVertica(t)
	d.Write("in.csv", "id,amount\n1,12345678901234567890.12\n2,0.10\n2,0.20\n")
	outcome := testbinary.Run(t, d.Dir, testbinary.Build(t, "headless"),
		"load", "in.csv", "--to", d.Connections["db"], "--table", d.In("$s.t"), "--mode", "upsert", "--key", "id", "--json")
	require.Zero(t, outcome.ExitCode, outcome.Stderr)
	require.True(t, json.Valid([]byte(outcome.Stdout)), "the driver must not log there: %s", outcome.Stdout)
	require.Equal(t, "1", d.SQL("SELECT count(*) FROM $s.t WHERE amount = 12345678901234567890.12"))
	require.Equal(t, "1", d.SQL("SELECT count(*) FROM $s.t WHERE id = 2 AND amount = 0.2"))
	require.Equal(t, "2", d.SQL("SELECT count(*) FROM $s.t"))
}
