package table

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

func TestARowIsMadeAgainFromItsRawText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Ptr(rapid.StringMatching(`[a|"]{0,4}`), true), 1, 4).Draw(t, "values")
		cells := make([][]byte, len(values))
		for i, value := range values {
			if value != nil {
				cells[i] = append([]byte{}, *value...)
			}
		}

		raw := string(appendRaw(nil, cells))
		require.Equal(t, values, splitRaw(raw))
		for i := range cells {
			mark := markOf(cells, i)
			require.Equal(t, values[i:i+1], splitRaw(raw[mark[0]:mark[1]]))
		}
	})
}
