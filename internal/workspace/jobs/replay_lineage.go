package jobs

import (
	"slices"

	"stevedore/internal/engine"
	"stevedore/internal/engine/lineage"
	"stevedore/internal/script"
)

// computedFrom is the ComputedFrom of an engine.Replay. The engine cannot ask lineage itself, since that imports it.
func (p *pendingReplay) computedFrom(s *script.Script, design engine.Design, node, column string) (computed []string) {
	graph := lineage.Build(p.engine.Components, s, design, p.engine.Host.DataSource)
	forms := earlierForms(graph.TraceInput(node, column))
	for _, other := range design.Nodes[node].Inputs[script.In].Names() {
		if other != column && isComputedFrom(graph.TraceInput(node, other), forms) {
			computed = append(computed, other)
		}
	}
	return computed
}

// earlierForms returns the IDs of the columns that hold the traced value, or the one value that it was made from.
func earlierForms(trace lineage.Trace) map[int]bool {
	forms := map[int]bool{}
	for _, step := range slices.Backward(trace.Steps) {
		if step.Side == lineage.Selected {
			forms[step.ID] = true
		}

		combinesValues := step.Expression != "" && len(step.From) > 1
		if !forms[step.ID] || combinesValues {
			continue
		}
		for _, id := range step.From {
			forms[id] = true
		}
	}
	return forms
}

// isComputedFrom tells whether the traced column is worked out from one of some columns, or may be.
func isComputedFrom(trace lineage.Trace, forms map[int]bool) bool {
	uses := map[int]bool{}
	for _, step := range trace.Steps {
		usesForm := slices.ContainsFunc(step.From, func(id int) bool { return forms[id] || uses[id] })
		switch {
		case step.Side == lineage.Downstream:
		case step.Kind == lineage.Unknown && usesForm:
			return true
		case step.Kind == lineage.Derived && usesForm && !forms[step.ID]:
			return true
		default:
			uses[step.ID] = usesForm
		}
	}
	return false
}
