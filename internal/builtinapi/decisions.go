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
