package projectstore_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/projectstore"
)

func TestRejectIDsComeInTheOrderOfTheRows(t *testing.T) {
	store, err := projectstore.OpenOrCreate(filepath.Join(t.TempDir(), "p.stv"))
	require.NoError(t, err)
	defer store.Close()
	run, err := store.Runs.Start(projectstore.Run{Kind: projectstore.Ordinary, Script: "s", Document: []byte("{}"), Setup: []byte("{}")})
	require.NoError(t, err)
	scene, err := run.SaveRejectContext("stage", []byte("{}"))
	require.NoError(t, err)
	for i, value := range []string{"b", "d", "a", "c", "a"} {
		require.NoError(t, run.SaveReject(record.Reject{Line: int64(9 - i), Value: value}, scene))
	}

	require.NoError(t, run.Finish("succeeded", nil))

	for q, count := range map[*projectstore.RejectQuery]int{
		{}: 5, {SortBy: "value"}: 5, {SortBy: "value", Descending: true}: 5, {Search: "A"}: 2, {Search: "z"}: 0,
	} {
		q.Run = run.ID
		want := []int64{} // not nil, which as a query's IDs would pick every row
		require.NoError(t, store.Rejects.Each(*q, 0, -1, func(r projectstore.Reject) error { want = append(want, r.ID); return nil }))
		ids, err := store.Rejects.IDs(t.Context(), *q)
		require.NoError(t, err)
		require.Len(t, ids, count)
		require.Equal(t, want, ids)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = store.Rejects.IDs(cancelled, projectstore.RejectQuery{Run: run.ID})
	require.Error(t, err)
}
