package linediff

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

func TestADiffHoldsBothTexts(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c"}))
	rapid.Check(t, func(t *rapid.T) {
		a := lines.Draw(t, "a")
		b := lines.Draw(t, "b")
		without := func(sign byte) (kept []string) {
			for _, change := range diff(a, b) {
				if change.Sign != sign {
					kept = append(kept, change.Text)
				}
			}
			return kept
		}
		require.True(t, slices.Equal(a, without('+')) && slices.Equal(b, without('-')))
	})
}

func TestOnlyTheLinesNearAChangeAreShown(t *testing.T) {
	const same = "1\n2\n3\n4\n5\n6\n7\n"
	require.Empty(t, Compare(same, same))
	want := []Change{
		{'-', "old", 0}, {' ', "1", 1}, {' ', "2", 2}, {' ', "3", 3}, {},
		{' ', "5", 5}, {' ', "6", 6}, {' ', "7", 7}, {'+', "new", 8},
	}
	require.Equal(t, want,
		Compare("old\n"+same, same+"new\n"))
}
