package marks

import (
	"bytes"
	"slices"

	"stevedore/components"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
)

// checkFileTarget refuses the split files and shared workbooks in which one run's new rows could be lost, or used twice.
func (s *Script) checkFileTarget(target *plan.Node, to destination) error {
	if to.isSplit && !hasVariableInPath(target) {
		return invalid("%s splits the new rows into files, and an earlier run's files would stay among them; put ${run_id} in its path",
			runreport.NodeName(target.ID))
	}

	if !to.isDated || s.FileOutput(target).Sheet == "" || s.Plan.Script.SharesTransaction() {
		return nil
	}

	// A second run on one date must be stopped before the workbook is replaced, which an earlier stage would do first.
	for _, stage := range s.Plan.Stages[:target.Stage.Position] {
		for _, other := range stage.Nodes {
			if other.Is(components.Target) && s.fileDestination(other).file == to.file {
				return invalid("%s replaces %s in an earlier stage, so a second run on one date would lose "+
					"the new rows that %s put there; set transaction to script",
					runreport.NodeName(other.ID), to.file, runreport.NodeName(target.ID))
			}
		}
	}

	return nil
}

func hasVariableInPath(target *plan.Node) bool {
	return slices.ContainsFunc(target.Spec.Properties, func(property components.Property) bool {
		written := target.Properties[property.Name]
		isExpression := bytes.HasPrefix(written, []byte("{"))
		return isOutputPath(property) && (isExpression || bytes.Contains(written, []byte("${")))
	})
}
