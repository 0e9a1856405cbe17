package errordata

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// linesIn reads error data with Read file, and returns its line column. A missing file has none.
func linesIn(t require.TestingT, path string) (lines []string) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}

	registry, err := components.NewRegistry(builtin.Specs()...)
	require.NoError(t, err)
	e, err := (&workspace.Workspace{Toolbox: workspace.Toolbox{Components: registry}}).Engine(workspace.Setup{})
	require.NoError(t, err)
	s := script.New("Read")
	s.Nodes = []script.Node{{ID: "read", Type: "file.read"}}
	s.Nodes[0].Set("path", script.Plain(path))
	preview, err := e.Preview(context.Background(), s, "read", engine.PreviewOptions{Whole: true})
	if err != nil {
		require.ErrorContains(t, err, "has no record", "only JSON with no rows has no columns")
		return nil
	}

	for row := range preview.Rows.Len() {
		lines = append(lines, *preview.Rows.Row(row)[preview.Rows.Schema.Index("line")])
	}

	return lines
}

func rejectAt(line int) record.Reject {
	return record.Reject{Node: "read", File: "in.csv", Line: int64(line), Code: "invalid_integer", Reason: "is not a number", Raw: "x"}
}

func TestEverySavedRejectIsOnTheDiskOnce(t *testing.T) {
	newDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		dir := newDir()
		name := rapid.SampledFrom([]string{
			"bad.csv", "bad.tsv.gz", "bad.jsonl", "bad.jsonl.zst", "bad.json", "bad.xlsx", "bad.parquet",
		}).Draw(t, "name")
		file, err := NewFile(filepath.Join(dir, name))
		require.NoError(t, err)
		var want []string
		actions := rapid.SampledFrom([]string{"add", "add", "add", "save", "save", "retract"})
		for i, action := range rapid.SliceOfN(actions, 0, 25).Draw(t, "actions") {
			switch action {
			case "add":
				want = append(want, strconv.Itoa(i+1))
				require.NoError(t, file.Add(rejectAt(i+1)))
			case "retract":
				want = want[:rapid.IntRange(0, len(want)).Draw(t, "kept")]
				require.NoError(t, file.Retract(int64(len(want))))
			case "save":
				require.NoError(t, file.Save(context.Background()))
				require.ElementsMatch(t, want, append(linesIn(t, file.path), linesIn(t, file.overflowPath())...))
			}
		}

		require.NoError(t, file.Close(context.Background()))
		require.Equal(t, strings.Join(want, " "), strings.Join(linesIn(t, file.path), " "))
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Len(t, entries, 1)
	})
}

func TestManySavesDoNotRewriteTheFileEachTime(t *testing.T) {
	for name, want := range map[string]int{"bad.csv": 1, "bad.jsonl": 1, "bad.xlsx": 7} {
		file, err := NewFile(filepath.Join(t.TempDir(), name))
		require.NoError(t, err)
		var last os.FileInfo
		rewrites := 0
		for line := range 100 {
			require.NoError(t, file.Add(rejectAt(line)))
			require.NoError(t, file.Save(t.Context()))
			info, err := os.Stat(file.path)
			require.NoError(t, err)
			if !os.SameFile(last, info) {
				rewrites++
			}
			last = info
		}

		require.Equal(t, want, rewrites, name)
		file.Discard()
	}
}

func TestAFileThatCannotBeCompletedSaysWhereItsRowsAre(t *testing.T) {
	file, err := NewFile(filepath.Join(t.TempDir(), "bad.xlsx"))
	require.NoError(t, err)
	for line := range 3 {
		require.NoError(t, file.Add(rejectAt(line+1)))
		require.NoError(t, file.Save(t.Context()))
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorContains(t, file.Close(cancelled), ".bad.xlsx.rest.csv")
	require.Equal(t, []string{"1", "2", "3"}, append(linesIn(t, file.path), linesIn(t, file.overflowPath())...))
}
