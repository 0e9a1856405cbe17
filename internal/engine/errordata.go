package engine

import (
	"fmt"

	"stevedore/internal/base/atomicfile"
)

// This file keeps a load from committing when its error data cannot be written.

func (n *node) SaveRejects() error {
	run := n.execution.run
	run.rejectMu.Lock()
	defer run.rejectMu.Unlock()
	if run.savedRejects == run.rejectCount {
		return nil
	}
	if history := run.options.History; history != nil {
		if _, err := history.BeginCommit(nil, nil, nil); err != nil {
			return err
		}
	}
	if run.options.BeforeCommit != nil {
		if err := run.options.BeforeCommit(); err != nil {
			return err
		}
	}
	run.savedRejects = run.rejectCount
	return nil
}

// checkErrorFiles tries the files that errors ports lead to, since their stages start only once the load has committed.
func (r *Run) checkErrorFiles(c *crossCheck) error {
	if r.options.Rehearse {
		return nil
	}
	for _, output := range c.paths.outputs {
		if !output.ErrorData || inStore(output.Name) || !output.conditions.isOrdinary() {
			continue
		}
		if err := atomicfile.Check(output.file.Path); err != nil {
			return fmt.Errorf("%s: %w; nothing was loaded, since its error data would be lost", output.Place, err)
		}
	}
	return nil
}
