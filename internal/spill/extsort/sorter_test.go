package extsort

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/errcode"
	_ "stevedore/internal/testkit/testseed"
)

func TestPairsComeBackInStableOrderAtAnyBudget(t *testing.T) {
	// Keys share prefixes, and have lengths on both sides of what an entry holds.
	keys := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat("\x00", rapid.SampledFrom([]int{0, 7, 14, 300}).Draw(t, "prefix")) +
			rapid.StringMatching("[\x00ab]{0,3}").Draw(t, "rest")
	})
	rapid.Check(t, func(t *rapid.T) {
		sorter := New(rapid.SampledFrom([]int{1, 500, 5000, 1 << 20}).Draw(t, "budget"), true)
		var want, got [][2]string
		for i, key := range rapid.SliceOfN(keys, rapid.IntRange(0, 200).Draw(t, "least"), 300).Draw(t, "keys") {
			want = append(want, [2]string{key, strconv.Itoa(i)})
			require.NoError(t, sorter.Add([]byte(key), []byte(want[i][1])))
		}
		require.NoError(t, sorter.Drain(t.Context(), func(key, value []byte) error {
			got = append(got, [2]string{string(key), string(value)})
			return nil
		}))
		slices.SortStableFunc(want, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
		require.Equal(t, want, got)
	})
}

func fill(sorter *Sorter, count int) (err error) {
	for i := 0; i < count && err == nil; i++ {
		err = sorter.Add([]byte(strconv.Itoa(i)), nil)
	}
	return err
}

func TestWithoutSpillingTheBudgetIsALimit(t *testing.T) {
	assert.NoError(t, fill(New(1000, false), 10))
	assert.Equal(t, errcode.MemoryLimit, errcode.Of(fill(New(1000, false), 100)))
}

func TestAnUnusableTemporaryFolderIsReported(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	assert.Equal(t, errcode.SpillFailed, errcode.Of(fill(New(1000, true), 100)))
}

func TestCancellingAMergeStopsItAndClosesTheFile(t *testing.T) {
	const count = 10_000
	sorter := New(20_000, true)
	require.NoError(t, fill(sorter, count))
	file, seen := sorter.runs.file, 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	err := sorter.Drain(ctx, func(_, _ []byte) error {
		seen++
		cancel()
		return nil
	})

	assert.ErrorIs(t, err, context.Canceled)
	assert.Less(t, seen, count)
	assert.ErrorIs(t, file.Close(), os.ErrClosed)
	assert.NoFileExists(t, file.Name())
}
