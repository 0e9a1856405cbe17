package marks

import (
	"cmp"
	"slices"

	"stevedore/components"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
)

// Check adds to a plan's problems the sources whose marks could not be right, as far as the properties are written out.
func Check(p *plan.Plan, static resolve.Resolver) {
	for _, source := range p.Nodes {
		if source.Disabled || !source.Is(components.Source) || !lookahead.HasWatermark(static.PartialStep(source.Spec, source.Properties)) {
			continue
		}

		for _, target := range source.Downstream() {
			if !target.Writes() {
				continue
			}
			var write components.TableWrite
			if own := lookahead.TableWriteOf(static.PartialStep(target.Spec, target.Properties)); own != nil {
				write = lookahead.AroundUnresolved(p, target.Stage).WithEmptying(*own)
			}
			if err := cmp.Or(checkRoute(source, target, write), checkTotals(static, source, target, write)); err != nil {
				p.Problems = append(p.Problems, runreport.NewProblem(target.ID, err))
			}
		}
	}
}

// checkRoute says why a target cannot be given only the new rows of a source.
func checkRoute(source, target *plan.Node, write components.TableWrite) error {
	if write.Empties && !write.OnlyNewRows {
		err := invalid("%s reads only new rows, and each run empties %s, so the older ones would be lost. "+
			"Append or upsert, or turn on only_new_rows if that is intended", runreport.NodeName(source.ID), write.Table)
		return &components.PropertyError{Property: "only_new_rows", Err: err}
	}

	for _, merger := range source.PathTo(target) {
		if !mergesRows(merger) && (merger.Spec == nil || !merger.Spec.MultipliesRows) {
			continue
		}
		if target.Spec.CommitsItself || slices.ContainsFunc(merger.PathTo(target), leavesRows) {
			return invalid("it may get only some of the rows of %s, which cannot be traced to the rows of %s that they were made of; "+
				"use Write table with no Limit, or no watermark", runreport.NodeName(merger.ID), runreport.NodeName(source.ID))
		}
	}

	return nil
}

// checkTotals keeps the totals of a run's new rows from overwriting those of the earlier ones.
func checkTotals(static resolve.Resolver, source, target *plan.Node, write components.TableWrite) error {
	for _, node := range source.PathTo(target) {
		if write.Key == nil || node.Spec == nil {
			continue
		}
		if totaller, ok := static.PartialStep(node.Spec, node.Properties).(builtinapi.Totaller); ok && totaller.NeedsEarlierRows() {
			return invalid("%s totals only the new rows of %s, and its results would overwrite those of the earlier rows. "+
				"Append them, use no watermark or, if no group is ever split between runs, turn on allow_partial_input there",
				runreport.NodeName(node.ID), runreport.NodeName(source.ID))
		}
	}
	return nil
}

// leavesRows tells a node, such as Limit, that leaves some rows for the next run.
func leavesRows(node *plan.Node) bool {
	if node.Spec == nil {
		return false
	}
	_, leaves := node.Spec.New().(builtinapi.RowLimiter)
	return leaves
}

// mergesRows tells a node, such as Aggregate, whose rows cannot be traced to single rows of its input.
func mergesRows(node *plan.Node) bool { return node.NeedsAllRows() && !leavesRows(node) }

// routesRows tells a node, such as Filter, that sends each row to one of its outlets.
func routesRows(node *plan.Node) bool { return len(node.RowOutlets()) > 1 && !node.NeedsAllRows() }
