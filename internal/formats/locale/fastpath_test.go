package locale

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

func TestTheFastPathAgreesWithThePatterns(t *testing.T) {
	taken := 0
	near := rapid.StringMatching(`(\d{4}[-/.]\d{0,3}[-/.]\d{0,3}|\d{0,3}/\d\d?/\d{2,5}|\d\d\.\d\d\.\d{4}[.x]?)` +
		`( \d\d?:\d\d(:\d\d)?( pm)?| )?`)
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(near, 20, 20).Draw(t, "texts") {
			if quick, ok := readNumericDateTime([]byte(text)); ok {
				matched, ok := matchDateTime([]byte(text))
				require.True(t, ok, text)
				require.Equal(t, matched, quick, text)
				taken++
			}
		}
	})
	require.Positive(t, taken)
}

func TestAProfilesFastPathNotesWhatThePlainOneDoes(t *testing.T) {
	near := rapid.StringMatching(`[04-9]\d{0,16}|[04]\d{0,4}[.,]\d{0,4}|202\d-[01]\d-[0-3]\d([ T][0-2]\d:30:00Z?)?`)
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(near, 20, 20).Draw(t, "texts") {
			var quick, long Profile
			if text := []byte(text); quick.addFast(text) {
				long.addAny(text, 1)
			}
			quick.numbers.scratch = long.numbers.scratch
			quick.numbers.probe = long.numbers.probe
			quick.dateTimes.scratch = long.dateTimes.scratch
			quick.dateTimes.probe = long.dateTimes.probe
			require.Equal(t, long, quick, text)
		}
	})
}

func TestAPlainAmountIsReadAsAnyOtherIs(t *testing.T) {
	taken := 0
	near := rapid.StringMatching(`[-+]?\d{0,18}([.,]\d{0,18})?[x.]?`)
	rapid.Check(t, func(t *rapid.T) {
		mark := rapid.SampledFrom(decimalMarks[:]).Draw(t, "mark")
		for _, text := range rapid.SliceOfN(near, 20, 20).Draw(t, "texts") {
			quick, ok := plainAmount([]byte(text), mark)
			if !ok {
				continue
			}
			taken++
			want, ok := anyAmount([]byte(text), mark)
			require.True(t, ok, text)
			require.Equal(t, want, quick, text)
			nearest, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
			require.NoError(t, err)
			require.InDelta(t, nearest, quick, math.Abs(nearest)*1e-15, text)
		}
	})
	require.Positive(t, taken)
}

func TestSkippingKnownISODatesLosesNoStyle(t *testing.T) {
	near := rapid.OneOf(
		rapid.StringMatching(`2026-(01|11)-(02|12)`),
		rapid.StringMatching(`2026-(01|11)-(02|12) (03|13):(04|14):(05|15)`),
		rapid.StringMatching(`2026-(0?1|11)-(0?2|12)([ T](0?3|13):04(:05(\.50?)?|\+01)?)?`))
	rapid.Check(t, func(t *rapid.T) {
		var quick, long Profile
		for _, text := range rapid.SliceOfN(near, 1, 12).Draw(t, "texts") {
			quick.Add([]byte(text), 1)
			long.addAny([]byte(text), 1)
		}
		quick.dateTimes.styles.latest = long.dateTimes.styles.latest // scratch space
		require.Equal(t, long.dateTimes.styles, quick.dateTimes.styles)
	})
}
