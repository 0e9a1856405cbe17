package watermark

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
	_ "stevedore/internal/testkit/testseed"
)

func TestTheNewRowsAreThoseThatWereAddedHoweverOftenEachRepeats(t *testing.T) {
	basis, err := NewFingerprinter(Progress{Columns: []string{"v"}}, record.Schema{{Name: "v"}})
	require.NoError(t, err)
	fingerprint := func(row byte) Fingerprint { return basis.Of([][]byte{{row}}, []byte{row / 3}, float64(row/3)) }
	rows := rapid.SliceOf(rapid.ByteRange(0, 8))
	rapid.Check(t, func(r *rapid.T) {
		old := rows.Draw(r, "old")
		added := rows.Draw(r, "added")
		var known spool.Records
		for _, row := range old {
			f := fingerprint(row)
			require.NoError(r, known.Add(f[:]))
		}

		c := &Comparison{}
		require.NoError(r, c.Start(known.Chunks))
		read := rapid.Permutation(slices.Concat(old, added)).Draw(r, "order")
		for i, row := range read {
			require.NoError(r, c.Add(fingerprint(row), int64(i), AtValue))
		}

		require.NoError(r, c.Finish(t.Context(), func(Fingerprint) error { return errors.New("no row has gone") }))
		var found []byte
		for i, row := range read {
			if c.New.Has(int64(i)) {
				found = append(found, row)
			}
		}

		require.ElementsMatch(r, added, found)
	})
}
