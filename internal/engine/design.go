package engine

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
	"stevedore/internal/script/template"
)

// Design is what can be known about a script without running it.
type Design struct {
	Problems []Problem // those of Validate, and those found by looking at files and tables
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
}

var errOffline = errors.New("it is not connected yet")

// Describe flows schemas through a script. It reads samples of files and, if
// connect is set, table definitions. It never writes.
func (e *Engine) Describe(ctx context.Context, s *script.Script, connect bool) Design {
	d := e.newDraft(s, connect)
	defer d.close()
	d.prepareAll(ctx)
	d.problems = append(d.problems, e.describeAcross(ctx, s, connect)...)
	design := Design{Problems: d.problems, Nodes: map[string]NodeDesign{}, Lookup: d.scope.lookupShown, TypedLookup: d.scope.lookupTyped}
	for i, problem := range design.Problems {
		design.Problems[i].Message = e.Secrets.Redact(problem.Message)
	}
	for v, n := range d.nodes {
		for property, note := range n.notes {
			n.notes[property] = e.Secrets.Redact(note)
		}
		described := NodeDesign{Inputs: map[string]record.Schema{}, Output: n.schema, Unknown: d.unknown[n], Wanted: n.wanted, Notes: n.notes}
		if n.has(components.Target) {
			described.Wanted = n.wished
		}
		if n.spec != nil && n.spec.ErrorSchema != nil {
			described.Output, described.Unknown = n.spec.ErrorSchema, ""
		} else if n.spec != nil && isTotals(n.spec, script.Out) {
			described.Output = n.reportSchema(&edge{kind: HeldLink})
			described.Unknown = ""
		}
		for _, in := range slices.Backward(n.inlets) {
			if in.overflow != nil {
				described.Inputs[in.edge.toPort] = in.schema
			}
		}
		design.Nodes[v.ID] = described
	}
	return design
}

// Resolve returns the text that a property's written value stands for at the start of a run.
func (d Design) Resolve(written json.RawMessage) (string, error) {
	if len(written) == 0 {
		return "", nil
	}
	value, err := (&resolver{lookup: d.Lookup, designing: true}).scalar(written, true)
	return value.Text, err
}

// draft is an execution that is only prepared, in a transaction that never begins.
type draft struct {
	*execution
	tx       *transaction
	problems []Problem
	unknown  map[*node]string // why a node could not be prepared
	causes   map[*node]error
}

func (e *Engine) newDraft(s *script.Script, connect bool) *draft {
	run := e.NewRun(s, RunOptions{})
	run.designing, run.offline = true, !connect
	p := e.validatedPlan(s)
	x, err := run.newExecution(p, e.givenVariables(), e.Dir, nil)
	d := &draft{execution: x, tx: run.newTransaction(), problems: slices.Clone(p.problems), unknown: map[*node]string{}, causes: map[*node]error{}}
	if err != nil && p.refusal() == nil {
		d.problems = append(d.problems, newProblem("", e.Secrets.Error(err)))
	}
	run.options.OnLog = func(entry LogEntry) {
		if entry.Level == slog.LevelWarn.String() {
			d.problems = append(d.problems, Problem{Warning: true, Node: entry.Node, Message: entry.Message})
		}
	}
	for _, n := range x.nodes {
		n.tx, d.unknown[n] = d.tx, "the script's links have problems"
		if n.disabled {
			d.unknown[n] = "it is disabled"
		}
	}
	return d
}

func (d *draft) close() {
	d.release()
	d.tx.rollBack()
	d.run.sessions.close()
}

// prepareAll takes every node as far as it can go, and notes why it stopped.
func (d *draft) prepareAll(ctx context.Context) {
	for _, planned := range d.plan.stages {
		nodes := d.newStage(planned).nodes
		for _, n := range nodes {
			delete(d.unknown, n)
			if n.spec == nil {
				d.unknown[n] = "its type is unknown"
			}
			d.attempt(ctx, n, (*node).configure)
		}
		for _, n := range slices.Backward(nodes) {
			if n.spec != nil && n.step == nil {
				_ = n.wish(ctx) // with no step it only gathers what is wanted, which its editor needs most while it is incomplete
			}
			d.attempt(ctx, n, (*node).wish)
		}
		for _, n := range nodes {
			if d.unknown[n] == "" {
				d.checkInputs(n)
			}
			d.attempt(ctx, n, (*node).prepare)
		}
	}
}

func (d *draft) checkInputs(n *node) {
	for _, port := range n.spec.Inputs {
		if !port.Optional && n.Input(port.Name) == nil {
			d.unknown[n] = "nothing is linked to it"
		}
	}
	for _, in := range n.inlets {
		if in.overflow == nil {
			d.unknown[n] = "the columns of " + in.sender.ID + " are not known"
			d.causes[n] = d.causes[in.sender]
		}
	}
}

func (d *draft) attempt(ctx context.Context, n *node, phase func(*node, context.Context) error) {
	if d.unknown[n] != "" {
		return
	}
	failure, failed := errors.AsType[*nodeError](n.guarded(ctx, phase))
	if !failed {
		return
	}
	secrets := d.run.engine.Secrets
	problem := newProblem(n.ID, failure.err)
	problem.Message = secrets.Redact(problem.Message)
	d.unknown[n] = problem.Message
	d.causes[n] = secrets.Error(failure.err)
	reported := slices.ContainsFunc(d.plan.problems, func(p Problem) bool { return p.Node == n.ID && !p.Warning })
	if reported || errors.Is(failure, errNotYetKnown) || errors.Is(failure, errOffline) || ctx.Err() != nil {
		return
	}
	// A file or table may yet be made by an earlier stage, or by the time of the run.
	problem.Warning = errcode.Of(failure).Category != errcode.InvalidScript.Category
	d.problems = append(d.problems, problem)
}
