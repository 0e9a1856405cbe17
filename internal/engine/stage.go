package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/marks"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/rehearse"
	"stevedore/internal/engine/runreport"
)

// stageRun is one stage in one execution: the nodes that stream rows to one another, and commit or roll back together.
type stageRun struct {
	*plan.Stage
	execution *execution
	nodes     []*node // each after those that feed it
	key       string  // the same in every attempt at the run
	start     stageStart
	tries     int
	files     *stageFiles
	// savedRejects counts those of its present try. The lock of the rejectLog guards it.
	savedRejects int64

	isHandler bool // it runs because of a failure
	// handlesNewFailure is set in a resumed run, if that failure has just happened again.
	handlesNewFailure bool
	// lastWrite is the id of the newest table write in the project when the stage began, if it holds rows for a later stage.
	lastWrite *int64
}

func (x *execution) newStageRun(planned *plan.Stage) *stageRun {
	s := &stageRun{Stage: planned, execution: x, key: x.keyPrefix + planned.Name}
	s.files = &stageFiles{stage: s}
	for _, member := range planned.Nodes {
		n := x.nodes[member]
		n.stageRun = s
		s.nodes = append(s.nodes, n)
	}
	return s
}

// execute runs the stage, commits it unless a wider transaction is open, and sets its variables.
func (s *stageRun) execute(ctx context.Context, past plan.Outcomes) (plan.Outcome, error) {
	run := s.execution.run
	for _, n := range s.nodes {
		n.ports.dropUndelivered(past)
		defer n.release()
	}

	if outcome, err := run.resumer.restore(s, past); outcome.Restored || err != nil {
		return outcome, err
	}

	s.pauseAtBreakpoint(ctx)
	s.start = newStageStart(s)
	endSelfCommit, err := run.recorder.beginSelfCommit(s)
	if err != nil {
		return plan.Outcome{}, err
	}

	err = s.tryWithRetries(ctx)
	if errors.Is(err, rehearse.ErrCannotGoOn) {
		s.setStatus(runreport.Skipped)
		return plan.Outcome{}, err
	}

	if errors.Is(err, builtinapi.ErrNothingToRead) {
		outcome, skipErr := s.files.skip()
		return outcome, cmp.Or(endSelfCommit(false), skipErr)
	}

	s.conclude(err)

	outcome := s.outcome(err)
	if outcome.Recovered {
		if saveErr := run.recorder.saveFailure(s, outcome); saveErr != nil {
			return plan.Outcome{Failed: true}, saveErr
		}
	}

	// The note of a node that commits by itself stays only while it is unknown which of its rows are in the table.
	// No checkpoint depends on that note, so it is dropped as not committed.
	if err == nil {
		return outcome, endSelfCommit(false)
	}
	if outcome.Recovered || s.leftNoTrace() || s.marksTellWhatIsLeft() {
		_ = endSelfCommit(false) // the stage's own error matters more
	}

	return outcome, err
}

func (s *stageRun) stoppedEarly() bool {
	return slices.ContainsFunc(s.nodes, func(n *node) bool { return n.counts.Figures().StoppedEarly })
}

// skipAsDone is for a stage whose work an earlier run has done.
func (s *stageRun) skipAsDone() (plan.Outcome, error) {
	s.setStatus(runreport.Skipped)
	return plan.Outcome{DoneEarlier: true}, s.publish(nil)
}

func (s *stageRun) pauseAtBreakpoint(ctx context.Context) {
	pause := s.execution.run.options.BeforeStage
	if pause == nil || s.execution.nodePrefix != "" {
		return
	}
	ids := make([]string, len(s.nodes))
	for i, n := range s.nodes {
		ids[i] = n.ID
	}
	pause(ctx, ids)
}

func (s *stageRun) tryWithRetries(ctx context.Context) (err error) {
	for s.tries = 1; ; s.tries++ {
		err = s.try(ctx)
		if recordErr := s.files.endTry(); recordErr != nil {
			s.execution.run.log.write(slog.LevelWarn, "", "the project could not record which files are archived: "+recordErr.Error())
		}
		if !s.leftNoTrace() || !s.execution.run.retries.backOff(ctx, err, s.tries) {
			break
		}
		if isReady, rewindErr := s.start.rewind(s); !isReady {
			err = cmp.Or(rewindErr, err)
			break
		}
	}

	if ctx.Err() != nil && runreport.StatusAfter(err) == runreport.Failed {
		return runreport.ErrCancelled
	}

	return err
}

// leftNoTrace tells whether the stage's failure is known to have undone all that it did.
func (s *stageRun) leftNoTrace() bool {
	return s.execution.scriptTx == nil && !slices.ContainsFunc(s.nodes, func(n *node) bool {
		figures := n.counts.Figures()
		return n.state.isUnrepeatable.Load() || figures.Loaded > 0 || figures.InDoubt > 0
	})
}

// marksTellWhatIsLeft is true of a failed stage whose watermarks say just which rows it has committed, so that it can run again.
func (s *stageRun) marksTellWhatIsLeft() bool {
	return !slices.ContainsFunc(s.nodes, func(n *node) bool {
		return n.participant.CommitsItself && (!n.marks.areExact || len(n.writes.inputs()) > 0)
	})
}

// try makes one attempt, and commits or rolls back.
func (s *stageRun) try(ctx context.Context) error {
	x := s.execution
	tx := x.scriptTx
	if tx == nil {
		tx = x.run.commits.NewTransaction()
	}

	for _, n := range s.nodes {
		n.tx = tx
		tx.Join(n.participant)
	}

	s.setStatus(runreport.Running)

	err := x.run.pool.LockWatch.Guard(ctx, s.work)
	err = x.run.rehearsal.ReviewError(s.nodes[0].ref.Path(), err)
	err = s.wrapUp(tx, err)
	if ctx.Err() != nil && !errcode.CommitUnknown.Is(err) {
		err = runreport.ErrCancelled
	}

	if errors.Is(err, builtinapi.ErrNothingToRead) && tx == x.scriptTx { // the other stages' work stands
		return err
	}
	if err != nil {
		tx.RollBack()
		return err
	}

	if tx == x.scriptTx {
		return nil
	}

	return tx.Commit(ctx)
}

// work takes the nodes through their phases. Every node ends one phase before any begins the next.
func (s *stageRun) work(ctx context.Context) error {
	targetsFirst := slices.Clone(s.nodes)
	slices.Reverse(targetsFirst)
	// A source may have to read a table whole before a target empties it.
	readersFirst := slices.SortedStableFunc(slices.Values(s.nodes), func(a, b *node) int { return cmp.Compare(a.Spec.Role, b.Spec.Role) })

	if err := s.noteLastWrite(); err != nil {
		return err
	}

	if err := inPhases(ctx, s.nodes, configure, reservePaths); err != nil {
		return err
	}
	if err := inTurn(ctx, targetsFirst, requestColumns); err != nil {
		return err
	}
	if err := s.files.prepareAll(ctx); err != nil {
		return err
	}
	if err := inPhases(ctx, s.nodes, trackLines, claimEmptiedTables, lock); err != nil {
		return err
	}
	if err := inPhases(ctx, s.nodes, checkReplay, checkLaterRuns, checkHeldRows, checkUnreadFiles); err != nil {
		return err
	}
	if err := inTurn(ctx, readersFirst, start); err != nil {
		return err
	}

	if err := s.files.noteBegun(); err != nil {
		return err
	}
	if err := s.execution.marks.Verify(s.writers()); err != nil {
		return err
	}
	if err := s.execution.run.recorder.saveSelfCommittedWrites(s); err != nil {
		return err
	}

	applyPolicies(s)
	if err := streamAll(ctx, s.nodes); err != nil {
		return err
	}

	if err := inTurn(ctx, s.nodes, checkLaterRuns); err != nil { // the files that were read are known now
		return err
	}
	if err := checkLimits(s); err != nil {
		return err
	}

	return inTurn(ctx, s.nodes, finish)
}

// wrapUp closes the steps, and gives the transaction all that must commit with the rows. It returns the first error, workErr included.
func (s *stageRun) wrapUp(tx *commit.Transaction, workErr error) error {
	recorder := s.execution.run.recorder
	if workErr == nil {
		recorder.addWrites(s, tx)
	}

	errs := []error{workErr, s.moveMarks(tx, workErr != nil)}
	for _, n := range s.nodes {
		n.closeStep()
		errs = append(errs, n.reports.flushErrors())
	}

	if err := cmp.Or(errs...); err != nil {
		return err
	}

	if err := s.publish(nil); err != nil {
		return err
	}
	if err := s.files.addLoads(tx); err != nil {
		return err
	}

	return recorder.addCheckpoint(s, tx)
}

func (s *stageRun) writers() (writers []marks.Writer) {
	for _, n := range s.nodes {
		if n.Writes() {
			writers = append(writers, n.marks)
		}
	}
	return writers
}

func (s *stageRun) moveMarks(tx *commit.Transaction, failed bool) error {
	exact, err := s.execution.marks.Move(s.writers(), tx, failed)
	if err != nil {
		return err
	}
	for _, writer := range exact {
		s.execution.nodes[writer.Planned()].marks.areExact = true
	}
	return nil
}

// noteLastWrite lets a later stage see whether its held rows are out of date, since they are read before its table is locked.
func (s *stageRun) noteLastWrite() error {
	if !slices.ContainsFunc(s.nodes, func(n *node) bool { return n.ports.holdsRows() }) {
		return nil
	}
	last, err := s.execution.run.journal.LastWrite()
	s.lastWrite = &last
	return err
}

func (s *stageRun) setStatus(status runreport.Status) {
	for _, n := range s.nodes {
		n.counts.Begin(status)
	}
}

// publish sets the nodes' variables and fills their totals and files ports. It returns the first error in doing so.
func (s *stageRun) publish(failure error) error {
	var errs []error
	for _, n := range s.nodes {
		errs = append(errs, n.ref.WrapError(n.variables.publish(failure)))
		errs = append(errs, n.reports.sendTotals())
		if failure == nil {
			errs = append(errs, n.inputFiles.sendOffered())
		}
	}
	return cmp.Or(errs...)
}

func (s *stageRun) outcome(err error) plan.Outcome {
	outcome := plan.Outcome{Failed: err != nil, Branches: map[string]string{}}
	isRecoverable := runreport.StatusAfter(err) == runreport.Failed && s.execution.scriptTx == nil
	for _, n := range s.nodes {
		outcome.Branches[n.ID] = n.variables.branch
		if isRecoverable && n.CanRecover() {
			outcome.Recovered = true
		}
	}
	return outcome
}

// conclude sets the nodes' final statuses, and logs how the stage ended.
func (s *stageRun) conclude(err error) {
	x := s.execution
	for _, n := range s.nodes {
		n.counts.End(n.statusAfter(err))
	}

	if err == nil {
		x.run.anyStageSucceeded.Store(true)
		for _, n := range s.nodes {
			n.logResult()
		}
		return
	}

	_ = s.publish(err) // the stage has failed already, for a better reason
	level := slog.LevelError
	if errcode.Waiting.Is(err) {
		level = slog.LevelWarn
	}

	x.log(level, "", x.nodePrefix+err.Error())
}
