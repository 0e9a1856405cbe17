package wildcard

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

func create(t require.TestingT, root string, paths ...string) {
	for _, path := range paths {
		path = filepath.Join(root, path)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
	}
}

func find(t require.TestingT, root, pattern string) (paths []string) {
	p := Parse(pattern)
	files, err := p.Find(context.Background(), filepath.Join(root, p.Root))
	require.NoError(t, err)
	for _, file := range files {
		paths = append(paths, p.Root+file.Path)
	}
	return paths
}

func TestPatterns(t *testing.T) {
	root := t.TempDir()
	create(t, root, "a.csv", "a [1].csv", "x/b.csv", "x/b.txt", "x/y/c.csv", "x/.git/d.csv", "x/_temporary/e.csv", "x/~$f.csv")
	for pattern, want := range map[string]string{
		"*.csv":      "a [1].csv, a.csv",
		"a [1].*":    "a [1].csv",
		"?/*.csv":    "x/b.csv",
		"**/*.csv":   "a [1].csv, a.csv, x/b.csv, x/y/c.csv",
		"x/**.csv":   "x/b.csv, x/y/c.csv",
		"x/**":       "x/b.csv, x/b.txt, x/y/c.csv",
		"**/y/**/c*": "x/y/c.csv",
		"x/.git/*":   "x/.git/d.csv",
		"none/**":    "",
	} {
		require.Equal(t, want, strings.Join(find(t, root, pattern), ", "), pattern)
	}
}

func TestLinksLeadToEachFileOnce(t *testing.T) {
	root := t.TempDir()
	create(t, root, "in/2030/a.csv", "elsewhere/b.csv")
	for link, to := range map[string]string{"in/0-latest": "2030", "in/2030/up": "..", "in/more": "../elsewhere"} {
		require.NoError(t, os.Symlink(to, filepath.Join(root, link)))
	}
	require.Equal(t, []string{"in/2030/a.csv", "in/more/b.csv"}, find(t, root, "in/**/*.csv"))
}

func TestPartitions(t *testing.T) {
	partitions, ok := Parse("in/*/kind=x/**/*.csv").Match("town=St%20Ives/kind=x/plain/day=__HIVE_DEFAULT_PARTITION__/a=b.csv")
	require.True(t, ok)
	require.Equal(t, []Partition{{"town", new("St Ives")}, {"day", nil}}, partitions)
}

// A store lists keys and matches them, where a disk is walked.
func TestWalkingFindsWhatMatchingDoes(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		root := t.TempDir()
		paths := rapid.SliceOfNDistinct(rapid.StringMatching(`([ab]/|\.h/){0,3}[ab]\.(csv|txt)`), 1, 8, rapid.ID).Draw(rt, "paths")
		create(rt, root, paths...)
		pattern := rapid.StringMatching(`(\*|\*\*|\?)(/(a|\*|\*\*)){0,2}(/\*\.csv)?`).Draw(rt, "pattern")
		var matching []string
		for _, path := range slices.Sorted(slices.Values(paths)) {
			if _, ok := Parse(pattern).Match(path); ok {
				matching = append(matching, path)
			}
		}
		require.Equal(rt, matching, find(rt, root, pattern))
	})
}
