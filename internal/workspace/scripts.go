package workspace

import (
	"errors"
	"maps"
	"slices"

	"stevedore/components"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/script/sqlfile"
)

// AllScripts returns the project's scripts, oldest first, leaving out any that cannot be read. Unsaved is as in a Setup.
func (w *Workspace) AllScripts(unsaved map[string]*script.Script) ([]*script.Script, error) {
	names, err := w.View().ScriptNames()
	scripts := slices.Collect(maps.Values(unsaved))
	for _, name := range names {
		if unsaved[name] != nil {
			continue
		}
		if s, err := w.Scripts().Get(name); err == nil { // one that cannot be read cannot run either
			scripts = append(scripts, s)
		}
	}
	return scripts, err
}

// EditSaved adds a revision to each saved script that a rename touches.
func (w *Workspace) EditSaved(rename edit.Command) error {
	scripts, err := w.AllScripts(nil)
	for _, s := range scripts {
		if next := edit.Applied(rename, s); !slices.Equal(next.JSON(), s.JSON()) {
			_, saveErr := w.Project.Scripts.Save(s.Name, next.JSON()) // a rename adds no secret that the project does not hold already
			err = errors.Join(err, saveErr)
		}
	}
	return err
}

// CallersOf returns the names of the other saved scripts that call one.
func (w *Workspace) CallersOf(name string) (callers []string, err error) {
	scripts, err := w.AllScripts(nil)
	for _, s := range scripts {
		calls := slices.ContainsFunc(s.Nodes, func(node script.Node) bool {
			spec := w.Components.Spec(node.Type)
			return spec != nil && slices.Contains(resolve.StringsOfKind(components.ScriptName, spec.Properties, node.Properties), name)
		})
		if calls && s.Name != name {
			callers = append(callers, s.Name)
		}
	}
	return callers, err
}

// ExportScript returns a script as a file that stands alone: with its data sources, and the text of its .sql files.
func (w *Workspace) ExportScript(s *script.Script, dir string) ([]byte, error) {
	s, faults := sqlfile.Inline(w.Components, s, dir)
	if err := sqlfile.FirstError(faults); err != nil {
		return nil, err
	}
	if err := s.CheckStorable(); err != nil {
		return nil, err
	}
	return sqlfile.Detach(w.DataSources().EmbedIn(s)).Readable(), nil
}
