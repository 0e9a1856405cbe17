package decimal

import (
	"bytes"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

// canonical draws numbers on both sides of what an int64 holds.
var canonical = rapid.StringMatching(`-?(0|9{17,19}|922337203685477580[78]|[1-9][0-9]{0,24})(\.[0-9]{1,20})?`).Filter(
	func(text string) bool {
		return text[0] != '-' || strings.Trim(text, "-0.") != ""
	})

func exactly(text []byte) *big.Rat {
	value, _ := new(big.Rat).SetString(string(text))
	return value
}

func TestArithmeticAgreesWithFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			aText := []byte(canonical.Draw(t, "a"))
			bText := []byte(canonical.Draw(t, "b"))
			a := Parse(aText)
			b := Parse(bText)
			aExact := exactly(aText)
			bExact := exactly(bText)
			requireRounded := func(want *big.Rat, got []byte) {
				_, scale := Digits(got)
				require.Zero(t, exactly([]byte(want.FloatString(scale))).Cmp(exactly(got)), "%s", got)
			}

			require.Equal(t, aText, a.Append(nil))
			require.Zero(t, new(big.Rat).Add(aExact, bExact).Cmp(exactly(a.Add(b).Append(nil))))
			require.Zero(t, new(big.Rat).Mul(aExact, bExact).Cmp(exactly(a.Mul(b).Append(nil))))
			require.Equal(t, aExact.Cmp(bExact), Compare(aText, bText))
			require.Equal(t, aExact.Cmp(bExact), bytes.Compare(AppendKey(nil, aText), AppendKey(nil, bText)))
			requireRounded(aExact, AppendRounded(nil, aText, rapid.IntRange(0, 22).Draw(t, "places"), HalfAwayFromZero))
			if !b.IsZero() {
				requireRounded(new(big.Rat).Quo(aExact, bExact), a.AppendQuotient(nil, b))
			}
		}
	})
}
