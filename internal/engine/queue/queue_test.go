package queue_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/queue"
)

var schema = record.Schema{{Name: "n", Type: record.Type{Kind: record.Integer}}}

// send pushes one batch for each number below count, and closes the queue.
func send(ctx context.Context, q *queue.Queue, count int) error {
	defer q.Close()
	batch := record.NewBatch(schema)
	for n := range int64(count) {
		batch.Truncate(0)
		if err := batch.Columns[0].AppendValue(record.IntValue(n)); err != nil {
			return err
		}
		batch.EndRow(record.Origin{Line: n}, nil)
		if err := q.Move(ctx, batch); err != nil {
			return err
		}
	}

	return nil
}

// requireAll reads a queue to its end, and expects the numbers below count, in order.
func requireAll(ctx context.Context, t require.TestingT, q *queue.Queue, count int) {
	var batch *record.Batch
	for n := 0; ; n++ {
		next, err := q.Next(ctx, batch)
		require.NoError(t, err)
		if next == nil {
			require.Equal(t, count, n)
			return
		}
		require.Equal(t, strconv.Itoa(n), *next.Row(0)[0])
		batch = next
	}
}

func TestOneSenderNeverHangsOnAReceiverThatReadsItsQueuesInAnotherOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		receiver := queue.NewReceiver()
		var queues []*queue.Queue
		for range rapid.IntRange(1, 3).Draw(t, "queues") {
			q := receiver.NewQueue(rapid.IntRange(1, 200).Draw(t, "limit"), false)
			q.Open(schema, rapid.IntRange(0, 200).Draw(t, "budget"), true)
			defer q.Release()
			queues = append(queues, q)
		}

		count := rapid.IntRange(0, 30).Draw(t, "batches")

		var sender errgroup.Group
		sender.Go(func() (err error) {
			for _, q := range queues {
				err = errors.Join(err, send(t.Context(), q, count))
			}
			return err
		})
		for _, q := range rapid.Permutation(queues).Draw(t, "order") {
			requireAll(t.Context(), t, q, count)
		}

		require.NoError(t, sender.Wait())
	})
}

func TestAFullQueueBlocksItsSenderUntilThatIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receiver := queue.NewReceiver()
		q := receiver.NewQueue(1, false)
		q.Open(schema, 1<<20, true)
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error, 1)
		go func() { result <- send(ctx, q, 2) }()

		synctest.Wait()
		require.Empty(t, result)
		cancel()
		receiver.Wake()
		require.ErrorIs(t, <-result, context.Canceled)
	})
}

func TestAHeldQueueTakesEverythingAndGivesItAgainAfterRewind(t *testing.T) {
	q := queue.NewReceiver().NewQueue(1, true)
	q.Open(schema, 100, true)
	defer q.Release()
	require.NoError(t, send(t.Context(), q, 20))

	requireAll(t.Context(), t, q, 20)
	q.Rewind()
	requireAll(t.Context(), t, q, 20)
}

func TestAQueueThatMayNotSpillFailsAtItsBudget(t *testing.T) {
	q := queue.NewReceiver().NewQueue(1, true)
	q.Open(schema, 100, false)
	defer q.Release()
	require.Equal(t, errcode.MemoryLimit, errcode.Of(send(t.Context(), q, 1000)))
}
