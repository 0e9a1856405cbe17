// Package foldersync exports a project to a folder of text files, and imports one.
//
// The project remembers the base: what both held when they last agreed. A thing that differs from the base on one side only has
// been changed there. So neither direction undoes the other side's edit unseen.
package foldersync

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"stevedore/internal/base/fileid"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/projectdir"
	"stevedore/internal/workspace/projectview"
)

// Comparison is a project and a folder, as they stood at one moment.
type Comparison struct {
	Folder  *projectdir.Folder
	Project definition.Definition

	workspace *workspace.Workspace
	base      definition.Definition
	// imported has the connections, data sources, environments and schedules as imports last stored them.
	imported definition.Definition
}

// Compare reads both. The folder need not exist, and with no project the workspace counts as an empty one.
func Compare(w *workspace.Workspace, dir string) (*Comparison, error) {
	folder, err := projectdir.Read(w.Components, dir)
	if err != nil {
		return nil, err
	}
	if key, err := checkStorable(w, folder.Definition, true); err != nil {
		return nil, fmt.Errorf("%s: %w", folder.PathOf(key), err)
	}

	c := &Comparison{Folder: folder, workspace: w}
	if w.Project == nil {
		return c, nil
	}

	c.Project, err = w.Definitions().Read()
	if err != nil || folder.IsNew {
		return c, err
	}

	base, baseErr := w.Project.Folders.Base(c.basePath())
	imported, importedErr := w.Project.Folders.Imported()
	c.base, c.imported = definition.Parse(base), definition.Parse(imported)
	return c, cmp.Or(baseErr, importedErr)
}

// PathInProject returns the form in which a project remembers a folder. That of one inside its own folder outlasts a move of both.
func PathInProject(w *workspace.Workspace, dir string) string {
	return projectview.Folder(fileid.Resolve(w.Dir())).Shorten(fileid.Resolve(dir))
}

func (c *Comparison) basePath() string { return PathInProject(c.workspace, c.Folder.Dir) }

// item is one thing in its three versions. Any may be nil, and a renamed script has other names in them.
type item struct {
	kind                  definition.Kind
	base, project, folder json.RawMessage
}

func (i item) isSame() bool             { return rawjson.Equal(i.project, i.folder) }
func (i item) isChangedInProject() bool { return !i.isSame() && !rawjson.Equal(i.base, i.project) }
func (i item) isChangedInFolder() bool  { return !i.isSame() && !rawjson.Equal(i.base, i.folder) }

// key names it as the project does, if that has it.
func (i item) key() definition.Key {
	if i.project == nil {
		return definition.Key{Kind: i.kind, Name: definition.NameOf(i.folder)}
	}
	return definition.Key{Kind: i.kind, Name: definition.NameOf(i.project)}
}

// items pairs the things of both sides, following the scripts and schedules that either has renamed since a base.
func (c *Comparison) items(base definition.Definition) (items []item) {
	project, folder := c.Project.With(nil), c.Folder.Definition.With(nil)
	inProject, inFolder := definition.Renames(base, project), definition.Renames(base, folder)
	for _, key := range base.Keys() {
		projectKey := newKey(key, inProject, inFolder, c.Folder.Definition)
		folderKey := newKey(key, inFolder, inProject, c.Project)
		items = append(items, item{key.Kind, base[key], project[projectKey], folder[folderKey]})
		delete(project, projectKey)
		delete(folder, folderKey)
	}

	for _, key := range project.With(folder).Keys() {
		items = append(items, item{key.Kind, nil, project[key], folder[key]})
	}

	items = slices.DeleteFunc(items, func(i item) bool { return i.project == nil && i.folder == nil })
	slices.SortFunc(items, func(a, b item) int { return a.key().Compare(b.key()) })
	return items
}

// newKey does not follow a rename to a name that the other side has for something else.
func newKey(key definition.Key, own, others map[definition.Key]definition.Key, otherSide definition.Definition) definition.Key {
	renamed, isRenamed := own[key]
	if !isRenamed || otherSide[renamed] != nil && others[key] != renamed {
		return key
	}
	return renamed
}

// itemsSinceBase also knows a script with no base, if the folder has one of its earlier revisions.
func (c *Comparison) itemsSinceBase() []item {
	items := c.items(c.base)
	for n, i := range items {
		if i.kind == definition.Script && i.base == nil && i.project != nil && !i.isSame() && c.isRevision(i.key().Name, i.folder) {
			items[n].base = i.folder
		}
	}
	return items
}

func (c *Comparison) isRevision(name string, document json.RawMessage) bool {
	const searched = 200
	if document == nil {
		return false
	}

	revisions, _ := c.workspace.Project.Scripts.Revisions(name, searched) // without them, it is only asked about
	for _, revision := range revisions {
		if s, err := c.workspace.Definitions().Revision(name, revision); err == nil && rawjson.Equal(definition.OfScript(s), document) {
			return true
		}
	}
	return false
}

func (c *Comparison) describe(i item, before, after json.RawMessage) changes.Thing {
	return changes.OfThing(c.workspace.Components, i.kind, before, after)
}
