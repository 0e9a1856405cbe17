package lineage

import (
	"maps"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/engine/plan"
	"stevedore/internal/script"
)

// Trace is the path of a column, back to its source fields and forward to the columns that it fills.
// It has no Steps if there is no such column.
type Trace struct {
	Steps []Step        `json:"steps"` // each after those that it comes from
	Links []script.Link `json:"links"` // as the script has them
}

// Step is one column on a path.
type Step struct {
	Column
	Side Side  `json:"side,omitempty"`
	From []int `json:"from,omitempty"` // the IDs of the steps that it comes from
}

// Side is where a step lies, seen from the column that is traced.
type Side string

// The sides.
const (
	Upstream   Side = "upstream"
	Selected   Side = "selected"
	Downstream Side = "downstream"
)

// Nodes returns the ids of the nodes on the path, in the order of a run.
func (t Trace) Nodes() (ids []string) {
	for _, step := range t.Steps {
		ids = append(ids, step.Node)
	}
	return slices.Compact(ids)
}

// Trace follows a column that a node gives, or that a target fills. If it has none of that name, it follows the one that comes in.
func (g *Graph) Trace(node, column string) Trace {
	t := g.newTracer()
	if !t.selectOwn(node, column) {
		t.selectInput(node, column)
	}
	return t.result()
}

// TraceInput follows a column that comes into a node, such as one in a target's preview. It goes forward only through that node.
func (g *Graph) TraceInput(node, column string) Trace {
	t := g.newTracer()
	if !t.selectInput(node, column) {
		t.selectOwn(node, column)
	}
	return t.result()
}

// TraceReject follows the field that a reject names. That may be an input column or the node's own, so it follows both.
func (g *Graph) TraceReject(reject record.Reject) Trace {
	t := g.newTracer()
	t.selectOwn(reject.Node, reject.Field)
	t.selectInput(reject.Node, reject.Field)
	return t.result()
}

// TraceColumns follows columns that the Graph has listed.
func (g *Graph) TraceColumns(columns ...Column) Trace {
	t := g.newTracer()
	for _, column := range columns {
		t.selectColumn(column.ID)
	}
	return t.result()
}

// All returns every column of the script as one Trace, whose steps have no Side.
func (g *Graph) All() Trace {
	t := g.newTracer()
	for id := range g.columns {
		t.sides[id] = ""
	}
	t.goBack(slices.Collect(maps.Keys(t.sides)))
	return t.result()
}

// tracer gathers a Trace. It visits each column at most once in each direction, however many paths lead there.
type tracer struct {
	*Graph
	sides                 map[int]Side
	wentBack, wentForward map[int]bool
	passed                map[edge]bool
	// entered has the links by which a selected input column comes in. No edge stands for one if the node drops that column.
	entered []*plan.Link
}

func (g *Graph) newTracer() *tracer {
	return &tracer{Graph: g, sides: map[int]Side{}, wentBack: map[int]bool{}, wentForward: map[int]bool{}, passed: map[edge]bool{}}
}

func (t *tracer) selectColumn(id int) {
	t.sides[id] = Selected
	t.goBack([]int{id})
	t.goForward([]int{id})
}

// selectOwn takes a name as expressions do: an exact match wins. The columns of errors and totals come last.
func (t *tracer) selectOwn(node, name string) (found bool) {
	var rows, reports []Column
	for _, column := range t.ColumnsOf(node) {
		if column.Kind == ErrorData || column.Kind == Totals {
			reports = append(reports, column)
		} else {
			rows = append(rows, column)
		}
	}

	matches := named(rows, name)
	if matches == nil && t.inputsNamed(node, name) == nil {
		matches = named(reports, name)
	}
	for _, column := range matches {
		t.selectColumn(column.ID)
	}
	return matches != nil
}

// named may return several columns, since a node can read or fill several tables.
func named(columns []Column, name string) (matches []Column) {
	var names record.Schema
	isListed := map[string]bool{"": true}
	for _, column := range columns {
		if !isListed[column.Name] {
			isListed[column.Name] = true
			names = append(names, record.Field{Name: column.Name})
		}
	}

	at := names.Index(name)
	for _, column := range columns {
		if at >= 0 && column.Name == names[at].Name {
			matches = append(matches, column)
		}
	}
	return matches
}

// inputsNamed returns each input column of a name, as an edge with no end. A reference is searched only if the data has none.
func (g *Graph) inputsNamed(node, name string) []edge {
	n := g.nodes[node]
	if n == nil {
		return nil
	}

	var data, references []edge
	for _, in := range n.inputs {
		at := in.port.schema.Index(name)
		switch {
		case at < 0:
		case in.link.EndsInDataInlet():
			data = append(data, edge{from: in.port.ids[at], link: in.link})
		default:
			references = append(references, edge{from: in.port.ids[at], link: in.link})
		}
	}

	if data == nil {
		return references
	}
	return data
}

func (t *tracer) selectInput(node, name string) (found bool) {
	matches := t.inputsNamed(node, name)
	for _, match := range matches {
		id := int(match.from)
		t.sides[id] = Selected
		t.entered = append(t.entered, match.link)
		t.goBack([]int{id})

		var made []int
		for _, i := range t.edgesOutOf(id) {
			if e := t.edges[i]; e.link == match.link {
				t.pass(e, int(e.to), Downstream)
				made = append(made, int(e.to))
			}
		}
		t.goForward(made)
	}
	return matches != nil
}

func (t *tracer) pass(e edge, reached int, side Side) {
	t.passed[e] = true
	if _, isOnPath := t.sides[reached]; !isOnPath {
		t.sides[reached] = side
	}
}

func (t *tracer) goBack(queue []int) {
	for ; len(queue) > 0; queue = queue[1:] {
		if t.wentBack[queue[0]] {
			continue
		}
		t.wentBack[queue[0]] = true
		for _, e := range t.edgesInto(queue[0]) {
			t.pass(e, int(e.from), Upstream)
			queue = append(queue, int(e.from))
		}
	}
}

func (t *tracer) goForward(queue []int) {
	for ; len(queue) > 0; queue = queue[1:] {
		if t.wentForward[queue[0]] {
			continue
		}
		t.wentForward[queue[0]] = true
		for _, i := range t.edgesOutOf(queue[0]) {
			e := t.edges[i]
			t.pass(e, int(e.to), Downstream)
			queue = append(queue, int(e.to))
		}
	}
}

func (t *tracer) result() Trace {
	trace := Trace{Steps: make([]Step, 0, len(t.sides)), Links: []script.Link{}}
	isListed := map[*plan.Link]bool{nil: true}
	addLink := func(link *plan.Link) {
		if !isListed[link] {
			isListed[link] = true
			trace.Links = append(trace.Links, link.Link)
		}
	}

	for _, id := range slices.Sorted(maps.Keys(t.sides)) {
		step := Step{Column: t.columns[id], Side: t.sides[id]}
		for _, e := range t.edgesInto(id) {
			if t.passed[e] {
				step.From = append(step.From, int(e.from))
				addLink(e.link)
			}
		}
		slices.Sort(step.From)
		step.From = slices.Compact(step.From) // a column can come by two links, as by both outlets of a Filter
		trace.Steps = append(trace.Steps, step)
	}

	for _, link := range t.entered {
		addLink(link)
	}
	return trace
}
