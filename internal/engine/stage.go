package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"stevedore/components"
	"stevedore/connectors/errcode"
)

// stage is the nodes that stream rows to one another, and commit or roll back together.
type stage struct {
	execution *execution
	nodes     []*node // each after those that feed it
	key       string  // the same in every attempt at the run
	handler   bool    // it runs because of a failure
	again     bool    // it answers a failure that an earlier attempt also answered
	start     startingPoint
	lastWrite *int64 // in the project when it began, if it holds rows for a later stage
}

func (x *execution) newStage(planned *stagePlan) *stage {
	s := &stage{execution: x, key: x.path + planned.name}
	for _, v := range planned.vertices {
		x.nodes[v].within, s.nodes = s, append(s.nodes, x.nodes[v])
	}
	return s
}

// execute runs the stage, commits it unless a wider transaction is open, and sets its variables.
func (s *stage) execute(ctx context.Context, past journal) (outcome, error) {
	run := s.execution.run
	for _, n := range s.nodes {
		n.dropUndelivered(past)
		defer n.release()
	}
	if earlier, err := s.earlier(past); err != nil {
		return outcome{}, err
	} else if earlier != nil {
		return s.restore(earlier)
	}
	if err := s.checkNothingCleared(); err != nil {
		return outcome{}, err
	}
	s.pause(ctx)
	s.start = run.startingPoint()
	settle, err := s.markUnrepeatable()
	if err != nil {
		return outcome{}, err
	}
	rewind := s.prepareRewind()
	for tries := 1; ; tries++ {
		err = s.try(ctx)
		if !s.leftNoTrace() || !run.backOff(ctx, err, tries) {
			break
		}
		err = rewind()
		if err != nil {
			break
		}
	}
	if err != nil && ctx.Err() != nil && statusAfter(err) == Failed {
		err = errCancelled
	}
	if errors.Is(err, errRehearsalEnds) {
		s.setStatus(Skipped)
		return outcome{}, err
	}
	result := s.conclude(err)
	if result.recovered && run.journaling() {
		if keepErr := s.keepFailure(result); keepErr != nil {
			return outcome{failed: true}, keepErr
		}
	}
	if err == nil || result.recovered || s.leftNoTrace() || s.marksTellRest() {
		err = cmp.Or(err, settle(false))
	}
	return result, err
}

// dropUndelivered removes the inlets whose senders did not run or failed, with whatever those had sent.
func (n *node) dropUndelivered(past journal) {
	n.inlets = slices.DeleteFunc(n.inlets, func(in *inlet) bool {
		if past.brings(in.edge) {
			return false
		}
		in.release()
		n.execution.run.locked(func() { n.tally.Unattempted += in.rows })
		return true
	})
}

// markUnrepeatable notes a node that commits by itself before it starts, since a crash would leave no other sign of its rows.
func (s *stage) markUnrepeatable() (settle func(bool) error, err error) {
	run := s.execution.run
	i := slices.IndexFunc(s.nodes, (*node).commitsItself)
	if i < 0 || !run.journaling() {
		return func(bool) error { return nil }, nil
	}
	return run.intend(intent{Unrepeatable: s.nodes[i].NodePath()}, nil, nil)
}

func (s *stage) keepFailure(result outcome) error {
	checkpoint, err := s.checkpoint(result)
	if err == nil {
		_, err = s.execution.run.intend(intent{}, map[string][]byte{s.key: checkpoint}, nil)
	}
	return err
}

func (s *stage) try(ctx context.Context) error {
	x := s.execution
	tx := cmp.Or(x.shared, x.run.newTransaction())
	for _, n := range s.nodes {
		tx.enrol(n)
	}
	s.setStatus(Running)

	err := x.run.waits.watching(ctx, s.work)
	if x.run.options.Rehearse {
		err = s.excuse(err)
	}
	if err == nil {
		tx.writes = append(tx.writes, s.writes(false)...)
	}
	if markErr := s.moveMarks(tx, err); err == nil {
		err = markErr
	}
	for _, n := range s.nodes {
		n.closeStep()
		err = cmp.Or(err, n.flushErrors())
	}
	if err == nil {
		err = s.publish(nil)
	}
	if err == nil && x.run.journaling() {
		tx.records[s.key], err = s.checkpoint(s.outcome(nil))
	}
	if ctx.Err() != nil && !errcode.CommitUnknown.Is(err) {
		err = errCancelled
	}
	if err != nil {
		tx.rollBack()
	} else if tx != x.shared {
		err = tx.commit(ctx)
	}
	return err
}

var errCancelled = errcode.Cancelled.Errorf("the run was cancelled, and its open work rolled back")

func (s *stage) pause(ctx context.Context) {
	x := s.execution
	if x.prefix == "" && x.run.options.BeforeStage != nil {
		ids := make([]string, len(s.nodes))
		for i, n := range s.nodes {
			ids[i] = n.ID
		}
		x.run.options.BeforeStage(ctx, ids)
	}
}

// work moves the rows: prepare, lock, start (DDL and pre-SQL), stream, check the limits, finish (post-SQL), and balance.
func (s *stage) work(ctx context.Context) error {
	backward := slices.Clone(s.nodes)
	slices.Reverse(backward)
	// A source may have to read a table whole before a target empties it.
	readersFirst := slices.SortedStableFunc(slices.Values(s.nodes), func(a, b *node) int { return cmp.Compare(a.spec.Role, b.spec.Role) })
	if err := s.noteLastWrite(); err != nil {
		return err
	}
	for _, phase := range []struct {
		nodes []*node
		do    func(*node, context.Context) error
	}{
		{s.nodes, (*node).configure}, {s.nodes, (*node).claimPaths}, {backward, (*node).wish}, {s.nodes, (*node).prepare}, {s.nodes, (*node).trackLines},
		{s.nodes, (*node).lock}, {s.nodes, (*node).checkReplay}, {s.nodes, (*node).checkLaterRuns}, {s.nodes, (*node).checkHeldRows},
		{readersFirst, (*node).start},
	} {
		if err := each(ctx, phase.nodes, phase.do); err != nil {
			return err
		}
	}
	if err := s.checkSinks(); err != nil {
		return err
	}
	if writes := s.writes(true); writes != nil { // their rows may be there from now on
		if _, err := s.execution.run.intend(intent{}, nil, writes); err != nil {
			return err
		}
	}
	s.applyPolicies()
	if err := stream(ctx, s.nodes); err != nil {
		return err
	}
	if err := each(ctx, s.nodes, (*node).checkLaterRuns); err != nil {
		return err
	}
	if err := s.judge(); err != nil {
		return err
	}
	return each(ctx, s.nodes, (*node).finish)
}

func each(ctx context.Context, nodes []*node, do func(*node, context.Context) error) error {
	for _, n := range nodes {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := n.guarded(ctx, do); err != nil {
			return err
		}
	}
	return nil
}

// stream runs every node at once. The first failure stops the others.
func stream(ctx context.Context, nodes []*node) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range nodes {
		defer context.AfterFunc(ctx, n.mailbox.wake)()
		group.Go(func() error { return n.guarded(ctx, (*node).stream) })
	}
	return group.Wait()
}

func (s *stage) setStatus(status Status) {
	s.execution.run.locked(func() {
		for _, n := range s.nodes {
			n.tally.Status, n.tally.began = status, time.Now()
		}
	})
}

// publish sets the nodes' variables and fills their totals ports. It returns the first fault in doing so.
func (s *stage) publish(failure error) (err error) {
	for _, n := range s.nodes {
		if e := n.publish(failure); e != nil && err == nil {
			err = &nodeError{node: n, err: e}
		}
		err = cmp.Or(err, n.sendTotals())
	}
	return err
}

func (s *stage) outcome(err error) outcome {
	result := outcome{failed: err != nil, branches: map[string]string{}}
	recoverable := statusAfter(err) == Failed && s.execution.shared == nil
	for _, n := range s.nodes {
		result.branches[n.ID] = n.branch
		result.recovered = result.recovered || recoverable && slices.ContainsFunc(n.out, func(e *edge) bool { return e.Recover })
	}
	return result
}

func (s *stage) conclude(err error) outcome {
	x := s.execution
	culprit, known := errors.AsType[*nodeError](err)
	x.run.locked(func() {
		x.run.anyEnded = x.run.anyEnded || err == nil
		for _, n := range s.nodes {
			n.tally.Seconds = n.tally.elapsed()
			switch {
			case err != nil && n.commitsItself():
				n.tally.Status = statusAfter(err)
			case err == nil, n.tally.Loaded > 0:
				n.tally.Status = Succeeded
			case known && culprit.node != n:
				n.tally.Status = RolledBack
			case !known && !n.writes() && !errcode.Cancelled.Is(err):
				n.tally.Status = RolledBack
			default:
				n.tally.Status = statusAfter(err)
			}
		}
	})
	for _, n := range s.nodes {
		if err == nil && n.has(components.Target) {
			n.logResult()
		}
	}
	if err != nil {
		_ = s.publish(err) // the stage has failed already, for a better reason
		level := slog.LevelError
		if errcode.Waiting.Is(err) {
			level = slog.LevelWarn
		}
		x.run.log(level, "", x.prefix+err.Error())
	}
	return s.outcome(err)
}
