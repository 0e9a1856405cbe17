package writelog_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/writelog"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
)

var orders = watermark.Dataset{Name: "orders"}

// project has one write for each run, in the stage "read". Both are numbered from 1.
type project struct {
	history.Discard
	writes []writelog.Write
}

func (p project) Writes(string) (records []runrecord.Write, err error) {
	for i, write := range p.writes {
		write.Target = orders
		stored := write.Record("read")
		stored.ID = int64(i + 1)
		stored.Run = stored.ID
		records = append(records, stored)
	}
	return records, nil
}

func logOf(runID int64, writes ...writelog.Write) writelog.Log {
	return writelog.Log{Store: project{writes: writes}, RunID: runID}
}

func TestAResumedLoadStopsOnlyWhereALaterRunHasDoneOrReplacedItsWork(t *testing.T) {
	monday := writelog.Write{Target: orders, Inputs: []string{"monday"}}
	tuesday := writelog.Write{Inputs: []string{"tuesday"}}

	require.NoError(t, logOf(1, monday, tuesday).CheckResume(monday))
	require.ErrorContains(t, logOf(1, tuesday, monday).CheckResume(monday), "run 2 has since done this with the same input")
	require.ErrorContains(t, logOf(1, monday, writelog.Write{Empties: true}).CheckResume(monday), "this run's rows are older")
}

func TestAReplayIsRefusedOnlyIfTheTableWasReplacedAfterItsRejectsFailed(t *testing.T) {
	log := logOf(4, writelog.Write{}, writelog.Write{Empties: true}, writelog.Write{})

	_, err := log.CheckReplay(writelog.Rejects{Run: 1, StageKey: "read"}, orders, components.TableWrite{})
	require.ErrorContains(t, err, "run 2 has since replaced")

	since, err := log.CheckReplay(writelog.Rejects{Run: 2, StageKey: "read"}, orders, components.TableWrite{})
	require.NoError(t, err)
	require.EqualValues(t, 2, since.AsOf)
}
