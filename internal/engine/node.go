package engine

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/dustin/go-humanize"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/queue"
	"stevedore/internal/engine/runreport"
)

// node is one node of a script in one execution.
type node struct {
	*plan.Node
	ref       runreport.NodeRef
	execution *execution
	stageRun  *stageRun // once its stage has been reached
	tx        *commit.Transaction
	counts    *account.Node
	ports     *nodePorts
	attempt
}

// attempt is the part of a node that starts afresh when its stage is tried again.
type attempt struct {
	step        components.Step
	schema      record.Schema
	hasSchema   bool
	participant *commit.Participant

	// api is what the step is given. It is made of the other parts, each of which has a file of its own.
	api        builtinapi.Node
	info       *nodeInfo
	columns    *nodeColumns
	rejects    *nodeRejects
	reports    *nodeReports
	decisions  *nodeDecisions
	variables  *nodeVariables
	files      *nodeFiles
	inputFiles *nodeInputFiles
	outputs    *nodeOutputs
	state      *nodeState
	marks      *nodeMarks
	writes     *nodeWrites
	calls      *nodeCalls
	effects    *nodeEffects
}

// stepNode is the components.Node of a step.
type stepNode struct {
	*nodeInfo
	*nodePorts
	*nodeColumns
	*nodeRejects
	*nodeDecisions
	*nodeVariables
	*nodeConnections
	*nodeFiles
	*nodeInputFiles
	*nodeOutputs
	*nodeState
	*nodeMarks
	*nodeWrites
	*nodeCalls
	*nodeParts
	*nodeWorkers
	*nodeEffects
	*nodeRunSoFar
	*nodeServices
}

func newNode(x *execution, planned *plan.Node, onlyErrorData bool) *node {
	n := &node{Node: planned, ref: runreport.NodeRef{Prefix: x.nodePrefix, ID: planned.ID}, execution: x}
	n.counts = x.counts.NewNode(n.ID, account.Role{
		IsSource:      n.Is(components.Source),
		IsTarget:      n.Is(components.Target),
		HasNoInlet:    n.Is(components.Source) || n.Spec != nil && len(n.Spec.Inputs) == 0,
		CommitsItself: x.commitsItself(planned),
		OnlyErrorData: onlyErrorData,
	})
	n.ports = &nodePorts{node: n, queues: queue.NewReceiver()}
	n.newAttempt()
	return n
}

func (n *node) newAttempt() {
	n.attempt = attempt{
		info:       &nodeInfo{node: n, notes: map[string]string{}},
		columns:    &nodeColumns{},
		rejects:    &nodeRejects{node: n},
		reports:    &nodeReports{node: n},
		decisions:  &nodeDecisions{node: n},
		variables:  &nodeVariables{node: n, own: map[string]record.Value{}},
		files:      &nodeFiles{node: n},
		inputFiles: &nodeInputFiles{node: n},
		outputs:    &nodeOutputs{node: n},
		state:      &nodeState{node: n},
		marks:      &nodeMarks{node: n},
		writes:     &nodeWrites{node: n},
		calls:      &nodeCalls{node: n},
		effects:    &nodeEffects{node: n},
	}
	n.api = stepNode{
		n.info, n.ports, n.columns, n.rejects, n.decisions, n.variables,
		&nodeConnections{node: n}, n.files, n.inputFiles, n.outputs, n.state, n.marks, n.writes, n.calls, &nodeParts{node: n},
		&nodeWorkers{node: n}, n.effects, &nodeRunSoFar{node: n},
		&nodeServices{node: n},
	}
	n.participant = &commit.Participant{
		NodeRef:       n.ref,
		StageKey:      n.stageKey(),
		Counts:        n.counts,
		Writes:        n.Writes(),
		IsTarget:      n.Is(components.Target),
		CommitsItself: n.execution.commitsItself(n.Node),
		OnRollBack:    func() { n.variables.setLoaded(0) },
	}
}

// stageKey is empty for a disabled node.
func (n *node) stageKey() string {
	if n.Stage == nil {
		return ""
	}
	return n.execution.keyPrefix + n.Stage.Name
}

func (n *node) log(level slog.Level, text string) {
	n.execution.log(level, n.ref.Path(), text)
}

// statusAfter returns the node's status once its stage has ended with an error, or with nil.
func (n *node) statusAfter(err error) runreport.Status {
	nodeErr, isOfNode := errors.AsType[*runreport.NodeError](err)
	switch {
	case err != nil && n.participant.CommitsItself:
		return runreport.StatusAfter(err)
	case err == nil, n.counts.Figures().Loaded > 0:
		return runreport.Succeeded
	case isOfNode && nodeErr.Node != n.ref:
		return runreport.RolledBack
	case !isOfNode && !n.Writes() && !errcode.Cancelled.Is(err): // the commit failed
		return runreport.RolledBack
	}
	return runreport.StatusAfter(err)
}

// logResult says what a target wrote.
func (n *node) logResult() {
	if !n.Is(components.Target) {
		return
	}
	text := "wrote "
	if !n.execution.run.mode.writes {
		text = "would write "
	}
	text += runreport.Rows(n.counts.Figures().Written)
	if rejected := n.rejects.Rejected(); rejected > 0 {
		text += fmt.Sprintf(", with %s rejected", humanize.Comma(rejected))
	}
	n.log(slog.LevelInfo, text)
}

func (n *node) closeStep() {
	if closer, ok := n.step.(io.Closer); ok {
		_ = closer.Close() // whatever it wrote belongs to the transaction
	}
	n.step = nil
}

// release frees the step and its inputs. It may be called twice.
func (n *node) release() {
	n.closeStep()
	for _, in := range n.ports.inlets {
		in.queue.Release()
	}
}
