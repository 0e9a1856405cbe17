package projectview_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/base/fileid"
	"stevedore/internal/workspace/projectview"
	"stevedore/projectstore"
)

func openProject(t *testing.T, dir string) *projectstore.Store {
	store, err := projectstore.OpenOrCreate(filepath.Join(dir, "p.stv"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestAScriptIsFoundInTheProjectAndThenInAFile(t *testing.T) {
	projectDir := t.TempDir()
	filesDir := t.TempDir()
	store := openProject(t, projectDir)
	_, err := store.Scripts.Save("both.json", []byte(`{"format": 1, "comment": "stored"}`))
	require.NoError(t, err)
	for _, name := range []string{"both.json", "only.json"} {
		require.NoError(t, os.WriteFile(filepath.Join(filesDir, name), []byte(`{"format": 1, "comment": "file"}`), 0o600))
	}

	find := func(view projectview.View, name string) []string {
		s, dir, err := view.FindScript(name, filesDir)
		require.NoError(t, err)
		return []string{s.Name, s.Comment, dir}
	}

	with := projectview.Of(store)
	without := projectview.Of(nil)
	require.Equal(t, []string{"both.json", "stored", projectDir}, find(with, "both.json"))
	require.Equal(t, []string{"only", "file", filesDir}, find(with, "only.json"))
	require.Equal(t, []string{"both", "file", filesDir}, find(without, "both.json"))

	_, _, err = with.FindScript("Orders", filesDir)
	require.ErrorContains(t, err, "the project has no script")
	_, _, err = with.FindScript("orders.json", filesDir)
	require.ErrorContains(t, err, "there is no script file")
}

func TestOnlyAProjectHasEnvironmentsAndRelativeAddresses(t *testing.T) {
	dir := fileid.Resolve(t.TempDir())
	store := openProject(t, dir)
	require.NoError(t, store.Environments.Save(projectstore.Environment{Name: "live"}))
	input := filepath.Join(dir, "in", "a.csv")

	with := projectview.Of(store)
	require.Equal(t, "in/a.csv", with.FileAddress(input))
	require.True(t, with.IsProjectFile(store.Path()))
	_, err := with.Environment("test")
	require.ErrorContains(t, err, "it has [live]")

	without := projectview.Of(nil)
	require.Equal(t, input, without.FileAddress(input))
	require.False(t, without.IsProjectFile(store.Path()))
	_, err = without.Environment("live")
	require.ErrorContains(t, err, "--project")
}

func TestOnlyAPathInsideTheFolderMovesWithIt(t *testing.T) {
	before := projectview.Folder("/data/shop")
	after := projectview.Folder("/backup/shop")
	require.Equal(t, "/backup/shop/in/a.csv", after.Expand(before.Shorten("/data/shop/in/a.csv")))
	require.Equal(t, "/data/shop2/a.csv", after.Expand(before.Shorten("/data/shop2/a.csv")))
}
