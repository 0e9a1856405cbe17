package jobs

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/receipt"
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

	question history.Task
}

// Tasks returns the open tasks, oldest first.
func (m Manager) Tasks() ([]Task, error) {
	stored, err := m.project.Runs.OpenTasks()
	if err != nil {
		return nil, err
	}

	tasks := make([]Task, len(stored))
	for i, s := range stored {
		var question history.Task
		if err := json.Unmarshal(s.Document, &question); err != nil {
			return nil, errcode.ProjectFailed.Errorf("task %d is damaged: %w", s.ID, err)
		}

		tasks[i] = Task{
			ID:       s.ID,
			Run:      s.Run,
			Script:   s.Script,
			Created:  s.Created,
			Node:     question.Node,
			Reason:   question.Reason,
			Rejected: question.Rejected,
			Answers:  question.Answers(),
			question: question,
		}
	}

	return tasks, nil
}

func (m Manager) task(id int64) (Task, error) {
	tasks, err := m.Tasks()
	if err != nil {
		return Task{}, err
	}
	for _, task := range tasks {
		if task.ID == id {
			return task, nil
		}
	}
	return Task{}, errcode.TaskNotFound.Errorf("the project has no open task %d; `stevedore tasks` lists them", id)
}

// Resolve answers a task. The job continues from the stage that asked, with the scripts and variables as they were.
// After Abort it only ends the run.
func (m Manager) Resolve(ctx context.Context, id int64, answer string, given workspace.Setup, options engine.RunOptions) (*Job, error) {
	task, err := m.task(id)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(task.Answers, answer) {
		return nil, errcode.WrongUsage.Errorf("task %d offers %s, not %q", id, strings.Join(task.Answers, " and "), answer)
	}

	run, err := m.project.Runs.Get(task.Run)
	if err != nil {
		return nil, err
	}

	switch answer {
	case history.Abort:
		return m.abort(run, task)
	case history.Proceed:
		options.Approved = &task.question
	}

	return m.reopen(ctx, run, answer, given, Resumption{}, options)
}

func (m Manager) abort(run projectstore.Run, task Task) (*Job, error) {
	report, err := receipt.ReportOf(run)
	if err != nil {
		return nil, err
	}

	s, err := script.Parse(run.Document)
	if err != nil {
		return nil, err
	}

	recording, err := m.project.Runs.Reopen(run, history.Abort)
	if err != nil {
		return nil, err
	}

	report.Status = runreport.Failed
	report.Task = nil
	report.Error = runreport.NewFailure(errcode.Aborted.Errorf("%s, and the answer was to abort", task.Reason))
	for id, node := range report.Nodes {
		if node.Status == runreport.Waiting {
			node.Status = runreport.Failed
			report.Nodes[id] = node
		}
	}

	r := m.newRecorder(recording)
	r.logInfo(report.Error.Message)
	return &Job{Script: s, run: endedRun{report}, recorder: r}, nil
}
