package worker

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"stevedore/internal/workspace/exchange"
)

// jobCache has the jobs of the last few batches, with their seeds in a folder.
type jobCache struct {
	dir string

	mu     sync.Mutex
	recent []cachedJob
}

type cachedJob struct {
	batchID, seedPath string
	job               exchange.Job
}

// newJournal returns a batch's job, and a journal for one of its calls.
func (c *jobCache) newJournal(ctx context.Context, batch *exchange.Batch, batchID string) (exchange.Job, *exchange.Journal, error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	cached, err := c.find(ctx, batch, batchID)
	if err != nil {
		return exchange.Job{}, nil, err
	}
	journal, err := exchange.NewJournal(cached.seedPath, cached.job.Run)
	return cached.job, journal, err
}

func (c *jobCache) find(ctx context.Context, batch *exchange.Batch, batchID string) (cached cachedJob, err error) {
	if at := slices.IndexFunc(c.recent, func(other cachedJob) bool { return other.batchID == batchID }); at >= 0 {
		return c.recent[at], nil
	}

	cached = cachedJob{batchID: batchID, seedPath: filepath.Join(c.dir, batchID)}
	cached.job, err = batch.Job(ctx, cached.seedPath)
	if err != nil {
		return cached, err
	}

	const most = 8
	c.recent = append(c.recent, cached)
	if len(c.recent) > most {
		_ = os.Remove(c.recent[0].seedPath) // the whole folder goes when the worker ends
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	return cached, nil
}
