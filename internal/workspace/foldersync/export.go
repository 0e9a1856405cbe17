package foldersync

import (
	"bytes"
	"fmt"

	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
)

// Export is what an export does to a folder.
type Export struct {
	// Written is how the folder changes.
	Written []changes.Thing
	// Left has the things that only the folder has changed, and Conflicts those that both sides have. They stay as they are.
	Left, Conflicts []definition.Key

	comparison *Comparison
	next, base definition.Definition
}

// PlanExport writes nothing. With overwrite, the folder gets the project's version of everything, and loses what that lacks.
func (c *Comparison) PlanExport(overwrite bool) (*Export, error) {
	if key, err := checkStorable(c.workspace, c.Project, false); err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}

	e := &Export{Written: []changes.Thing{}, comparison: c, next: definition.Definition{}, base: definition.Definition{}}
	for _, i := range c.itemsSinceBase() {
		if i.isChangedInFolder() && !overwrite {
			e.leave(i)
			continue
		}

		e.next.Put(i.kind, i.project)
		e.base.Put(i.kind, i.project)
		if !i.isSame() {
			e.Written = append(e.Written, c.describe(i, i.folder, i.project))
		}
	}
	return e, nil
}

func (e *Export) leave(i item) {
	e.next.Put(i.kind, i.folder)
	e.base.Put(i.kind, i.base)
	if i.isChangedInProject() {
		e.Conflicts = append(e.Conflicts, i.key())
	} else {
		e.Left = append(e.Left, i.key())
	}
}

// Write changes the folder, and then the base. If it is cut off between them, the things are only found to be the same.
func (e *Export) Write() error {
	c := e.comparison
	if err := c.Folder.Write(e.next); err != nil {
		return err
	}
	if bytes.Equal(e.base.JSON(), c.base.JSON()) && !c.Folder.IsNew {
		return nil
	}
	return c.workspace.Project.Folders.SetBase(c.basePath(), e.base.JSON())
}
