package wildcard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/base/fileid"
	_ "stevedore/internal/testkit/testseed"
)

func TestReachForetellsWhatFindWillFind(t *testing.T) {
	newDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		dir := fileid.Resolve(newDir())
		root := filepath.Join(dir, "in")
		require.NoError(t, os.MkdirAll(filepath.Join(root, "a"), 0o700))
		require.NoError(t, os.MkdirAll(filepath.Join(dir, "far"), 0o700))
		require.NoError(t, os.Symlink("../far", filepath.Join(root, "b")))
		require.NoError(t, os.Symlink("../../x.csv", filepath.Join(root, "a", "link.csv")))

		folders := rapid.SliceOfN(rapid.SampledFrom([]string{"*", "**", "a*", "?"}), 0, 2).Draw(t, "folders")
		pattern := Parse(strings.Join(append(folders, rapid.SampledFrom([]string{"*", "*.csv", "x.*"}).Draw(t, "files")), "/"))
		folder := rapid.SampledFrom([]string{
			"", "in", "in/a", "in/new", "in/a/new", "in/.hidden", "far", "far/new", "inner",
		}).Draw(t, "folder")
		file := filepath.Join(dir, folder, rapid.SampledFrom([]string{"x.csv", "y.txt", ".tmp-x.csv"}).Draw(t, "name"))
		foretold := pattern.Coverage(root).Includes(file)

		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		require.NoError(t, os.WriteFile(file, nil, 0o600))
		found, err := pattern.Find(t.Context(), root)
		require.NoError(t, err)
		require.Equal(t, slices.ContainsFunc(found, func(f File) bool {
			return fileid.Resolve(filepath.Join(root, f.Path)) == file
		}), foretold)
	})
}
