package engine

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
)

// Task is a question that a run has put to a person.
type Task struct {
	Node     string `json:"node"`
	Reason   string `json:"reason"`
	Rejected int64  `json:"rejected"`
	Strict   bool   `json:"strict"` // proceeding is not offered

	Stage string                 `json:"stage"`
	Files []components.InputFile `json:"files"`
	// Input stands for all that the stage read. Proceeding lifts the limit only for the same input.
	Input string `json:"input"`
}

// The answers to a task.
const (
	Abort   = "abort"
	Retry   = "retry"
	Proceed = "proceed"
)

// Answers returns those that the task offers.
func (t Task) Answers() []string {
	if t.Strict {
		return []string{Abort, Retry}
	}
	return []string{Abort, Retry, Proceed}
}

const askingNeedsStages = "asking never holds a transaction open, so it cannot be part of a script-wide transaction; use abort, or set transaction to stage"

func (n *node) CanRequestDecision() error {
	x := n.execution
	switch {
	case x.run.designing && x.plan.script.SharesTransaction(), x.shared != nil && !x.replaying:
		return errcode.InvalidProperty.Errorf("%s", askingNeedsStages)
	case x.run.options.History == nil && !x.run.designing && !x.run.options.Rehearse:
		return errcode.ProjectNeeded.Errorf("a task is saved in a project; name one with --project")
	}
	return nil
}

func (n *node) RequestDecision(strict bool, reason string) {
	if n.question == nil || strict {
		n.question = &Task{Node: n.NodePath(), Reason: reason, Strict: strict}
	}
}

func (n *node) FailAtEnd(err error) {
	if n.verdict == nil {
		n.verdict = err
	}
}

func (n *node) ApprovedFiles() []components.InputFile {
	if task := n.execution.run.options.Approved; task != nil && task.Stage == n.within.key {
		return task.Files
	}
	return nil
}

// judge ends a stage that has read all its input, if a limit was passed on the way.
func (s *stage) judge() error {
	var asker *node
	for _, n := range s.nodes {
		if n.policy != nil {
			n.policy.review()
		}
		if n.verdict != nil {
			return n.named(n.verdict)
		}
		if n.question != nil && (asker == nil || n.question.Strict) {
			asker = n
		}
	}
	if asker == nil {
		return nil
	}
	run, task := s.execution.run, asker.question
	s.describeInput(task)
	switch approved := run.options.Approved; {
	case run.options.Rehearse:
		return &nodeError{node: asker, err: errcode.TooManyErrors.Errorf("%s, so a run would wait for a decision", task.Reason)}
	case approved != nil && approved.Stage == s.key && approved.Input == task.Input && !task.Strict:
		asker.Log(slog.LevelWarn, task.Reason+"; going on, as was decided")
		return nil
	case approved != nil && approved.Stage == s.key:
		task.Reason = "the input has changed since the decision to proceed: " + task.Reason
	}
	run.question = task
	return &nodeError{node: asker, err: errcode.Waiting.Errorf("%s, so nothing was committed, and the run waits for a decision", task.Reason)}
}

func (s *stage) describeInput(task *Task) {
	run, digest := s.execution.run, sha256.New()
	run.locked(func() { task.Files = slices.Clone(run.files[s.start.files:]) })
	var files []string
	for _, file := range task.Files {
		files = append(files, file.Name+" "+file.SHA256)
	}
	slices.Sort(files) // several readers finish in any order
	fmt.Fprintln(digest, files)
	for _, n := range s.nodes {
		figures := n.figures()
		task.Rejected += figures.Rejected
		fmt.Fprintln(digest, figures.Read, figures.Rejected)
	}
	task.Stage, task.Input = s.key, fmt.Sprintf("%x", digest.Sum(nil))
}

// wait saves the question that ended the run.
func (r *Run) wait(cause error) error {
	encoded, _ := json.Marshal(r.question) // it holds only strings and numbers
	id, err := r.options.History.SaveTask(encoded)
	if err != nil {
		return err
	}
	r.locked(func() { r.task = &id })
	return cause
}
