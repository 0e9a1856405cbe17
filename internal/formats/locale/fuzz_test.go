package locale

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
)

// FuzzPropose checks that the type proposed for a column holds every one of its values.
func FuzzPropose(f *testing.F) {
	for _, seed := range []string{
		"1.234,50|(12)|3-", "$1,200.00|$5", "31/01/2026|1/2/2026 1:05 PM", "Jan 3, 2026|2026-01-31", "yes|no|TRUE", "1e5|1.5E-3",
		"12:30|9:05:01", "１２|1 234,5", "2026-01-31T00:00:00Z",
	} {
		f.Add([]byte(seed), uint8(0))
	}

	f.Fuzz(func(t *testing.T, column []byte, choice uint8) {
		options := Options{
			DecimalMark: []byte{0, '.', ','}[choice%3],
			DateOrder:   []DateOrder{"", dayFirstOrder, monthFirstOrder}[choice/3%3],
			CommaLikely: choice > 127,
		}
		var profile Profile
		var values [][]byte
		for value := range bytes.SplitSeq(column, []byte("|")) {
			value = bytes.TrimSpace(value)
			if len(value) > 0 {
				values = append(values, value)
				profile.Add(value, int64(len(values)))
			}
		}

		as := Propose([]Part{{&profile, options}}).Type
		parser := Parser{Options: options, Sample: profile.Conventions(), WholeColumn: profile.Conventions}
		parsed := record.Column{Type: as}
		for _, value := range values {
			require.NoError(t, parser.Append(&parsed, value), "%q as %s", value, as)
		}
	})
}
