package engine

import (
	"context"
	"log/slog"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/script"
)

// Frame is one script on the way from a run's own to a command, with its node that makes the next call or runs the command.
type Frame struct {
	Script *script.Script // as it is written, with nothing injected
	Dir    string         // where its paths start
	Node   string
}

// nodeEffects is for an action that no rollback undoes.
type nodeEffects struct {
	node     *node
	hasActed bool
}

func (e *nodeEffects) RunOnce(act func() error) error {
	isDone, err := e.restore()
	if err != nil {
		return err
	}

	if isDone {
		e.node.log(slog.LevelInfo, "done in an earlier attempt, so it is not repeated")
	} else if err := e.node.state.beginIrreversible(); err != nil {
		return err
	} else if err := act(); err != nil {
		return err
	}

	e.hasActed = true
	e.node.state.isUnrepeatable.Store(true)
	if isDone {
		return nil
	}
	return e.save()
}

// journalKey is not the stage's own key, under which a stage that runs again is forgotten.
func (e *nodeEffects) journalKey() string { return e.node.stageKey() + " acted" }

// save keeps nothing if a variable holds a secret or is about to become one.
// Only the stage's checkpoint then keeps act from being repeated.
func (e *nodeEffects) save() error {
	n := e.node
	for name, value := range n.variables.own {
		if n.execution.scope.HoldsSecret(n.ID+"."+name, value) {
			return nil
		}
	}
	for own, target := range n.Assign {
		if n.execution.scope.HoldsSecret(target, n.variables.own[own]) {
			return nil
		}
	}
	return n.execution.run.journal.HoldRows(e.journalKey(), n.writes.settingsDigest, n.variables.encodeOwn())
}

// restore finds nothing for a stage that handles a failure, since that runs again only to handle a new one.
func (e *nodeEffects) restore() (found bool, err error) {
	n := e.node
	if !n.execution.run.options.Resume || n.stageRun.isHandler {
		return false, nil
	}

	var variables []byte
	err = n.execution.run.journal.HeldRows(e.journalKey(), n.writes.settingsDigest, func(saved []byte) error {
		variables = slices.Clone(saved)
		return nil
	})
	if variables == nil || err != nil {
		return false, err
	}

	return true, n.variables.decodeOwn(variables)
}

func (e *nodeEffects) ApproveCommand(ctx context.Context) error {
	options := e.node.execution.run.options
	if options.Replay != nil { // it is in a script that the rejects call, and leaving it out would leave their work half done
		return errcode.NotReplayable.Errorf("a replay runs no command; correct the input, and start a new run")
	}
	if options.BeforeCommand == nil {
		return nil
	}

	frames, err := framesTo(e.node)
	if err != nil {
		return err
	}
	return options.BeforeCommand(ctx, frames)
}

func framesTo(n *node) (frames []Frame, err error) {
	for ; n != nil; n = n.execution.caller {
		x := n.execution
		frame := Frame{Script: x.plan.Script, Dir: x.dir, Node: n.ID}
		if x.caller != nil && x.call.Inject != nil {
			frame.Script, _, err = x.run.engine.Host.Script(x.call.Script, x.caller.execution.dir)
			if err != nil {
				return nil, err
			}
		}
		frames = append(frames, frame)
	}

	slices.Reverse(frames)
	return frames, nil
}

func (e *nodeEffects) SkippedCommand(line string) {
	e.node.info.Unchecked("the command " + line + ", which was not run, so its variables are NULL")
	e.node.execution.run.rehearsal.SkippedCommand()
}

func (e *nodeEffects) ConnectionOffers(connection string, capability connectors.Capability) bool {
	host := e.node.execution.run.engine.Host
	kind, err := host.ConnectionKind(connection)
	return err == nil && host.Driver(kind).Offers(capability)
}
