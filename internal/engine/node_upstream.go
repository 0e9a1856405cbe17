package engine

import (
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
)

// This file tells a target what happens to rows on their way to it.

func (w *nodeWrites) MissingRows() string {
	for _, sender := range w.senders() {
		if reason := missingRowsAt(sender); reason != "" {
			return runreport.NodeName(sender.ID) + " " + reason
		}
	}
	return ""
}

// checkUnreadFiles keeps a table from being replaced by the rows of only some of its files.
func (w *nodeWrites) checkUnreadFiles() error {
	table := w.table()
	if table == nil || !table.Empties || table.OnlyNewRows || w.node.info.Replaying() {
		return nil
	}

	for _, sender := range w.senders() {
		if reason := sender.writes.unreadFile; reason != "" {
			return errcode.PartialInput.Errorf("%s would be emptied and filled without all its files, since %s. "+
				"Run again once that file can be read, or turn on only_new_rows if the table is for one run's rows", table.Table, reason)
		}
	}
	return nil
}

// stepOf returns a node's step or, once its stage has ended, one with the same properties.
func stepOf(n *node) components.Step {
	if n.step != nil {
		return n.step
	}
	return n.execution.marks.ResolverWith(n.execution.scope.Lookup).PartialStep(n.Spec, n.Properties)
}

// missingRowsAt does not count the rows that a node such as Deduplicate drops, since others stand for them.
func missingRowsAt(n *node) string {
	step := stepOf(n)
	_, limitsRows := step.(builtinapi.RowLimiter)
	isJoin := n.Spec.HasOtherDataInlets()
	source, mayBePartial := step.(builtinapi.PartialSource)
	switch {
	case lookahead.HasWatermark(step):
		return "reads only new rows, by its watermark"
	case mayBePartial && source.ReadsOnlySome() != "":
		return "reads only the rows that its " + source.ReadsOnlySome() + " chooses"
	case slices.ContainsFunc(n.In, (*plan.Link).IsReport):
		return "takes error data or totals"
	case len(dataInlets(n)) < len(slices.DeleteFunc(slices.Clone(n.In), func(link *plan.Link) bool { return !bringsData(link) })):
		return "gets no rows from an input whose stage has failed or has not run"
	case n.Is(components.Target):
		return ""
	case limitsRows, len(n.RowOutlets()) > 1 && !n.NeedsAllRows():
		return "passes on only some of its rows"
	case isJoin && slices.ContainsFunc(n.Out, func(link *plan.Link) bool { return link.RowsOf() != "" }):
		return "passes on only some of its rows"
	case n.counts.Figures().Filtered > 0 && (isJoin || !n.NeedsAllRows()):
		return "has left out " + runreport.Rows(n.counts.Figures().Filtered)
	}

	return ""
}

func bringsData(link *plan.Link) bool { return link.CarriesData() && link.EndsInDataInlet() }

func dataInlets(n *node) []*inlet {
	return slices.DeleteFunc(slices.Clone(n.ports.inlets), func(in *inlet) bool { return !bringsData(in.link) })
}

func (w *nodeWrites) RejectedEarlier() (rows int64) {
	for _, sender := range w.senders() {
		if sender.Stage != w.node.Stage {
			rows += sender.counts.Figures().Rejected
		}
	}
	return rows
}

func (w *nodeWrites) ColumnInRejects(nodePath, column string) int {
	found := map[int]bool{}
	traceToRejects(w.node, nodePath, func(in *inlet) int { return in.Schema().Index(column) }, found)
	for place := range found {
		if len(found) == 1 {
			return place
		}
	}
	return -1
}

// traceToRejects follows a column back along every route to the node that rejects, and notes its place there, or -1.
// A source's rejects have the columns of its output, and those of any other node the columns of its input.
func traceToRejects(n *node, nodePath string, placeIn func(*inlet) int, found map[int]bool) {
	for _, in := range dataInlets(n) {
		place, sender := placeIn(in), in.sender
		switch {
		case n.ref.Path() == nodePath, sender.ref.Path() == nodePath && sender.Is(components.Source):
			found[place] = true
		case sender.Stage == n.Stage:
			traceToRejects(sender, nodePath, func(in *inlet) int { return passedColumn(sender, in, place) }, found)
		}
	}
}

// passedColumn returns the column of an inlet that a node passes on unchanged as one of its own, or -1.
func passedColumn(n *node, in *inlet, output int) int {
	passer, isPasser := n.step.(builtinapi.ColumnPasser)
	switch {
	case output < 0:
		return -1
	case isPasser:
		return passer.PassedColumn(in.Schema(), output)
	case n.Spec.KeepsColumns:
		return slices.Index(in.Schema().Names(), n.schema[output].Name)
	}
	return -1
}
