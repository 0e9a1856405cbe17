package engine

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/validate"
)

// nodeDecisions keeps what a step wants done once its stage has read all its input: to ask a person, or to fail.
type nodeDecisions struct {
	node     *node
	question *history.Task
	failure  error
}

func (d *nodeDecisions) CanRequestDecision() error {
	x := d.node.execution
	mode := x.run.mode
	isInScriptTx := x.scriptTx != nil && x.replay == nil || !mode.streams && x.plan.Script.SharesTransaction()
	switch {
	case isInScriptTx:
		return errcode.InvalidProperty.Errorf("%s", validate.AskingNeedsStages)
	case x.run.worker != nil:
		return errcode.NotForWorkers.Errorf("a call on a worker cannot wait for a decision; use abort, with keep_going on the loop")
	case mode.lacksProject:
		return errcode.ProjectNeeded.Errorf("a task is saved in a project; name one with --project")
	}
	return nil
}

func (d *nodeDecisions) RequestDecision(strict bool, reason string) {
	if d.question == nil || strict {
		d.question = &history.Task{Node: d.node.ref.Path(), Reason: reason, Strict: strict}
	}
}

func (d *nodeDecisions) FailAtEnd(err error) {
	if d.failure == nil {
		d.failure = err
	}
}

func (d *nodeDecisions) ApprovedFiles() []components.InputFile {
	if task := d.approved(); task != nil {
		return task.Files
	}
	return nil
}

// approved returns the task of the node's stage that a person answered with Proceed, or nil.
func (d *nodeDecisions) approved() *history.Task {
	if task := d.node.execution.run.options.Approved; task != nil && task.Stage == d.node.stageKey() {
		return task
	}
	return nil
}

// waitingError ends a run that has a question for a person.
type waitingError struct {
	error
	task *history.Task
}

func (e *waitingError) Unwrap() error { return e.error }

// checkLimits ends a stage that has read all its input, if a limit was passed on the way.
func checkLimits(s *stageRun) error {
	var asker *node
	for _, n := range s.nodes {
		if n.rejects.policy != nil {
			n.rejects.policy.review()
		}
		if n.decisions.failure != nil {
			return n.ref.WrapError(n.decisions.failure)
		}
		if question := n.decisions.question; question != nil && (asker == nil || question.Strict) {
			asker = n
		}
	}

	if asker == nil {
		return nil
	}

	return asker.ref.WrapError(asker.decisions.ask(s))
}

// ask returns nil if a person has already chosen to proceed with this very input.
func (d *nodeDecisions) ask(s *stageRun) error {
	task := d.question
	describeInput(s, task)

	approved := d.approved()
	switch {
	case !s.execution.run.mode.waits:
		return errcode.TooManyErrors.Errorf("%s, so a run would wait for a decision", task.Reason)
	case approved != nil && approved.Input == task.Input && !task.Strict:
		d.node.log(slog.LevelWarn, task.Reason+"; going on, as was decided")
		return nil
	case approved != nil:
		task.Reason = "the input has changed since the decision to proceed: " + task.Reason
	}

	err := errcode.Waiting.Errorf("%s, so nothing was committed, and the run waits for a decision", task.Reason)
	return &waitingError{error: err, task: task}
}

// describeInput adds to a task what its stage has read.
func describeInput(s *stageRun, task *history.Task) {
	task.Stage = s.key
	task.Files = s.execution.counts.FilesAfter(s.start.files)

	var files []string
	for _, file := range task.Files {
		files = append(files, file.Name+" "+file.SHA256)
	}

	slices.Sort(files) // several readers finish in any order

	digest := sha256.New()
	fmt.Fprintln(digest, files)
	for _, n := range s.nodes {
		figures := n.counts.Figures()
		task.Rejected += figures.Rejected
		fmt.Fprintln(digest, figures.Read, figures.Rejected)
	}

	task.Input = fmt.Sprintf("%x", digest.Sum(nil))
}
