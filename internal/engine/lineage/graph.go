package lineage

import (
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/engine/plan"
)

// Graph is the columns of a script, and which of them each is made from. It never changes, so any goroutine may use it.
type Graph struct {
	columns []Column // by ID
	// edges are in the order of the columns that they lead to, and those into column i start at firstInto[i].
	edges     []edge
	firstInto []int32
	// outOf has the indexes of the edges in the order of the columns that they leave. Those of column i start at firstOutOf[i].
	outOf      []int32
	firstOutOf []int32
	nodes      map[string]*node
}

type edge struct {
	from, to int32
	link     *plan.Link // nil inside a node
}

// node is where a node's columns are in the Graph.
type node struct {
	first, end                    int // the range of their IDs
	output, errors, totals, files port
	inputs                        []input
}

// port is the columns that leave by an outlet. It has no schema if they are not known.
type port struct {
	schema record.Schema
	ids    []int32
	// unknown is the column of the kind Unknown that stands for them if they are not known.
	unknown int32
}

type input struct {
	link *plan.Link
	port *port
}

func (g *Graph) edgesInto(id int) []edge { return g.edges[g.firstInto[id]:g.firstInto[id+1]] }

func (g *Graph) edgesOutOf(id int) []int32 { return g.outOf[g.firstOutOf[id]:g.firstOutOf[id+1]] }

// indexEdges is called once all the columns are in.
func (g *Graph) indexEdges() {
	g.firstInto = append(g.firstInto, int32(len(g.edges)))

	g.firstOutOf = make([]int32, len(g.columns)+1)
	for _, e := range g.edges {
		g.firstOutOf[e.from+1]++
	}
	for id := range g.columns {
		g.firstOutOf[id+1] += g.firstOutOf[id]
	}

	next := slices.Clone(g.firstOutOf)
	g.outOf = make([]int32, len(g.edges))
	for i, e := range g.edges {
		g.outOf[next[e.from]] = int32(i)
		next[e.from]++
	}
}

// Columns lists each column at the node that reads, makes or writes it, in the order of a run.
// It leaves out the nodes that only pass a column on.
func (g *Graph) Columns() (made []Column) {
	for _, column := range g.columns {
		if column.Kind != Passed && column.Name != "" {
			made = append(made, column)
		}
	}
	return made
}

// ColumnsOf lists all the columns at one node, with the one of the kind Unknown if it has that.
func (g *Graph) ColumnsOf(id string) []Column {
	n := g.nodes[id]
	if n == nil {
		return nil
	}
	return slices.Clone(g.columns[n.first:n.end])
}
