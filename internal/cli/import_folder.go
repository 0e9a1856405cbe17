package cli

import (
	"fmt"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/script/merge"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/foldersync"
)

// The values of --prefer.
const preferProject, preferFolder = "project", "folder"

func (c *importCommand) importFolder(dir string) error {
	if c.prefer != "" && c.prefer != preferProject && c.prefer != preferFolder {
		return usagef("--prefer takes project or folder")
	}

	comparison, err := foldersync.Compare(c.workspace, dir)
	if err != nil {
		return err
	}
	c.options.PreferFolder = c.prefer == preferFolder
	plan := comparison.PlanImport(c.options)
	if c.merge {
		plan = comparison.PlanMerge(func(definition.Key) bool { return c.prefer == preferFolder })
	}
	if len(plan.Conflicts) > 0 && c.prefer == "" {
		return errConflicts(plan.Conflicts)
	}
	if c.dryRun {
		return c.printPlan(plan, dir)
	}

	if err := c.createProject(); err != nil {
		return err
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	if err := saveConnections(c.invocation, c.connections); err != nil {
		return err
	}
	return c.printPlan(plan, dir)
}

func errConflicts(conflicts []foldersync.Conflict) error {
	var lines []string
	for _, conflict := range conflicts {
		lines = append(lines, strings.TrimSuffix(conflict.String()+": "+merge.List(conflict.Places), ": "))
	}
	return errcode.MergeConflict.Errorf("nothing was imported, since the project and the folder have each changed these; "+
		"choose a side with --prefer project or --prefer folder\n  %s", strings.Join(lines, "\n  "))
}

type importJSON struct {
	Changed []changes.Thing  `json:"changed"`
	Kept    []definition.Key `json:"kept"`
}

func (c *importCommand) printPlan(plan *foldersync.Import, dir string) error {
	if c.asJSON {
		result := importJSON{Changed: append([]changes.Thing{}, plan.Changed...), Kept: []definition.Key{}}
		for _, kept := range plan.Kept {
			result.Kept = append(result.Kept, kept.Key)
		}
		return c.printJSON(result)
	}

	printThings(c.out, plan.Changed, c.dryRun)
	for _, kept := range plan.Kept {
		reason := "which the folder lacks; --prune removes it"
		if kept.IsInFolder && kept.Kind == definition.Connection {
			reason = "as it was set in this project; --replace-connections takes the folder's"
		} else if kept.IsInFolder {
			reason = "as it was set in this project; --prefer folder takes the folder's"
		}
		fmt.Fprintf(c.out, "kept %s, %s\n", printable(kept.String()), reason)
	}
	printSummary(c.out, "Imported", "from "+dir, len(plan.Changed), c.dryRun)
	return nil
}
