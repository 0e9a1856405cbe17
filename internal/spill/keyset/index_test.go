package keyset

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

func TestAnIndexGivesEachKeysNewestRowThatWasNotTakenBack(t *testing.T) {
	keyOf := func(n int) (key Key) {
		binary.BigEndian.PutUint32(key[:], uint32(n))
		return key
	}
	rapid.Check(t, func(r *rapid.T) {
		keys := rapid.IntRange(1, 700).Draw(r, "keys") // up to several blocks
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		builder, want := NewBuilder(), map[int]Rank{}
		for range 2 * keys {
			n, rank := random.IntN(keys), Rank(1+random.IntN(5))
			require.NoError(r, builder.Add(keyOf(n), rank))
			if random.IntN(3) == 0 {
				require.NoError(r, builder.Remove(keyOf(n), rank))
			} else {
				want[n] = max(want[n], rank)
			}
		}

		index, err := builder.Build(t.Context())
		require.NoError(r, err)
		defer index.Close()
		for n := range keys + 1 {
			newest, err := index.Newest(keyOf(n))
			require.NoError(r, err)
			require.Equal(r, want[n], newest)
		}
	})
}
