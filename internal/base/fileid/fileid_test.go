package fileid

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSpellingsAndLinksOfOneFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("a/b", 0o700))
	require.NoError(t, os.WriteFile("a/there", nil, 0o600))
	require.NoError(t, os.WriteFile("there", nil, 0o600))
	require.NoError(t, os.Link("a/there", "hard"))
	for link, target := range map[string]string{"deep": "a/b", "dangling": "deep/../missing", "circle": "circle"} {
		require.NoError(t, os.Symlink(target, link))
	}

	groups := [][]string{
		{"a/there", "./a//there", "hard", "deep/../there"},
		{"there"},
		{"a/missing", "dangling", "deep/../missing"},
		{"a/b/new/file", "deep/new/file"},
		{"circle"},
	}
	for i, group := range groups {
		for j, others := range groups {
			for _, other := range others {
				a, b := Of(group[0]), Of(other)
				require.Equal(t, i == j, a.Same(b), "%s and %s", group[0], other)
				require.True(t, i != j || slices.ContainsFunc(a.Keys(), func(key Key) bool { return slices.Contains(b.Keys(), key) }))
			}
		}
	}
}
