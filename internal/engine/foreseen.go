package engine

import (
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
	"stevedore/internal/script"
)

// This file finds the files of stages that this attempt may not have reached yet.

// foreseenPaths returns the inputs that are known before the run, and the outputs that earlier attempts have committed.
func (c *runContext) foreseenPaths(s *script.Script) ([]*paths.Use, error) {
	uses := c.engine.knownInputs(s, c.options)
	err := c.eachCheckpoint(func(checkpoint *history.Checkpoint) {
		for _, saved := range checkpoint.Paths {
			if saved.Writes {
				uses = append(uses, paths.RestoreUse(saved, c.engine.Dir))
			}
		}
	})
	return uses, err
}

func (c *runContext) savedSheets() (sheets []history.Sheet, err error) {
	err = c.eachCheckpoint(func(checkpoint *history.Checkpoint) { sheets = append(sheets, checkpoint.Sheets...) })
	return sheets, err
}

// eachCheckpoint goes through the checkpoints of a resumed run.
func (c *runContext) eachCheckpoint(use func(*history.Checkpoint)) error {
	if !c.options.Resume {
		return nil
	}

	keys, err := c.project.Stages("")
	if err != nil {
		return err
	}

	for _, key := range keys {
		checkpoint, err := history.LoadCheckpoint(c.project.Stage, key)
		if err != nil {
			return err
		}
		if checkpoint != nil {
			use(checkpoint)
		}
	}

	return nil
}
