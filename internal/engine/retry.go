package engine

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/connect"
)

const (
	firstDelay, longestDelay = 200 * time.Millisecond, time.Minute
	defaultRetries           = 10 // which wait 162 seconds in all, since a failover takes a minute or two
	// A server that has never answered in this run is more likely misnamed than restarting.
	defaultFirstContactRetries = 2
)

// retryPolicy says which errors are worth another try, and how long to wait for it.
type retryPolicy struct {
	limit *int // the script's own, if it has one
	pool  *connect.Pool
	log   *runLog
}

// backOff waits before another try, and tells whether to make one.
func (p retryPolicy) backOff(ctx context.Context, err error, tries int) bool {
	retries := defaultRetries
	var reason string
	switch {
	case errcode.ConnectionLost.Is(err):
		reason = "the connection was lost"
	case errcode.Deadlock.Is(err):
		reason = "the database undid the transaction, which clashed with another"
	case errcode.Unreachable.Is(err):
		reason = "the server does not answer"
		if !p.pool.EverOpened() {
			retries = defaultFirstContactRetries
		}
	default:
		return false
	}

	if p.limit != nil {
		retries = *p.limit
	}
	if tries > retries {
		return false
	}

	delay := min(firstDelay<<min(tries-1, 10), longestDelay)
	p.log.write(slog.LevelWarn, "",
		fmt.Sprintf("%s, and nothing was committed; trying again in %s (%d of %d)", reason, delay, tries, retries))
	if errcode.Deadlock.Is(err) { // or both sides could meet again
		delay += rand.N(delay)
	}

	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}

func (p retryPolicy) do(ctx context.Context, work func() error) error {
	for tries := 1; ; tries++ {
		if err := work(); !p.backOff(ctx, err, tries) {
			return err
		}
	}
}

// stageStart is how things stood before a stage's first try. A retry goes back to it, and a checkpoint has what came after it.
type stageStart struct {
	// These are the lengths of lists that a stage adds to.
	files, followUps, workLocks, paths, fileOffers int

	figures          map[*node]account.Figures // of the stage's nodes, and of those that they send rows to
	restoreVariables func()
}

func newStageStart(s *stageRun) stageStart {
	x := s.execution
	start := stageStart{
		files:            x.counts.FileCount(),
		followUps:        x.followUps.count(),
		workLocks:        x.run.workLocks.Count(),
		paths:            x.run.paths.Count(),
		fileOffers:       x.run.fileOffers.Count(),
		figures:          map[*node]account.Figures{},
		restoreVariables: x.scope.Snapshot(),
	}
	for _, n := range s.nodes {
		start.figures[n] = n.counts.Figures()
		for _, out := range n.ports.outlets {
			start.figures[out.receiver] = out.receiver.counts.Figures()
		}
	}

	return start
}

// rewind readies a stage for another try, and tells whether it could.
func (start stageStart) rewind(s *stageRun) (isReady bool, err error) {
	isReady, err = s.execution.run.rejects.retract(s.key, s.savedRejects)
	if !isReady || err != nil {
		return false, err
	}

	s.savedRejects = 0
	start.restoreVariables()
	for n, figures := range start.figures {
		n.counts.Restore(figures)
	}
	s.execution.counts.TruncateFiles(start.files)
	s.execution.run.fileOffers.DropAfter(s.execution.keyPrefix, start.fileOffers)
	for _, n := range s.nodes {
		n.newAttempt()
		n.ports.rewind()
	}
	return true, nil
}
