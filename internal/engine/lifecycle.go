package engine

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/engine/validate"
	"stevedore/internal/script"
)

// This file is a node's life, in order. stageRun.work calls each phase for every node before the next phase.

type phase func(context.Context, *node) error

// inTurn takes nodes through a phase, one after another.
func inTurn(ctx context.Context, nodes []*node, do phase) error {
	for _, n := range nodes {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := do.run(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// inPhases takes all the nodes through each phase before the next.
func inPhases(ctx context.Context, nodes []*node, phases ...phase) error {
	for _, next := range phases {
		if err := inTurn(ctx, nodes, next); err != nil {
			return err
		}
	}
	return nil
}

// streamAll runs every node at once. The first failure stops the others.
func streamAll(ctx context.Context, nodes []*node) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range nodes {
		defer context.AfterFunc(ctx, n.ports.queues.Wake)()
		group.Go(func() error { return phase(stream).run(ctx, n) })
	}
	return group.Wait()
}

// run counts the phase's time, and turns its error or panic into an error that names the node.
func (do phase) run(ctx context.Context, n *node) (err error) {
	defer n.counts.AddPhase(time.Now())
	defer func() {
		if cause := recover(); cause != nil {
			n.log(slog.LevelDebug, string(debug.Stack()))
			err = errcode.Unexpected.Errorf("the component has a defect: %v", cause)
		}
		err = n.ref.WrapError(err)
	}()
	return do(ctx, n)
}

// configure resolves the properties and makes the step.
func configure(_ context.Context, n *node) error {
	x := n.execution
	if owner := x.replay.rejectingNode(n.Node); owner != nil {
		n.step = newReplaySource(n, x.nodes[owner], nil)
		return nil
	}

	if x.replay.isPassed(n.Node) {
		n.step = &replaySource{node: n, owner: n}
		return nil
	}

	if err := resolve.CheckNotMasked(x.scope, n.Node.Node, x.replay != nil); err != nil {
		return err
	}
	if !n.Is(components.Action) {
		x.rowSecrets.Add(resolve.ExpressionParts(n.Spec, n.Properties))
	}

	step, settings, err := x.resolver.NewStep(n.Spec, n.Properties)
	if err != nil {
		return err
	}

	n.step = step
	n.writes.noteSettings(settings)
	if n.Is(components.Target) {
		n.rejects.policy, err = newPolicy(n, settings)
	}

	if fallback, ok := step.(components.RehearsalFallback); ok && x.usesFallbackSteps() {
		n.step = fallback.FallbackStep()
		n.rejects.policy.Observer = nil
	}

	if x.replay.sendsRejects(n.Node) && n.Is(components.Source) {
		n.step = newReplaySource(n, n, step)
	}

	return err
}

// reservePaths stops a stage whose files clash with the run's others, before it changes anything.
func reservePaths(_ context.Context, n *node) error {
	if user, ok := n.step.(builtinapi.PathUser); ok && !n.SchemaOnly {
		return n.files.reserveAll(user.Paths(n.api))
	}
	return nil
}

// requestColumns passes the targets' columns back toward the sources, so that a file is parsed once, into the right types.
func requestColumns(ctx context.Context, n *node) (err error) {
	for _, out := range n.ports.outlets {
		if out.link.Kind == plan.RowLink && out.link.ToPort == script.In {
			n.columns.addRequestOf(out.receiver.columns)
		}
	}
	if requester, ok := n.step.(components.ColumnRequester); ok {
		n.columns.own, err = requester.RequestColumns(ctx, n.api)
	} else if n.Spec.KeepsColumns {
		n.columns.own = n.columns.downstream
	}
	return err
}

// prepare gives the node its schema, and opens the queues that it sends to.
func prepare(ctx context.Context, n *node) (err error) {
	if source, ok := n.step.(builtinapi.SpecialValueSource); ok {
		source.AllowSpecialValues()
	}

	n.schema, err = n.step.Prepare(ctx, n.api)
	if err != nil {
		return err
	}

	// A component from elsewhere may fill a column that was all NULL, and give it its input's description.
	if _, isBuiltIn := n.step.(builtinapi.SpecialValueTaker); !isBuiltIn && !n.Is(components.Source) {
		n.schema = slices.Clone(n.schema)
		for i := range n.schema {
			n.schema[i].Source.Untyped = 0
		}
	}

	for _, out := range n.ports.outlets {
		if !out.link.IsReport() {
			out.open(n.ports.schemaOf(out.link.FromPort))
		}
	}

	if source, ok := n.step.(builtinapi.IncompleteSource); ok {
		n.writes.unreadFile = source.UnreadFile()
	}

	n.hasSchema = true
	n.rejects.locator, _ = n.step.(components.FieldLocator)
	noteRawSource(n)
	return nil
}

// trackLines has a node note what it does with each row, where a watermark needs to know.
func trackLines(_ context.Context, n *node) error {
	n.marks.LineTracker = n.execution.marks.TrackLines(n.Node)
	return nil
}

// lock has the targets lock their tables before any source is read. From here on, sessions are in the transaction.
func lock(ctx context.Context, n *node) error {
	if n.participant.CommitsItself && n.execution.scriptTx != nil {
		return errcode.InvalidScript.Errorf("%s", validate.SelfCommitNeedsStages)
	}
	n.participant.IsInTransaction = true
	if locker, ok := n.step.(builtinapi.Locker); ok {
		return locker.Lock(ctx, n.api)
	}
	return nil
}

func checkReplay(_ context.Context, n *node) error      { return n.writes.checkReplay() }
func checkHeldRows(_ context.Context, n *node) error    { return n.writes.checkHeldRows() }
func checkUnreadFiles(_ context.Context, n *node) error { return n.writes.checkUnreadFiles() }
func checkLaterRuns(_ context.Context, n *node) error {
	return n.execution.run.resumer.checkLaterRuns(n)
}

// start is where a target runs its DDL and its SQL before the load.
func start(ctx context.Context, n *node) error {
	if hooks, ok := n.step.(components.StageHooks); ok && !n.SchemaOnly {
		return hooks.Start(ctx, n.api)
	}
	return nil
}

// stream moves the rows.
func stream(ctx context.Context, n *node) error {
	if !n.SchemaOnly {
		if err := n.step.Run(ctx, n.api); err != nil && !errors.Is(err, errSampleComplete) {
			return err
		}
	}

	for _, out := range n.ports.outlets {
		out.queue.Close()
	}

	// Rows that a step left unread would block its senders for ever. finish reports them.
	for _, in := range n.ports.inlets {
		if err := in.Each(ctx, func(*record.Batch) error { return nil }); err != nil {
			return err
		}
	}

	return nil
}

// finish checks that every row is accounted for. It is also where a target runs its SQL after the load.
func finish(ctx context.Context, n *node) error {
	if missing := n.counts.Figures().Unaccounted(); missing != 0 {
		return errcode.Unbalanced.Errorf("%s went in and never came out as loaded, filtered or rejected; does a trigger or rule drop rows?",
			runreport.Rows(missing))
	}

	noteRawSource(n) // it may have learned how its files spell values
	if hooks, ok := n.step.(components.StageHooks); ok && !n.SchemaOnly {
		return hooks.Finish(ctx, n.api)
	}
	return nil
}
