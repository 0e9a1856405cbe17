package rejects

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/uitest/modeltest"
	"stevedore/internal/workspace/errordata"
	"stevedore/projectstore"
)

const dirtyOrders = "id,qty,note\n1,5,first\n2,many,second\n3,n/a,third\n4,n/a,fourth\n5,6,fifth,extra\n"

type fixture struct {
	*modeltest.Fixture
	model *Model
}

// open shows a run with three bad numbers, on lines 3 to 5, and a line that is too long.
func open(t *testing.T) *fixture {
	f := &fixture{Fixture: modeltest.New(t, modeltest.LoadOrders)}
	f.WriteFile("orders.csv", dirtyOrders)
	report := f.Run("Load")

	f.model = &Model{OnChange: func(Change) {}}
	f.model.List.OnChange = func(ListChange) {}
	f.model.Open(Source{Workspace: f.Project.Workspace, Run: *report.Run, Fixable: true})
	return f
}

// lines waits for all the work, and returns the source lines of the listed rejects.
func (f *fixture) lines() (lines []int64) {
	m := f.model
	written := false
	m.AfterWrites(func() { written = true })
	f.Until("the rows", func() bool {
		_, arrived := m.List.At(0)
		busy := !written || m.searching.Busy() || m.IsCounting() || m.List.listing.Busy()
		return !busy && (arrived || m.List.Len() == 0)
	})

	for row := range m.List.Len() {
		r, _ := m.List.At(row)
		lines = append(lines, r.Line)
	}

	return lines
}

func (f *fixture) pickField(field string) {
	f.lines()
	f.model.PickGroup(slices.IndexFunc(f.model.Groups, func(g projectstore.RejectGroup) bool { return g.Field == field }))
}

func TestRejectsAreGroupedAndSorted(t *testing.T) {
	f := open(t)
	require.Len(t, f.lines(), 4)
	require.Len(t, f.model.Groups, 2)

	f.pickField("qty")
	f.model.SortBy("line")
	require.Equal(t, []int64{3, 4, 5}, f.lines())
	f.model.SortBy("line")
	require.Equal(t, []int64{5, 4, 3}, f.lines())
	require.Equal(t, 3, f.model.Listed().Count)
}

func TestARowThatWasFoundStaysListedWhenItIsCorrected(t *testing.T) {
	f := open(t)
	f.model.Search("many")
	require.Equal(t, []int64{3}, f.lines())
	require.Equal(t, 4, f.model.OpenCount, "the search does not narrow it")

	f.model.Fix(f.model.Query(), []errordata.Fix{{Text: "6"}}, func(changed int, err error) {
		require.NoError(t, err)
		require.Equal(t, 1, changed)
	})
	require.Equal(t, []int64{3}, f.lines())
	fixed, _ := f.model.List.At(0)
	require.Equal(t, "6", fixed.Value)
}

func TestAGroupThatTheFilterEmptiesIsNoLongerPicked(t *testing.T) {
	f := open(t)
	f.pickField("qty")
	f.model.SetState(f.model.Query(), projectstore.StateDismissed, func(_ int64, err error) { require.NoError(t, err) })
	f.lines()
	require.Equal(t, 1, f.model.OpenCount)

	f.model.FilterState(projectstore.StateOpen)
	require.Equal(t, []int64{6}, f.lines())
	require.Equal(t, -1, f.model.PickedGroup())
}

func TestFiltersLastOnlyWhileTheRunIsTheSame(t *testing.T) {
	f := open(t)
	f.pickField("qty")
	source := f.model.Source
	f.model.Close()
	require.Empty(t, f.lines())
	f.model.Open(source)
	require.Len(t, f.lines(), 3)

	source.Run = *f.Run("Load").Run
	f.model.Open(source)
	require.Len(t, f.lines(), 4)
}
