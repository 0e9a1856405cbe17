package faults

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
	"stevedore/internal/testkit/testpg"
)

func TestASignalInMidLoadLeavesTheTargetUnchangedAndTheProjectIntact(t *testing.T) {
	input := t.TempDir() + "/orders.csv"
	testorders.Write(t, input, 300_000, 0.01)
	for _, database := range []string{"sqlite", "postgres"} {
		for signal, status := range map[syscall.Signal]string{
			syscall.SIGKILL: "interrupted",
			syscall.SIGTERM: "cancelled",
			syscall.SIGINT:  "cancelled",
		} {
			t.Run(database+" "+signal.String(), func(t *testing.T) {
				f := scripttest.New(t)
				// New rows reach the disk long before the commit.
				size := func() int64 {
					info, _ := os.Stat(f.Path("db.sqlite"))
					return info.Size()
				}
				if database == "postgres" {
					f.Connections["db"] = testpg.URL(t)
					watcher := testpg.Connect(t, f.Connections["db"])
					size = func() (bytes int64) {
						_ = watcher.QueryRow(t.Context(), "select pg_relation_size('orders')").Scan(&bytes)
						return bytes
					}
				}

				f.Exec("create table orders (" + testorders.Columns + "); insert into orders (order_id) values (7)")

				command := exec.CommandContext(t.Context(), program, "load", input, "--to", f.Connections["db"], "--table", "orders",
					"--mode", "replace", "--max-errors", "-1", "--project", f.Path("p.stv"))
				wait := testbinary.Start(t, command)
				require.Eventually(t, func() bool { return size() > 1<<20 }, time.Minute, time.Millisecond)
				require.NoError(t, command.Process.Signal(signal))
				require.NotContains(t, []int{0, 3}, wait().ExitCode)

				require.Equal(t, "1 7", f.Exec("select count(*) || ' ' || max(order_id) from orders"))
				runs := testbinary.Run(t, f.Dir, program, "runs", "--project", "p.stv")
				require.Contains(t, strings.Fields(runs.Stdout), status, runs.Stderr)
				f.Connections["db"] = "sqlite:" + f.Path("p.stv")
				require.Equal(t, "ok", f.Exec("pragma integrity_check"))
			})
		}
	}
}
