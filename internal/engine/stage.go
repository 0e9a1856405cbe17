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
	"stevedore/internal/message"
)

// stage is the nodes that stream rows to one another, and commit or roll back together.
type stage struct {
	execution *execution
	nodes     []*node // each after those that feed it
}

func (x *execution) newStage(planned *stagePlan) *stage {
	s := &stage{execution: x}
	for _, v := range planned.vertices {
		s.nodes = append(s.nodes, x.nodes[v])
	}
	return s
}

// execute runs the stage, commits it unless a wider transaction is open, and sets its variables.
func (s *stage) execute(ctx context.Context, past journal) (outcome, error) {
	x := s.execution
	s.pause(ctx)
	tx := x.shared
	if tx == nil {
		tx = x.run.newTransaction()
	}
	for _, n := range s.nodes {
		n.inlets = slices.DeleteFunc(n.inlets, func(in *inlet) bool { return !past.brings(in.edge) })
		tx.enrol(n)
	}
	s.setStatus(Running)

	err := s.work(ctx)
	for _, n := range s.nodes {
		n.release()
		err = cmp.Or(err, n.flushErrors())
	}
	if err == nil {
		err = s.publish(nil)
	}
	if ctx.Err() != nil {
		err = errCancelled
	}
	if err != nil {
		tx.rollBack()
	} else if tx != x.shared {
		err = tx.commit(ctx)
	}
	result := s.conclude(err)
	for _, n := range s.nodes {
		err = cmp.Or(err, n.sendTotals())
	}
	return result, err
}

var errCancelled = message.Cancelled.Errorf("the run was cancelled, and its open work rolled back")

func (s *stage) pause(ctx context.Context) {
	x := s.execution
	if x.caller == nil && x.run.options.BeforeStage != nil {
		ids := make([]string, len(s.nodes))
		for i, n := range s.nodes {
			ids[i] = n.ID
		}
		x.run.options.BeforeStage(ctx, ids)
	}
}

// work moves the rows: prepare, start (DDL and pre-SQL), stream, finish (post-SQL), and balance.
func (s *stage) work(ctx context.Context) error {
	backward := slices.Clone(s.nodes)
	slices.Reverse(backward)
	for _, phase := range []struct {
		nodes []*node
		do    func(*node, context.Context) error
	}{{s.nodes, (*node).configure}, {backward, (*node).wish}, {s.nodes, (*node).prepare}, {s.nodes, (*node).start}} {
		if err := each(ctx, phase.nodes, phase.do); err != nil {
			return err
		}
	}
	s.applyPolicies()
	if err := stream(ctx, s.nodes); err != nil {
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

// publish sets the nodes' variables, and returns the first that could not be assigned to a script variable.
func (s *stage) publish(failure error) (err error) {
	for _, n := range s.nodes {
		if e := n.publish(failure); e != nil && err == nil {
			err = &nodeError{node: n, err: e}
		}
	}
	return err
}

func (s *stage) conclude(err error) outcome {
	x := s.execution
	result := outcome{failed: err != nil, branches: map[string]string{}}
	culprit, known := errors.AsType[*nodeError](err)
	x.run.locked(func() {
		x.run.anyEnded = x.run.anyEnded || err == nil
		for _, n := range s.nodes {
			n.tally.Seconds = time.Since(n.tally.began).Seconds()
			switch {
			case err != nil && n.spec.CommitsItself:
				n.tally.Status = statusAfter(err)
			case err == nil, n.tally.Loaded > 0:
				n.tally.Status = Succeeded
			case known && culprit.node != n:
				n.tally.Status = RolledBack
			case !known && !n.writes() && !message.Cancelled.Is(err):
				n.tally.Status = RolledBack
			default:
				n.tally.Status = statusAfter(err)
			}
		}
	})
	for _, n := range s.nodes {
		result.branches[n.ID] = n.branch
		result.recovered = result.recovered || err != nil && slices.ContainsFunc(n.out, func(e *edge) bool { return e.Recover })
		if err == nil && n.has(components.Target) {
			n.logResult()
		}
	}
	if err != nil {
		_ = s.publish(err) // the stage has failed already, for a better reason
		x.run.log(slog.LevelError, "", x.prefix()+err.Error())
	}
	return result
}
