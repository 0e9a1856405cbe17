package engine

import (
	"cmp"
	"slices"

	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/plan"
)

// ErrNotCalled is the error of an automatic preview that would have to call a web API.
var ErrNotCalled = builtinapi.ErrNotCalled

// nodeServices tells a step that reads a web API when it may call.
type nodeServices struct{ node *node }

func (s *nodeServices) run() *runContext { return s.node.execution.run }

func (s *nodeServices) CheckMayCall() error {
	if s.run().mode.streams || slices.Contains(s.run().previewed, s.node.Node) {
		return nil
	}
	return builtinapi.ErrNotCalled
}

func (s *nodeServices) Samples() *builtinapi.Samples {
	if s.run().mode.streams {
		return nil
	}
	return cmp.Or(s.run().engine.Samples, &builtinapi.Samples{})
}

func (s *nodeServices) NoteSampled() { s.run().isSampled.Store(true) }

func (s *nodeServices) NoteSent(text string) { s.node.execution.rowSecrets.AddSent(text) }

func (s *nodeServices) MaySkipStage() bool {
	downstream := s.node.Downstream()
	for _, planned := range slices.Concat(downstream, s.node.Stage.Nodes) {
		if slices.Contains(downstream, planned) && s.actsWithoutRows(planned, downstream) {
			return false
		}
		if !slices.Contains(downstream, planned) && planned.Writes() {
			return false
		}
	}
	return true
}

// actsWithoutRows tells whether a node downstream would give or change anything, even with no row from this one.
func (s *nodeServices) actsWithoutRows(planned *plan.Node, downstream []*plan.Node) bool {
	hasOtherRows := slices.ContainsFunc(planned.In, func(link *plan.Link) bool {
		return link.CarriesData() && link.EndsInDataInlet() && !slices.Contains(downstream, link.Sender)
	})
	if hasOtherRows || planned.Stage != s.node.Stage || planned.NeedsAllRows() {
		return true
	}

	write := s.node.execution.nodes[planned].writes.table()
	return planned.Writes() && (write == nil || write.Empties || write.SQLBefore != "" || write.SQLAfter != "")
}
