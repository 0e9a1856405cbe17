package redshift

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testvalues" // fixes the seed
)

func TestEveryLineOfAPartLeadsToItsRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := part{firstRow: 100}
		owners := map[bool][]int{}
		for row, lines := range rapid.SliceOf(rapid.IntRange(0, 3)).Draw(t, "lines") {
			p.note(lines)
			for line := range lines {
				owners[true] = append(owners[true], 100+row)
				if line == 0 {
					owners[false] = append(owners[false], 100+row)
				}
			}
		}

		for _, byLine := range []bool{true, false} {
			for number, row := range append(append([]int{-1}, owners[byLine]...), -1) {
				require.Equal(t, row, p.rowAt(number, byLine))
			}
		}
	})
}
