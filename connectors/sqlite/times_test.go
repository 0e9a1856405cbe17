package sqlite

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

func TestEveryFormatOfATimeSortsTheSame(t *testing.T) {
	opened, err := open(t.Context(), connectors.Endpoint{URL: "sqlite:" + filepath.Join(t.TempDir(), "none.db"), ReadOnly: true})
	require.NoError(t, err)
	defer opened.Close()
	rapid.Check(t, func(r *rapid.T) {
		digits := rapid.IntRange(0, 6).Draw(r, "digits")
		unit := time.Second
		for range digits {
			unit /= 10
		}

		microseconds := rapid.Int64Range(0, 4e9).Draw(r, "seconds")*1e6 +
			rapid.SampledFrom([]int64{0, 1, 250_000, 999_999}).Draw(r, "fraction")
		moment := time.UnixMicro(microseconds).UTC().Truncate(unit)
		layout := "2006-01-02" + rapid.SampledFrom([]string{" ", "T"}).Draw(r, "separator") + "15:04:05"
		if digits > 0 {
			layout += ".000000"[:digits+1]
		}

		text := moment.Format(layout)
		if zone := rapid.SampledFrom([]string{"", "Z07:00", "-07:00", "-07"}).Draw(r, "zone"); zone != "" {
			text = moment.In(time.FixedZone("", 3600*rapid.IntRange(-12, 14).Draw(r, "hours"))).Format(layout + zone)
		}

		order, err := opened.(*session).list(t.Context(), fmt.Sprintf("SELECT %s", timeOrder(literal(record.TextValue(text)))))
		require.NoError(r, err)
		require.Equal(r, []string{moment.Format("2006-01-02 15:04:05.999999")}, order, text)
		require.Equal(r, order[0], canonicalTime(text))
	})
}
