package builtinapi

import "stevedore/components"

// DecisionRequester is the part of a Node that leaves a task for a person.
type DecisionRequester interface {
	// CanRequestDecision returns why the run could not wait for a person's decision, or nil.
	CanRequestDecision() error
	// RequestDecision has the stage read to its end, roll back, and wait for a decision. Unless strict, one answer is to proceed.
	RequestDecision(strict bool, reason string)
	// ApprovedFiles returns the files of the input that a person chose to proceed with, or nil.
	ApprovedFiles() []components.InputFile
}

// ErrorLimit is the properties max_errors and over_limit, which say how many rejects a load allows and what it does past that.
type ErrorLimit struct {
	MaxErrors int64  `json:"max_errors"` // -1 is no limit
	OverLimit string `json:"over_limit"`
}

// IsPassedBy tells whether so many rejects are too many.
func (l ErrorLimit) IsPassedBy(rejects int64) bool { return l.MaxErrors >= 0 && rejects > l.MaxErrors }

// Aborts tells whether the first reject past the limit fails the stage.
func (l ErrorLimit) Aborts() bool { return !l.Asks() && !l.Proceeds() }

// Asks tells whether a load that is past the limit reads to its end, and then leaves a task.
func (l ErrorLimit) Asks() bool { return l.OverLimit == "ask" || l.IsStrict() }

// IsStrict tells whether that task has no answer that proceeds.
func (l ErrorLimit) IsStrict() bool { return l.OverLimit == "ask_strict" }

// Proceeds tells whether a load that is past the limit goes on, with a warning.
func (l ErrorLimit) Proceeds() bool { return l.OverLimit == "proceed" }
