package history

import (
	"stevedore/components"
)

// Task is a question that a run has put to a person.
type Task struct {
	Node     string `json:"node"`
	Reason   string `json:"reason"`
	Rejected int64  `json:"rejected"`
	Strict   bool   `json:"strict"` // proceeding is not offered

	Stage string                 `json:"stage"`
	Files []components.InputFile `json:"files"`
	// Input is a digest of all that the stage read. Proceeding lifts the limit only for the same input.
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
