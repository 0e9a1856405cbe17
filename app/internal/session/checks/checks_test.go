package checks

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/uitest/modeltest"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

func open(t *testing.T) (*modeltest.Fixture, *documents.Model) {
	f := modeltest.New(t, modeltest.LoadOrders)
	docs := &documents.Model{OnChange: func(documents.Change) {}}
	docs.SetProject(f.Project)
	return f, docs
}

func TestOnlyTheLatestCheckIsReported(t *testing.T) {
	f, docs := open(t)
	reports := 0
	m := New(docs, func() bool { return false })
	m.OnChange = func() { reports++ }

	m.Check()
	docs.Do(edit.SetProperty("load", "table", nil))
	m.Schedule()
	require.False(t, m.Checked())
	f.Until("the check", func() bool { return !m.Busy() })

	require.Equal(t, 1, reports)
	require.Equal(t, 1, CountErrors(m.Design.Problems))
	require.Equal(t, "table", m.Design.Problems[0].Property)
}

func TestTablesAreLookedAtOnlyWhenOnlineAndIdle(t *testing.T) {
	f, docs := open(t)
	f.Run("Load")
	running := false
	m := New(docs, func() bool { return running })
	m.OnChange = func() {}
	seesTable := func(check func()) bool {
		check()
		f.Until("the check", func() bool { return !m.Busy() })
		return len(m.Design.Nodes["read"].Wanted) > 0
	}

	require.False(t, seesTable(m.Check))
	require.True(t, seesTable(func() { m.Validate(func() {}) }))
	require.True(t, seesTable(m.Check), "it stays online")
	running = true
	require.False(t, seesTable(m.Check))
}

func TestAPreviewReadsEachPartUnlessItIsCancelled(t *testing.T) {
	f, docs := open(t)
	var parts []Part
	p := NewPreview(docs)
	p.OnChange = func(part Part) { parts = append(parts, part) }

	p.ReadProfile("read", 0, false)
	p.Cancel(Profile)
	p.ReadRows("read", false)
	p.ReadLines("read", false)
	f.Until("both parts", func() bool { return len(parts) == 2 })
	require.ElementsMatch(t, []Part{Rows, Lines}, parts)
	require.Equal(t, 2, p.Rows.Value.Rows.Len())
	require.Len(t, p.Rows.Value.Rejects, 1)
	require.Equal(t, "2,many,second", p.Lines.Value[2])

	docs.Do(edit.SetProperty("read", "path", script.Text("missing.csv")))
	p.ReadRows("read", false)
	f.Until("the second read", func() bool { return len(parts) == 3 })
	require.ErrorContains(t, p.Rows.Err, "missing.csv")
}
