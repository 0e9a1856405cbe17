package foldersync

import (
	"bytes"
	"encoding/json"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script/merge"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/scheduler"
	"stevedore/projectstore"
)

// Import is what an import does to a project.
type Import struct {
	// Changed is how the project changes.
	Changed []changes.Thing
	// Kept has the things that stay unlike the folder.
	Kept []Kept
	// Conflicts are the things for which a side had to be preferred.
	Conflicts []Conflict

	comparison     *Comparison
	change         projectstore.Import
	base, imported definition.Definition // as they will be
}

// Kept is a thing of the project's own: one that never came from the folder, or a setting that was made in the project.
type Kept struct {
	definition.Key
	IsInFolder bool
}

// Conflict is a thing that each side has changed in its own way.
type Conflict struct {
	definition.Key
	// Places are where. The other changes of both sides are merged.
	Places []merge.Place
}

// ImportOptions say what else an import may replace.
type ImportOptions struct {
	// Prune also removes what never came from the folder.
	Prune bool
	// ReplaceConnections also replaces a connection that was set in the project, such as the address of production.
	ReplaceConnections bool
	// PreferFolder does the same for an environment, a data source or a schedule. It has no revisions to keep the project's version.
	PreferFolder bool
}

// PlanImport gives the project the folder's version of each thing. It changes nothing yet.
func (c *Comparison) PlanImport(options ImportOptions) *Import {
	plan := c.newImport()
	base := c.base
	if options.Prune { // so a script that was never in this folder can be found under its new name
		base = c.Project.With(c.base)
	}

	for _, i := range c.items(base) {
		switch {
		case i.isSame():
		case !c.isOwn(i):
			plan.replace(i, i.folder)
		case i.folder == nil:
			plan.replaceIf(options.Prune, i)
		case i.kind == definition.Script:
			plan.replace(i, i.folder)
		case i.kind == definition.Connection:
			plan.replaceIf(options.ReplaceConnections, i)
		default:
			plan.mergeSetting(i, options.PreferFolder)
		}
	}
	return plan
}

// isOwn tells whether the project's version of a thing was made in the project.
// A connection is so even if the folder has had it too, since a commit could otherwise send production's rows elsewhere.
func (c *Comparison) isOwn(i item) bool {
	isInBase := rawjson.Equal(c.base[i.key()], i.project)
	isImported := rawjson.Equal(c.imported[i.key()], i.project)
	switch {
	case i.project == nil:
		return false
	case i.kind == definition.Connection && i.folder != nil:
		return !isImported
	case i.folder == nil:
		return !isInBase
	}
	return !isInBase && !isImported
}

// replaceIf otherwise keeps the thing, with the base that it had. So a later export knows that the folder has changed it too.
func (p *Import) replaceIf(isReplaced bool, i item) {
	if isReplaced {
		p.replace(i, i.folder)
		return
	}

	p.Kept = append(p.Kept, Kept{Key: i.key(), IsInFolder: i.folder != nil})
	if i.folder != nil {
		delete(p.base, i.key())
		p.base.Put(i.kind, p.comparison.base[i.key()])
	}
}

// mergeSetting is for an environment, a data source or a schedule that has been changed in the project.
func (p *Import) mergeSetting(i item, prefersFolder bool) {
	c := p.comparison
	base := c.base[definition.Key{Kind: i.kind, Name: definition.NameOf(i.base)}] // a schedule may have been renamed since
	if base == nil {
		base = c.imported[i.key()]
	}
	if prefersFolder || rawjson.Equal(base, i.folder) || base == nil && i.kind != definition.Source {
		p.replaceIf(prefersFolder, i)
		return
	}

	merged, places := merge.Documents(base, i.project, i.folder)
	if places != nil {
		p.Conflicts = append(p.Conflicts, Conflict{Key: i.key(), Places: places})
	}
	p.replace(i, merged)
}

// PlanMerge takes what the folder has changed, and keeps what the project has. It changes nothing yet.
// In a conflict, it asks prefersFolder.
func (c *Comparison) PlanMerge(prefersFolder func(definition.Key) bool) *Import {
	plan := c.newImport()
	for _, i := range c.itemsSinceBase() {
		if !i.isChangedInFolder() {
			continue
		}

		merged, places := merge.Documents(i.base, i.project, i.folder)
		if places != nil {
			plan.Conflicts = append(plan.Conflicts, Conflict{Key: i.key(), Places: places})
		}
		if places != nil && prefersFolder(i.key()) {
			merged, _ = merge.Documents(i.base, i.folder, i.project)
		}

		if i.kind == definition.Script && merged != nil && i.folder != nil { // so that a revision has each side's version
			plan.saveScript(definition.NameOf(merged), i.folder)
			plan.saveScript(definition.NameOf(merged), merged)
		}
		plan.replace(i, merged)
	}
	return plan
}

func (c *Comparison) newImport() *Import {
	return &Import{
		Changed: []changes.Thing{}, comparison: c,
		change: projectstore.Import{RenamedScripts: map[string]string{}, RenamedSchedules: map[string]string{}},
		base:   c.Folder.Definition.With(nil), imported: c.imported.With(nil),
	}
}

// replace gives the project a new version of a thing, or with nil removes it.
func (p *Import) replace(i item, next json.RawMessage) {
	if rawjson.Equal(i.project, next) {
		return
	}
	p.Changed = append(p.Changed, p.comparison.describe(i, i.project, next))

	if i.kind != definition.Script {
		delete(p.imported, i.key())
		p.imported.Put(i.kind, i.folder)
	}

	change := &p.change
	former, name := definition.NameOf(i.project), definition.NameOf(next)
	switch {
	case next == nil:
		deleted := map[definition.Kind]*[]string{
			definition.Script: &change.DeletedScripts, definition.Source: &change.DeletedSources,
			definition.Connection: &change.DeletedConnections, definition.Environment: &change.DeletedEnvironments,
			definition.Schedule: &change.DeletedSchedules,
		}[i.kind]
		*deleted = append(*deleted, former)
	case i.kind == definition.Script:
		if i.project != nil && former != name {
			change.RenamedScripts[former] = name
		}
		p.saveScript(name, next)
	case i.kind == definition.Source:
		change.Sources = append(change.Sources, projectstore.Document{Name: name, JSON: next})
	case i.kind == definition.Connection:
		change.Connections = append(change.Connections, definition.ConnectionIn(next))
	case i.kind == definition.Environment:
		change.Environments = append(change.Environments, definition.EnvironmentIn(next))
	case i.kind == definition.Schedule:
		if i.project != nil && former != name {
			change.RenamedSchedules[former] = name
		}
		change.Schedules = append(change.Schedules, projectstore.Document{Name: name, JSON: definition.ScheduleIn(next).JSON()})
	}
}

func (p *Import) saveScript(name string, document json.RawMessage) {
	s := definition.ScriptIn(document)
	s.Name = name
	p.change.Scripts = append(p.change.Scripts, projectstore.Document{Name: name, JSON: s.JSON()})
}

// Apply changes the project in one transaction. It fails if the project is no longer as it was compared.
func (p *Import) Apply() error {
	c := p.comparison
	now, err := c.workspace.Definitions().Read()
	if err != nil {
		return err
	}
	if !bytes.Equal(now.JSON(), c.Project.JSON()) {
		return errcode.FileChanged.Errorf("the project has changed meanwhile, so nothing was imported; try again")
	}

	for _, thing := range p.Changed {
		if thing.Kind != definition.Schedule {
			continue
		}
		if err := scheduler.Of(c.workspace).RecordDue(definition.NameOf(thing.Before)); err != nil {
			return err
		}
	}

	p.change.Base = projectstore.Document{Name: c.basePath(), JSON: p.base.JSON()}
	p.change.Imported = p.imported.JSON()
	return c.workspace.Project.Import(p.change)
}
