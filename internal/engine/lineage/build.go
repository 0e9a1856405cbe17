package lineage

import (
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
)

// SourceFinder finds a data source that the script does not define itself. Host.DataSource is one.
type SourceFinder func(name string) (script.Source, error)

// Build makes the Graph of a script from its Design. findSource may be nil. It takes time in proportion to the columns of all the nodes.
func Build(registry *components.Registry, s *script.Script, design engine.Design, findSource SourceFinder) *Graph {
	b := &builder{
		graph:          &Graph{nodes: map[string]*node{}},
		script:         s,
		design:         design,
		projectSources: findSource,
		resolver: resolve.Resolver{
			Mode:            resolve.Provisional,
			Lookup:          design.Lookup,
			CheckConnection: func(*components.Property, string) error { return nil },
			IsDeclared:      func(string) bool { return true },
		},
	}

	b.reserve()
	for _, planned := range inRunOrder(plan.Build(registry, s)) {
		b.addNode(planned)
	}

	b.graph.indexEdges()
	return b.graph
}

// inRunOrder puts each node after those that feed it. Those that have no place in a run come last.
func inRunOrder(p *plan.Plan) (nodes []*plan.Node) {
	for _, stage := range p.Stages {
		nodes = append(nodes, stage.Nodes...)
	}
	for _, n := range p.Nodes {
		if p.Stages == nil || n.Stage == nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

type builder struct {
	graph          *Graph
	script         *script.Script
	design         engine.Design
	resolver       resolve.Resolver
	projectSources SourceFinder
}

// reserve saves a large graph from being copied as it grows.
func (b *builder) reserve() {
	size := 0
	for _, described := range b.design.Nodes {
		size += max(len(described.Output), len(described.Inputs[script.In]))
	}
	b.graph.columns = make([]Column, 0, size)
	b.graph.edges = make([]edge, 0, size)
}

func (b *builder) findSource(name string) (script.Source, error) {
	if at := slices.IndexFunc(b.script.Sources, func(s script.Source) bool { return s.Name == name }); at >= 0 {
		return b.script.Sources[at], nil
	}
	if b.projectSources == nil {
		return script.Source{}, fmt.Errorf("the script has no data source %q", name)
	}
	return b.projectSources(name)
}

func (b *builder) addNode(planned *plan.Node) {
	n := &node{first: len(b.graph.columns), inputs: b.inputsOf(planned)}
	b.graph.nodes[planned.ID] = n

	newNodeBuilder(b, planned, n).addColumns()
	b.addReports(planned, n)
	n.end = len(b.graph.columns)
}

func (b *builder) inputsOf(planned *plan.Node) (inputs []input) {
	for _, link := range planned.In {
		sender := b.graph.nodes[link.Sender.ID]
		switch {
		case link.Kind == plan.OrderLink, sender == nil, planned.Disabled:
		case link.Kind == plan.ErrorLink:
			inputs = append(inputs, input{link, &sender.errors})
		case link.IsFiles():
			inputs = append(inputs, input{link, &sender.files})
		case link.IsErrorsOrTotals():
			inputs = append(inputs, input{link, &sender.totals})
		default:
			inputs = append(inputs, input{link, sender.outlet(link)})
		}
	}
	return inputs
}

// outlet returns the columns that leave by a row link.
func (n *node) outlet(link *plan.Link) *port {
	for _, in := range n.inputs {
		if link.RowsOf() != "" && in.link.ToPort == link.RowsOf() {
			return in.port
		}
	}
	return &n.output
}

// addReports adds the columns that the engine makes: those of a totals port, and of an errors port that is linked or has its own schema.
func (b *builder) addReports(planned *plan.Node, n *node) {
	if planned.Spec != nil && planned.Spec.ErrorSchema != nil {
		n.errors = b.addPort(planned, ErrorData, planned.Spec.ErrorSchema)
	} else if slices.ContainsFunc(planned.Out, func(link *plan.Link) bool { return link.Kind == plan.ErrorLink }) {
		n.errors = b.addPort(planned, ErrorData, engine.ErrorSchema())
	}

	if slices.ContainsFunc(planned.Out, (*plan.Link).IsFiles) {
		n.files = b.addPort(planned, Files, builtinapi.FileSchema())
	}

	if slices.ContainsFunc(planned.Out, (*plan.Link).IsCalls) {
		n.totals = b.addPort(planned, Totals, builtinapi.CallSchema())
	}

	if !slices.ContainsFunc(planned.Outlets, func(outlet components.Port) bool { return outlet.Totals }) {
		return
	}
	var totals record.Schema
	for _, variable := range planned.Spec.Variables {
		if variable.CountsLoaded {
			totals = append(totals, record.Field{Name: variable.Name})
		}
	}
	n.totals = b.addPort(planned, Totals, totals)
}

func (b *builder) addPort(planned *plan.Node, kind Kind, schema record.Schema) port {
	added := port{schema: schema}
	for _, field := range schema {
		added.ids = append(added.ids, b.add(Column{Node: planned.ID, Name: field.Name, Kind: kind}, nil))
	}
	return added
}

// add takes a column with the edges that lead to it, and returns its ID.
func (b *builder) add(column Column, from []edge) int32 {
	g := b.graph
	column.ID = len(g.columns)
	g.columns = append(g.columns, column)
	g.firstInto = append(g.firstInto, int32(len(g.edges)))
	for _, e := range from {
		e.to = int32(column.ID)
		g.edges = append(g.edges, e)
	}
	return int32(column.ID)
}
