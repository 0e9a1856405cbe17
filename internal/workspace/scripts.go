package workspace

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/workspace/library"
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
	return w.DataSources().EmbedIn(s).Readable(), nil
}

// CheckCalledImports keeps a script that comes along with its caller from replacing another of the same name.
// It may replace one that only the imported scripts call, which is its own earlier version.
func (w *Workspace) CheckCalledImports(scripts []library.Imported) error {
	isOther := func(name string) bool {
		return !slices.ContainsFunc(scripts, func(s library.Imported) bool { return s.Name == name })
	}

	for _, s := range scripts {
		stored, notStored := w.Scripts().Get(s.Name)
		if !s.IsUnlisted || notStored != nil || bytes.Equal(stored.JSON(), s.JSON()) {
			continue
		}
		callers, err := w.CallersOf(s.Name)
		if err != nil {
			return err
		}
		if callers == nil || slices.ContainsFunc(callers, isOther) {
			return errcode.InvalidScript.Errorf(`%s is called, and the project has another script named %q; `+
				`give the file a "name" of its own, or import it too to replace that script`, s.Path, s.Name)
		}
	}
	return nil
}
