package documents

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

const text = `{
  "name": "Load",
  "nodes": [
    {"id": "a"},
    {
      "id": "b",
      "properties": {
        "columns": [
          {"name": "x", "deep": [[1],
            [2]]},
          {"name": "y"}
        ],
        "table": "t"
      }
    }
  ]
}`

func TestAPlaceIsFoundAsNearlyAsTheTextAllows(t *testing.T) {
	lines := indexLines(text)
	require.Equal(t, 2, lines.of(-1, "name", 0))
	require.Equal(t, 0, lines.of(-1, "", 0))
	require.Equal(t, 4, lines.of(0, "path", 0))
	require.Equal(t, 5, lines.of(1, "missing", 0))
	require.Equal(t, 8, lines.of(1, "columns", 0))
	require.Equal(t, 11, lines.of(1, "columns", 2))
	require.Equal(t, 13, lines.of(1, "table", 3))
	require.Equal(t, 0, lines.of(2, "table", 0))
}

func TestADamagedTextGivesOnlyLinesThatItHas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		damaged := text[:at] + rapid.SampledFrom([]string{"", "{", "}", "[", "]", ",", ":", `"`, "//"}).Draw(t, "with") + text[at+1:]
		for _, line := range indexLines(damaged) {
			require.True(t, line >= 1 && line <= 17, line)
		}
	})
}
