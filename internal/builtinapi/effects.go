package builtinapi

import (
	"context"

	"stevedore/connectors"
)

// EffectRunner is the part of a Node for an action that no rollback undoes, such as sending a mail or running a program.
type EffectRunner interface {
	// RunOnce calls act, unless an earlier attempt at the run has done so with success and with the same properties.
	// It then puts back the variables that act set. A checkpoint alone would not do, since a stage can fail after act.
	RunOnce(act func() error) error
	// ApproveCommand says why a CommandRunner may not start its program. It may wait for the user's answer.
	ApproveCommand(ctx context.Context) error
	// SkippedCommand tells a rehearsal of a command that it did not run, and which could have made any file or table.
	SkippedCommand(line string)
	// ConnectionOffers tells whether a connection has a capability. It does no I/O.
	ConnectionOffers(connection string, capability connectors.Capability) bool
}

// CommandRunner is a Step that starts a program of the script's choosing.
type CommandRunner interface {
	// RunsCommand only marks the step.
	RunsCommand()
}

// PropertyChecker is a Step with rules that its Spec cannot state. Validation applies them, so that a fault in an alert is found
// before the load that it is to tell of. Only the fields whose values need no variable are set.
type PropertyChecker interface {
	CheckProperties(node WrittenNode) error
}

// WrittenNode is what validation can tell a PropertyChecker.
type WrittenNode struct {
	// IsSet tells whether a property has a value, even one that is not known yet.
	IsSet            func(property string) bool
	ConnectionOffers func(connection string, capability connectors.Capability) bool
}
