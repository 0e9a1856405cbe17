package operations

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/uitest/modeltest"
	"stevedore/projectstore"
)

func open(t *testing.T, part Part) (*modeltest.Fixture, *Model) {
	f := modeltest.New(t, modeltest.LoadOrders)
	m := New(&documents.Model{Project: f.Project})
	m.OnChange = func() {}
	m.OnResultsChange = func() {}
	m.SetPart(part)
	t.Cleanup(m.Close)
	f.Until("the first read", func() bool { return m.IsRead })
	return f, m
}

func TestItFollowsOtherProgramsAndNoFilterHidesWhatNeedsAttention(t *testing.T) {
	f, m := open(t, Overview)
	f.Run("Load")
	f.Until("the run", func() bool { return len(m.Histories) == 1 && len(m.Attention) == 1 })
	require.Equal(t, Tally{Succeeded: 1}, m.LastDay)
	require.Equal(t, "qty: is not a whole number", m.Attention[0].FirstReject)

	m.SetFilter(Filter{Status: "failed", Until: "2001-01-01"})
	f.Until("the filter", func() bool { return len(m.Histories) == 0 })
	require.NoError(t, m.Problem)
	require.Len(t, m.Attention, 1)

	_, err := f.Project.Project.Rejects.SetState(projectstore.RejectQuery{Run: 1}, projectstore.StateDismissed)
	require.NoError(t, err)
	f.Until("the dismissal", func() bool { return len(m.Attention) == 0 })
}

func TestTheListIsReadAPageAtATime(t *testing.T) {
	f, m := open(t, RunList)
	for range PageLength + 1 {
		recording, err := f.Project.Project.Runs.Start(projectstore.Run{Script: "Load"})
		require.NoError(t, err)
		require.NoError(t, recording.Finish("succeeded", []byte("{}")))
	}

	m.TurnPages(5)
	f.Until("the last page", func() bool { return m.Offset == PageLength })
	require.Len(t, m.Page, 1)
	require.EqualValues(t, 1, m.Page[0].ID)

	m.SetFilter(Filter{Script: "Load"})
	f.Until("the first page", func() bool { return m.Offset == 0 })
	require.Len(t, m.Page, PageLength)
}
