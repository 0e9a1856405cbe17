package projectstore

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

func TestARejectsRowIsReadAsItWasStored(t *testing.T) {
	value := rapid.Ptr(rapid.OneOf(rapid.SampledFrom([]string{"", "null", ",", "]", `","`, "é"}), rapid.String()), true)
	rapid.Check(t, func(t *rapid.T) {
		var read []*string
		row := rapid.OneOf(rapid.Just([]*string(nil)), rapid.SliceOfN(value, 0, 4)).Draw(t, "row")
		require.NoError(t, rowColumn{&read}.Scan(listJSON(row)))
		require.Equal(t, row, read)
	})
	for _, damaged := range []string{"", "[", `["a"`, `["a",]`, `["a"]x`, "[nul]"} {
		require.Error(t, rowColumn{new([]*string)}.Scan(damaged), damaged)
	}
}
