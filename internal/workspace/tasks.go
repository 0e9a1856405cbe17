package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// Task is a run that waits for a decision.
type Task struct {
	ID       int64     `json:"id"`
	Run      int64     `json:"run"`
	Script   string    `json:"script"`
	Created  time.Time `json:"created"`
	Node     string    `json:"node"`
	Reason   string    `json:"reason"`
	Rejected int64     `json:"rejected"`
	Answers  []string  `json:"answers"`

	question engine.Task
}

// Tasks returns the open tasks, oldest first.
func (w *Workspace) Tasks() ([]Task, error) {
	stored, err := w.Project.Tasks()
	tasks := make([]Task, len(stored))
	for i, s := range stored {
		var question engine.Task
		if err := json.Unmarshal(s.Document, &question); err != nil {
			return nil, errcode.ProjectFailed.Errorf("task %d is damaged: %w", s.ID, err)
		}
		tasks[i] = Task{s.ID, s.Run, s.Script, s.Created, question.Node, question.Reason, question.Rejected, question.Answers(), question}
	}
	return tasks, err
}

// ResolveJob answers a task. The job goes on from the stage that asked, with the scripts and variables as they were; after Abort it only ends the run.
func (w *Workspace) ResolveJob(ctx context.Context, id int64, answer string, given Setup, options engine.RunOptions) (*Job, error) {
	tasks, err := w.Tasks()
	at := slices.IndexFunc(tasks, func(t Task) bool { return t.ID == id })
	if err != nil || at < 0 {
		return nil, cmp.Or(err, errcode.TaskNotFound.Errorf("the project has no open task %d; `stevedore tasks` lists them", id))
	}
	task := tasks[at]
	if !slices.Contains(task.Answers, answer) {
		return nil, errcode.WrongUsage.Errorf("task %d offers %s, not %q", id, strings.Join(task.Answers, " and "), answer)
	}
	run, err := w.Project.Run(task.Run)
	switch {
	case err != nil:
		return nil, err
	case answer == engine.Abort:
		return w.abort(run, task)
	case answer == engine.Proceed:
		options.Approved = &task.question
	}
	return w.reopen(ctx, run, answer, given, Resumption{}, options)
}

func (w *Workspace) abort(run projectstore.Run, task Task) (*Job, error) {
	report, reportErr := ReportOf(run)
	s, err := script.Parse(run.Document)
	job := &Job{workspace: w, Script: s}
	err = cmp.Or(reportErr, err)
	if err == nil {
		job.recording, err = w.Project.Reopen(run, engine.Abort)
	}
	if err != nil {
		return nil, err
	}
	report.Status = engine.Failed
	report.Task = nil
	report.Error = engine.NewFailure(errcode.Aborted.Errorf("%s, and the answer was to abort", task.Reason))
	for id, node := range report.Nodes {
		if node.Status == engine.Waiting {
			node.Status = engine.Failed
			report.Nodes[id] = node
		}
	}
	job.note(report.Error.Message)
	job.ended = report
	return job, nil
}
