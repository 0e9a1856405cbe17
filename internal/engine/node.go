package engine

import (
	"cmp"
	"context"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/spill/keyset"
)

// node is one vertex in one execution. It is the components.Node that its step works with.
type node struct {
	*vertex
	execution *execution
	tally     *tally
	tx        *transaction
	within    *stage // once it has been reached

	mailbox         *mailbox
	inlets, outlets []*inlet
	tap             func(port string, batch *record.Batch) error // sees rows before they are emitted, in a preview
	notes           map[string]string                            // by property

	attempt
}

// attempt is the part of a node that starts afresh when its stage is tried again.
type attempt struct {
	step           components.Step
	locator        components.FieldLocator
	schema         record.Schema
	wanted, wished []connectors.Column
	naming         *builtinapi.Naming // nil until a target downstream has set it
	prepared       bool
	writing        bool // past Prepare, so sessions are in the transaction
	unrepeatable   bool
	usedSession    bool
	hasClaim       bool // so it keeps its own account of what is done
	// storeConnection is that of the store that it opened last.
	storeConnection string

	settings string // a digest of its resolved properties
	trackers []lineTracker
	created  []watermark.End
	// marksTellRest says that its watermarks have moved past just the rows that it has committed.
	marksTellRest bool
	noted         []write     // by a node that is no TableWriter
	keys          *keyset.Log // of an upsert
	// In a replay, asOf is the write that the rejects missed, and since that and the later ones.
	asOf  int64
	since []write

	policy    *policy   // of a target
	governors []*policy // count this node's rejects
	errorRows *record.Batch
	question  *Task
	verdict   error // that a rehearsal gives once it has read everything

	sceneSchema record.Schema
	scenes      map[string]int64 // with that schema, by the targets that their rows were read for

	variables  map[string]record.Value
	branch     string
	sentTotals bool
	calls      map[string]int // how often each call has been made
}

func newNode(x *execution, v *vertex) *node {
	return &node{
		vertex: v, execution: x, mailbox: newMailbox(), attempt: attempt{variables: map[string]record.Value{}}, notes: map[string]string{},
		tally: &tally{NodeReport: NodeReport{Status: Pending}},
	}
}

// connect makes the node's inlets. Nodes upstream must have made theirs.
func (n *node) connect() {
	errorInlets := 0
	for _, e := range n.in {
		if e.kind == OrderLink {
			continue
		}
		sender := n.execution.nodes[e.from]
		in := newInlet(e, sender, n)
		n.inlets = append(n.inlets, in)
		sender.outlets = append(sender.outlets, in)
		if in.ErrorData() {
			errorInlets++
		}
	}
	n.tally.onlyErrorData = n.supporting || errorInlets > 0 && errorInlets == len(n.inlets) && n.feeds == nil && n.replays == nil
}

// commitsItself is false in a rehearsal or a replay, where a plain writer takes such a node's place.
func (n *node) commitsItself() bool {
	return n.spec != nil && n.spec.CommitsItself && !n.Rehearsing() && !n.Replaying()
}

func (n *node) variableNames() (names []string) {
	for _, variable := range n.declaredVariables() {
		names = append(names, n.ID+"."+variable.Name)
	}
	return names
}

func (n *node) figures() *tally {
	var figures tally
	n.execution.run.locked(func() { figures = *n.tally })
	return &figures
}

func (n *node) Designing() bool                       { return n.execution.run.designing && !n.execution.run.wholeInput }
func (n *node) RequestedColumns() []connectors.Column { return n.wanted }
func (n *node) Branch(port string)                    { n.branch = port }
func (n *node) Note(property, text string)            { n.notes[property] = text }

func (n *node) Input(port string) components.Inlet {
	if inlets := n.Inputs(port); len(inlets) > 0 {
		return inlets[0]
	}
	return nil
}

func (n *node) Inputs(port string) (inlets []components.Inlet) {
	for _, in := range n.inlets {
		if in.edge.toPort == port {
			inlets = append(inlets, in)
		}
	}
	return inlets
}

// Drops tells whether rows emitted on a port would only be counted as filtered, so that a step need not gather them.
func (n *node) Drops(port string) bool { return n.tap == nil && len(n.receivers(port)) == 0 }

func (n *node) receivers(port string) (receivers []*inlet) {
	for _, in := range n.outlets {
		if in.edge.fromPort == port && !in.edge.idle() {
			receivers = append(receivers, in)
		}
	}
	return receivers
}

func (n *node) Emit(ctx context.Context, port string, batch *record.Batch) error {
	if findPort(n.spec.Outputs, port) == nil {
		return errcode.Unexpected.Errorf("the component has a defect: it emits rows on the port %q, which it does not declare", port)
	}
	count := int64(batch.Len())
	if count == 0 {
		return ctx.Err()
	}
	var tapErr error
	if n.tap != nil {
		tapErr = n.tap(port, batch)
	}
	receivers := n.receivers(port)
	n.execution.run.locked(func() {
		if n.has(components.Source) {
			n.tally.Read += count
		}
		if len(receivers) == 0 {
			n.tally.Filtered += count
			return
		}
		n.tally.Out += count
		n.tally.Copied += count * int64(len(receivers)-1)
		for _, in := range receivers {
			in.count(count)
		}
	})
	for i, in := range receivers {
		if err := in.push(ctx, batch, i == len(receivers)-1); err != nil {
			return err
		}
	}
	batch.Truncate(0)
	return cmp.Or(tapErr, ctx.Err())
}

func (n *node) Count(outcome components.Outcome, rows int) {
	if outcome == components.Refused {
		n.countRefused(int64(rows))
		return
	}
	n.execution.run.locked(func() {
		if len(n.spec.Inputs) == 0 && n.has(components.Target) {
			n.tally.Read += int64(rows)
		}
		switch outcome {
		case components.Filtered:
			n.tally.Filtered += int64(rows)
		case components.Consumed:
			n.tally.Consumed += int64(rows)
		case components.Written:
			n.tally.Written += int64(rows)
			if n.commitsItself() {
				n.tally.Loaded += int64(rows)
			}
		case components.RolledBack:
			n.tally.Written += int64(rows)
			n.tally.RolledBack += int64(rows)
		case components.InDoubt:
			n.tally.Written += int64(rows)
			n.tally.InDoubt += int64(rows)
		case components.Unattempted:
			n.tally.Unattempted += int64(rows)
		case components.Made:
			n.tally.made += int64(rows)
			n.tally.Copied += int64(rows)
		}
	})
}

func (n *node) Progress(done, total int64) {
	n.execution.run.locked(func() { n.tally.done, n.tally.total = done, total })
}

func (n *node) Log(level slog.Level, text string) {
	n.execution.run.log(level, n.execution.prefix+n.ID, text)
}

func (n *node) LogAndReport(level slog.Level, text string) {
	run := n.execution.run
	n.Log(level, text)
	run.locked(func() { n.tally.addRemarks(run.engine.Secrets.Redact(text)) })
}

func (n *node) Variable(name string) (record.Value, error) { return n.execution.scope.lookup(name) }

func (n *node) SetVariable(name string, value record.Value) { n.variables[name] = value }

func (n *node) AssignVariable(name string, value record.Value) error {
	return n.execution.scope.assign(name, value)
}

func (n *node) Memory() (budget int, spill bool) {
	x := n.execution
	setting := n.MassData
	if setting == "" || setting == script.MassDataScript {
		setting = x.plan.script.MassData
	}
	holders := 0
	for _, v := range n.stage.vertices {
		if v.spec != nil && v.spec.HoldsRows {
			holders++
		}
	}
	// The garbage collector lets the heap reach twice the live data, and queues and drivers need room too.
	const liveShare = 3
	share := cmp.Or(x.plan.script.MemoryMB, script.DefaultMemoryMB) << 20 / liveShare / max(1, holders)
	return cmp.Or(x.run.engine.MemoryBytes, share), setting != script.MassDataOff
}
