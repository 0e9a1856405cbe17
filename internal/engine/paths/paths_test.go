package paths_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/account"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/runreport"
)

func newGuard(dir string) *paths.Guard {
	return &paths.Guard{Dir: dir, CheckOutput: func(string) error { return nil }, Initial: func() []*paths.Use { return nil }}
}

// newUse returns the use of a node that is running, in a stage of its own.
func newUse(dir, consumer, name string, writes bool) *paths.Use {
	use := paths.NewUse(history.Path{User: consumer, Name: name, Dir: ".", Writes: writes}, dir)
	use.Stage = consumer
	use.Owner = new(account.Run).NewScript("").NewNode(consumer, account.Role{})
	use.Owner.Begin(runreport.Running)
	return use
}

func TestAnOutputMayNotReplaceOrJoinAnInput(t *testing.T) {
	dir := t.TempDir()
	for input, complaint := range map[string]string{"./out.csv": "would replace", "*.csv": "would then find", "*.json": ""} {
		guard := newGuard(dir)
		require.NoError(t, guard.Add(newUse(dir, "read", input, false)))
		err := guard.Add(newUse(dir, "write", "out.csv", true))
		if complaint == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, complaint)
		}
	}
}

func TestAPathIsFreeAgainOnlyIfItsWriterWasRolledBack(t *testing.T) {
	dir := t.TempDir()
	guard := newGuard(dir)
	first := newUse(dir, "first", "out.csv", true)
	require.NoError(t, guard.Add(first))
	require.NoError(t, guard.Add(newUse(dir, "later reader", "out.csv", false)))

	resumed := newGuard(dir)
	resumed.Restore("", guard.After("", 0))
	require.ErrorContains(t, resumed.Add(newUse(dir, "second", "out.csv", true)), "node \"first\" also writes out.csv")

	guard = newGuard(dir)
	require.NoError(t, guard.Add(first))
	first.Owner.End(runreport.RolledBack)
	require.Empty(t, guard.After("", 0))
	require.NoError(t, guard.Add(newUse(dir, "second", "out.csv", true)))
}
