package linediff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestChangesWithALineBetweenThemAreMerged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var base, ours, theirs, want strings.Builder
		for i := range 6 {
			line := fmt.Sprintf("line %d\n", i)
			changed := rapid.SampledFrom([]string{"", "new " + line, line + "after " + line}).Draw(t, "change")
			versions := rapid.SampledFrom([][3]string{
				{line, line, line}, {changed, line, changed}, {line, changed, changed}, {changed, changed, changed},
			}).Draw(t, "sides")

			between := fmt.Sprintf("between %d\n", i)
			base.WriteString(line + between)
			ours.WriteString(versions[0] + between)
			theirs.WriteString(versions[1] + between)
			want.WriteString(versions[2] + between)
		}

		merged, isMerged := Merge(base.String(), ours.String(), theirs.String())
		require.True(t, isMerged)
		require.Equal(t, want.String(), merged)
	})
}

func TestChangesThatTouchAreNot(t *testing.T) {
	for _, theirs := range []string{"a\nY\nc", "a\nb\nY", "a\nb\nY\nc", "a\nc"} {
		_, isMerged := Merge("a\nb\nc", "a\nX\nc", theirs)
		require.False(t, isMerged, theirs)
	}
	require.Equal(t, "a\n<<<<<<< ours\nX\n=======\nY\n>>>>>>> theirs\nc", WithMarkers("a\nX\nc", "a\nY\nc"))
}
