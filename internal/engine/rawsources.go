package engine

import (
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
)

// This file traces a reject back to its source, which can name the row by its key, and make it again from its raw text.

// noteRawSource asks a source about its rows. It must not be streaming.
func noteRawSource(n *node) {
	if splitter, ok := n.step.(components.RawSplitter); ok && n.execution.run.mode.streams {
		n.setRawSource(history.NewRawSource(n.schema, splitter.RawLayouts()))
		n.rejects.placer, _ = n.step.(builtinapi.RowPlacer)
	}
}

// trace returns the id of the one source upstream that has read a file, and the key of a row of it. Either may be empty.
// It needs the log's lock to be held.
func (r *nodeRejects) trace(origin record.Origin, raw string) (source, key string) {
	if r.sources == nil {
		r.sources = r.node.execution.sourcesOf(r.node)
	}

	var found *node
	var layout string
	for _, n := range r.sources {
		if n.rejects.raw == nil {
			continue
		}
		own, hasRead := n.rejects.raw.Layout(origin.File)
		if !hasRead {
			continue
		}
		if found != nil {
			return "", ""
		}
		found, layout = n, own
	}

	if found == nil {
		return "", ""
	}
	if found.rejects.namer != nil {
		key = found.rejects.namer.RowKey(raw, layout)
	}
	if found.rejects.placer != nil {
		key = found.rejects.placer.PlaceOf(origin.Line)
	}

	return found.ID, key
}

// sourcesOf returns the sources whose rows reach a node as data. It is not nil.
func (x *execution) sourcesOf(n *node) []*node {
	whole := x.plan
	if x.replay != nil {
		whole = x.replay.whole
	}

	sources := []*node{}
	for _, planned := range dataUpstream(whole.Node(n.ID)) {
		if planned.Is(components.Source) {
			sources = append(sources, x.nodes[x.plan.Node(planned.ID)])
		}
	}

	return sources
}

// dataUpstream returns the nodes whose rows reach one, itself first. A reference does not count.
func dataUpstream(last *plan.Node) []*plan.Node {
	nodes := []*plan.Node{last}
	for i := 0; i < len(nodes); i++ {
		for _, link := range nodes[i].In {
			if link.CarriesData() && link.EndsInDataInlet() && !slices.Contains(nodes, link.Sender) {
				nodes = append(nodes, link.Sender)
			}
		}
	}
	return nodes
}

// rawSourcesOf returns the sources that a stage's checkpoint must keep.
func rawSourcesOf(s *stageRun) map[string]history.RawSource {
	mayHaveRejects := func(n *node) bool { return n.counts.Figures().Rejected > 0 || n.ports.holdsRows() }
	if s.execution.replay != nil || !slices.ContainsFunc(s.nodes, mayHaveRejects) {
		return nil
	}

	sources := map[string]history.RawSource{}
	for _, n := range s.nodes {
		if n.rejects.raw != nil {
			sources[n.ID] = *n.rejects.raw
		}
	}

	return sources
}

// restoreRawSources takes those of a checkpoint.
func (x *execution) restoreRawSources(sources map[string]history.RawSource) {
	for id, source := range sources {
		if n := x.nodes[x.plan.Node(id)]; n != nil && n.Spec != nil {
			n.setRawSource(source)
		}
	}
}

func (n *node) setRawSource(source history.RawSource) {
	n.rejects.raw = &source
	n.rejects.namer, _ = n.Spec.New().(components.RowNamer)
}
