package engine

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
)

// Design is what can be known about a script without running it.
type Design struct {
	Problems []runreport.Problem // those of Validate, and those found by looking at files and tables
	Nodes    map[string]NodeDesign
	// Lookup gives each variable's value at the start of a run, with secrets masked. A component variable is a typed NULL.
	Lookup template.Lookup
	// TypedLookup is Lookup for checking expressions: a secret that is not text is a NULL of its own type.
	TypedLookup template.Lookup
}

// NodeDesign is what is known about one node.
type NodeDesign struct {
	Inputs map[string]record.Schema // by port, where known; the first link's if there are several
	Output record.Schema
	// Unknown says why there is no Output, if the node should have one.
	Unknown string
	// Wanted is the columns of the table downstream, or a target's own, if it exists and connecting was allowed.
	Wanted []connectors.Column
	Notes  map[string]string // lines to show under properties' fields
	// Proposals are the names that the node proposes for its lists of columns, by property.
	Proposals map[string][]string
}

// Resolve returns the text that a property's written value stands for at the start of a run.
func (d Design) Resolve(written json.RawMessage) (string, error) {
	return resolve.Text(written, d.Lookup)
}

// Describe flows schemas through a script. It reads samples of files and, if mayConnect is set, table definitions. It never writes.
func (e *Engine) Describe(ctx context.Context, s *script.Script, mayConnect bool) Design {
	access := connect.Offline
	if mayConnect {
		access = connect.ReadOnly
	}

	d := e.newDesignRun(s, access)
	defer d.close()
	d.prepareAll(ctx)
	d.checkErrorLinks()

	check := e.crossCheck(s, RunOptions{}, access)
	check.describeCallees(ctx)

	design := Design{
		Problems:    append(d.problems, check.problems...),
		Nodes:       map[string]NodeDesign{},
		Lookup:      d.scope.LookupShown,
		TypedLookup: d.scope.LookupTyped,
	}
	for i, problem := range design.Problems {
		design.Problems[i].Message = e.Secrets.Redact(problem.Message)
	}

	for _, n := range d.nodes {
		design.Nodes[n.ID] = d.describe(n)
	}

	return design
}

// designRun is an execution whose nodes are only prepared, in a transaction that never begins.
type designRun struct {
	*execution
	tx       *commit.Transaction
	problems []runreport.Problem
	// unknown says why a node could not be prepared, and causes has the error that was behind it, if any.
	unknown map[*node]string
	causes  map[*node]error
	notes   map[string][]string // the lines that each node has logged, other than warnings
}

func (e *Engine) newDesignRun(s *script.Script, access connect.Access) *designRun {
	p := e.validatedPlan(s, e.Dir)
	run := e.newDesignContext(s, RunOptions{}, access)
	x, scopeErr := run.newExecution(executionOptions{plan: p, given: resolve.TextValues(e.Variables), dir: e.Dir, followUps: &followUps{}})

	d := designRunOf(x)
	d.problems = slices.Clone(p.Problems)
	if scopeErr != nil && p.Err() == nil {
		d.problems = append(d.problems, runreport.NewProblem("", e.Secrets.Error(scopeErr)))
	}
	return d
}

// designRunOf takes an execution in a design context.
func designRunOf(x *execution) *designRun {
	d := &designRun{
		execution: x,
		tx:        x.run.commits.NewTransaction(),
		unknown:   map[*node]string{},
		causes:    map[*node]error{},
		notes:     map[string][]string{},
	}
	x.run.log.listener = d.onLog
	for _, n := range x.nodes {
		n.tx = d.tx
		d.unknown[n] = "the script's links have problems"
		if n.Disabled {
			d.unknown[n] = "it is disabled"
		}
	}

	return d
}

func (d *designRun) onLog(entry runreport.LogEntry) {
	id := strings.TrimPrefix(entry.Node, d.nodePrefix)
	switch entry.Level {
	case slog.LevelWarn.String():
		d.problems = append(d.problems, runreport.Problem{Warning: true, Node: id, Message: entry.Message})
	case slog.LevelInfo.String():
		d.notes[id] = append(d.notes[id], entry.Message)
	}
}

func (d *designRun) close() {
	d.release()
	d.tx.RollBack()
	d.run.close()
}

// node returns nil if the script has none with that id.
func (d *designRun) node(id string) *node { return d.nodes[d.plan.Node(id)] }

// prepareAll takes every node as far as it can go, and notes why it stopped.
func (d *designRun) prepareAll(ctx context.Context) {
	for _, planned := range d.plan.Stages {
		nodes := d.newStageRun(planned).nodes
		for _, n := range nodes {
			d.configure(ctx, n)
		}

		for _, n := range slices.Backward(nodes) {
			if n.Spec != nil && n.step == nil {
				// With no step it only gathers what is asked for downstream, which its editor needs most while it is incomplete.
				_ = requestColumns(ctx, n)
			}
			d.try(ctx, n, requestColumns)
		}

		for _, n := range nodes {
			if d.unknown[n] == "" {
				d.checkInputs(n)
			}
			d.try(ctx, n, prepare)
		}
	}
}

func (d *designRun) configure(ctx context.Context, n *node) {
	if n.Spec == nil {
		d.unknown[n] = "its type is unknown"
		return
	}
	delete(d.unknown, n)
	d.try(ctx, n, configure)
}

func (d *designRun) checkInputs(n *node) {
	for _, port := range n.Spec.Inputs {
		if !port.Optional && n.ports.Input(port.Name) == nil {
			d.unknown[n] = "nothing is linked to it"
		}
	}
	for _, in := range n.ports.inlets {
		if !in.queue.IsOpen() {
			d.unknown[n] = "the columns of " + runreport.NodeName(in.sender.ID) + " are not known"
			d.causes[n] = d.causes[in.sender]
		}
	}
}

// try takes a node through a phase, unless an earlier one has failed.
func (d *designRun) try(ctx context.Context, n *node, do phase) {
	if d.unknown[n] != "" {
		return
	}

	failure, failed := errors.AsType[*runreport.NodeError](do.run(ctx, n))
	if !failed {
		return
	}

	secrets := d.run.engine.Secrets
	problem := runreport.NewProblem(n.ID, failure.Err)
	problem.Message = secrets.Redact(problem.Message)
	d.unknown[n] = problem.Message
	d.causes[n] = secrets.Error(failure.Err)

	isReported := slices.ContainsFunc(d.plan.Problems, func(p runreport.Problem) bool { return p.Node == n.ID && !p.Warning })
	isExpected := errors.Is(failure, resolve.ErrNotYetKnown) || errors.Is(failure, builtinapi.ErrNothingToRead)
	isNotAsked := errors.Is(failure, connect.ErrOffline) || errors.Is(failure, builtinapi.ErrNotCalled)
	if isReported || isExpected || isNotAsked || ctx.Err() != nil {
		return
	}

	// A file or table may yet be made by an earlier stage, or by the time of the run.
	problem.Warning = errcode.Of(failure).Category != errcode.InvalidScript.Category
	d.problems = append(d.problems, problem)
}

func (d *designRun) describe(n *node) NodeDesign {
	described := NodeDesign{
		Inputs:  map[string]record.Schema{},
		Output:  n.schema,
		Unknown: d.unknown[n],
		Wanted:  n.columns.downstream,
		Notes:   map[string]string{},
	}
	for property, note := range n.info.notes {
		described.Notes[property] = n.info.Redact(note)
	}

	if proposer, ok := n.step.(builtinapi.Proposer); ok {
		described.Proposals = proposer.Proposals()
	}

	isOfTable := func(column connectors.Column) bool { return column.Native != "" || column.Untyped }
	if n.Is(components.Target) {
		described.Wanted = n.columns.own
	} else if !slices.ContainsFunc(described.Wanted, isOfTable) { // only a transform has asked, as Split does for text
		described.Wanted = nil
	}

	if n.Spec != nil && n.Spec.ErrorSchema != nil {
		described.Output = n.Spec.ErrorSchema
		described.Unknown = ""
	} else if plan.IsTotalsPort(n.Spec, script.Out) {
		described.Output = reportSchema(n.Spec, plan.HeldLink)
		described.Unknown = ""
	}

	for _, in := range slices.Backward(n.ports.inlets) {
		if in.queue.IsOpen() {
			described.Inputs[in.link.ToPort] = in.Schema()
		}
	}

	return described
}
