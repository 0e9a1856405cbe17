package loadstate_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/incremental/ledger"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/loadstate"
	"stevedore/projectstore"
)

func TestRenamingAConnectionTakesItsStateAlong(t *testing.T) {
	w := scripttest.New(t).WithProject().Workspace
	for _, connection := range []string{"db", "db/2"} {
		mark := projectstore.State{Script: "s", Key: watermark.Format1Prefix + connection + "/read", Value: []byte("{}")}
		require.NoError(t, w.Project.States.Set(mark))
	}

	var entry ledger.Mirrored
	entry.Connection = "db"
	value, err := json.Marshal(entry)
	require.NoError(t, err)
	require.NoError(t, w.Project.States.Set(projectstore.State{Script: "s", Key: entry.Key(), Value: value}))
	require.NoError(t, w.DataSources().Save(script.Source{Name: "shop", Connection: "db"}))

	require.NoError(t, loadstate.Of(w).RenameConnection("db", "dw"))

	marks, err := w.Project.States.Under(watermark.Format1Prefix)
	require.NoError(t, err)
	require.Len(t, marks, 2)
	require.Equal(t, watermark.Format1Prefix+"db/2/read", marks[0].Key)
	require.Equal(t, watermark.Format1Prefix+"dw/read", marks[1].Key)
	entries, err := loadstate.Of(w).Ledger()
	require.NoError(t, err)
	require.Len(t, entries, 1)
	require.Equal(t, "dw", entries[0].Connection)
	source, err := w.DataSources().Get("shop")
	require.NoError(t, err)
	require.Equal(t, "dw", source.Connection)
}

func TestAMarkInDoubtIsShownOnTheOneThatItWouldReplace(t *testing.T) {
	w := scripttest.New(t).WithProject().Workspace
	add := func(mark runrecord.Mark, value string) int64 {
		var feed watermark.Feed
		feed.Value = &value
		var err error
		mark.Document, err = json.Marshal(feed)
		require.NoError(t, err)
		id, err := w.Project.Marks.Add(mark, nil)
		require.NoError(t, err)
		return id
	}
	committed := add(runrecord.Mark{Run: 1}, "10")
	add(runrecord.Mark{Run: 2, Replaces: committed, Commit: []byte("{}")}, "20")

	marks, err := loadstate.Of(w).Watermarks()
	require.NoError(t, err)
	require.Len(t, marks, 1)
	require.Equal(t, "10", *marks[0].Value)
	require.EqualValues(t, 2, marks[0].InDoubt)

	require.NoError(t, loadstate.Of(w).SetWatermark(marks[0], ""))
	left, err := w.Project.Marks.All()
	require.NoError(t, err)
	require.Empty(t, left)
}
