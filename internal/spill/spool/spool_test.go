package spool

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/testkit/testvalues"
)

var schema = testvalues.Schema(testvalues.Types)

// drawBatch adds what testvalues leaves out: raw text, several files, and NULLs that are unset.
func drawBatch(t *rapid.T) *record.Batch {
	batch := testvalues.Batch(schema, 0, 3).Draw(t, "batch")
	batch.Raw.Truncate(0)
	for row := range batch.Len() {
		batch.Origins[row].File = rapid.SampledFrom([]string{"", "a.csv", "b.csv"}).Draw(t, "file")
		batch.Raw.AppendBytes([]byte(testvalues.Text().Draw(t, "raw")))
		if batch.Columns[0].Nulls[row] && rapid.Bool().Draw(t, "unset") {
			batch.Columns[0].MarkUnset(row)
		}
	}
	return batch
}

func describe(batch *record.Batch) (rows []string) {
	for row := range batch.Len() {
		text := fmt.Sprintf("%v %q", batch.Origins[row], batch.Raw.Bytes(row))
		for i := range batch.Columns {
			text += fmt.Sprint(batch.Columns[i].Value(row), batch.Columns[i].IsUnset(row))
		}
		rows = append(rows, text)
	}
	return rows
}

// budgets keep no batch in memory, a few, and all.
var budgets = rapid.SampledFrom([]int{0, 600, 1 << 30})

func push(t *rapid.T, queue *Queue, model [][]string) [][]string {
	batch := drawBatch(t)
	require.NoError(t, queue.Push(batch))
	if batch.Len() > 0 {
		model = append(model, describe(batch))
	}
	batch.Truncate(0) // the queue must have made a copy
	return model
}

func requirePops(t *rapid.T, queue *Queue, into *record.Batch, want [][]string) {
	for _, rows := range want {
		found, err := queue.Pop(into)
		require.NoError(t, err)
		require.True(t, found)
		require.Equal(t, rows, describe(into))
	}
}

func TestBatchesComeOutAsTheyWentInHoweverPushesAndPopsAlternate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := budgets.Draw(t, "budget")
		queue := New(schema, budget, true)
		defer queue.Close()
		into := record.NewBatch(schema)
		var model [][]string
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			if len(model) > 0 && rapid.IntRange(0, 2).Draw(t, "pop") == 0 {
				requirePops(t, queue, into, model[:1])
				model = model[1:]
			} else {
				model = push(t, queue, model)
			}
			require.Equal(t, len(model) == 0, queue.Empty())
			require.LessOrEqual(t, queue.bytes, budget)
		}

		requirePops(t, queue, into, model)
		found, err := queue.Pop(into)
		require.NoError(t, err)
		require.False(t, found)
	})
}

func TestRewindGivesEveryBatchAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		queue := New(schema, budgets.Draw(t, "budget"), true)
		defer queue.Close()
		queue.KeepRead()
		var model [][]string
		for range rapid.IntRange(0, 6).Draw(t, "batches") {
			model = push(t, queue, model)
		}

		into := record.NewBatch(schema)
		for _, count := range []int{rapid.IntRange(0, len(model)).Draw(t, "first read"), len(model), len(model)} {
			queue.Rewind()
			requirePops(t, queue, into, model[:count])
			require.Equal(t, count == len(model), queue.Empty())
		}
	})
}

func TestAFullQueueSaysWhyItCannotSpill(t *testing.T) {
	batch := testvalues.Batch(schema, 1, 1).Example(1)
	require.Equal(t, errcode.MemoryLimit, errcode.Of(New(schema, 0, false).Push(batch)))

	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	require.Equal(t, errcode.SpillFailed, errcode.Of(New(schema, 0, true).Push(batch)))
}

func TestRecordsAreReadBackWholeAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(500, 5000).Draw(t, "size")
		totalBytes := rapid.SampledFrom([]int{0, chunkBytes / 2, 3 * chunkBytes, 12 * chunkBytes}).Draw(t, "bytes") // the last spills
		var records Records
		defer records.Close()
		recordAt := func(i int) []byte { return fmt.Appendf(bytes.Repeat([]byte{byte(i)}, size-8), "%8d", i) }
		for i := range totalBytes / size {
			require.NoError(t, records.Add(recordAt(i)))
		}

		for range 2 {
			count := 0
			require.NoError(t, Chunks(records.Chunks).Each(size, func(got []byte) error {
				require.True(t, bytes.Equal(recordAt(count), got), "record %d", count)
				count++
				return nil
			}))
			require.Equal(t, totalBytes/size, count)
		}
	})
}
