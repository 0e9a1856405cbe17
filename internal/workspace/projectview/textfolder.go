package projectview

import (
	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/script"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/projectdir"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// OfFolder is the view of a project's text form. Its scripts can be checked and run, and leave no history.
func OfFolder(folder *projectdir.Folder) View { return textFolder{folder: folder} }

type textFolder struct {
	noProject
	folder *projectdir.Folder
}

func (t textFolder) Folder() Folder { return Folder(t.folder.Dir) }

func (t textFolder) Connections() ([]projectstore.Connection, error) {
	return t.folder.Definition.Connections(), nil
}

func (t textFolder) Sources() ([]script.Source, error) { return t.folder.Definition.Sources(), nil }

func (t textFolder) Environments() ([]projectstore.Environment, error) {
	return t.folder.Definition.Environments(), nil
}

func (t textFolder) Environment(name string) (projectstore.Environment, error) {
	return findEnvironment(t.folder.Definition.Environments(), name)
}

func (t textFolder) Schedules() ([]schedule.Schedule, error) {
	return t.folder.Definition.Schedules(), nil
}

func (t textFolder) ScriptNames() (names []string, err error) {
	for _, key := range t.folder.Definition.Keys() {
		if key.Kind == definition.Script {
			names = append(names, key.Name)
		}
	}
	return names, nil
}

func (t textFolder) Script(name string) (*script.Script, error) {
	key := definition.Key{Kind: definition.Script, Name: name}
	document := t.folder.Definition[key]
	if document == nil {
		return nil, errcode.ScriptNotFound.Errorf("the folder %s has no script %q", t.folder.Dir, name)
	}

	s := definition.ScriptIn(document)
	s.Path = t.folder.PathOf(key)
	return s, nil
}

func (t textFolder) FindScript(name, dir string) (*script.Script, string, error) {
	s, itsDir, err := findScript(t, name, dir)
	if err != nil {
		return nil, itsDir, err
	}

	// One of the folder's own files has its calls resolved already.
	if own, err := t.Script(s.Name); err == nil && fileid.Resolve(own.Path) == fileid.Resolve(s.Path) {
		return own, t.folder.Dir, nil
	}
	return s, itsDir, nil
}
