package engine

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

const (
	firstDelay, longestDelay = 200 * time.Millisecond, time.Minute
	defaultRetries           = 10 // which wait 162 seconds in all, since a failover takes a minute or two
	// A server that has never answered in this run is more likely misnamed than restarting.
	defaultFirstContactRetries = 2
)

// backOff waits before another try after a passing fault, and tells whether to make one.
func (r *Run) backOff(ctx context.Context, err error, tries int) bool {
	retries, what := defaultRetries, "the connection was lost"
	switch {
	case errcode.Unreachable.Is(err):
		what = "the server does not answer"
		if !r.sessions.everOpened() {
			retries = defaultFirstContactRetries
		}
	case errcode.Deadlock.Is(err):
		what = "the database undid the transaction, which clashed with another"
	case !errcode.ConnectionLost.Is(err):
		return false
	}
	if r.script.Retries != nil {
		retries = *r.script.Retries
	}
	if tries > retries {
		return false
	}
	delay := min(firstDelay<<min(tries-1, 10), longestDelay)
	r.log(slog.LevelWarn, "", fmt.Sprintf("%s, and nothing was committed; trying again in %s (%d of %d)", what, delay, tries, retries))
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

func (r *Run) retrying(ctx context.Context, do func() error) error {
	for tries := 1; ; tries++ {
		if err := do(); !r.backOff(ctx, err, tries) {
			return err
		}
	}
}

// leftNoTrace tells whether the stage's failure is known to have undone all that it did.
func (s *stage) leftNoTrace() bool {
	return s.execution.shared == nil && !slices.ContainsFunc(s.nodes, func(n *node) bool {
		figures := n.figures()
		return n.unrepeatable || figures.Loaded > 0 || figures.InDoubt > 0
	})
}

// prepareRewind returns the function that puts everything back as it is now, before the stage's first try.
func (s *stage) prepareRewind() (rewind func() error) {
	x, run := s.execution, s.execution.run
	tallies, rewindVariables := map[*node]tally{}, x.scope.snapshot()
	for _, n := range s.nodes {
		tallies[n] = *n.figures()
		for _, in := range n.outlets {
			tallies[in.receiver] = *in.receiver.figures()
		}
	}
	rejects := run.rejectCount
	return func() error {
		rewindVariables()
		run.locked(func() {
			for n, before := range tallies {
				*n.tally = before
			}
			run.files = run.files[:s.start.files:s.start.files]
		})
		for _, n := range s.nodes {
			n.attempt = attempt{variables: map[string]record.Value{}}
			for _, in := range n.inlets {
				if in.held {
					in.overflow.Rewind()
				}
			}
			for _, in := range n.outlets {
				in.reset()
			}
		}
		run.rejectCount = rejects
		if run.options.OnRetract != nil {
			if err := run.options.OnRetract(rejects); err != nil {
				return err
			}
		}
		if run.options.History == nil {
			return nil
		}
		return run.options.History.ForgetStage(s.key)
	}
}
