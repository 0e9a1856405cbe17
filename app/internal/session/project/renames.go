package project

import (
	"errors"
	"maps"
	"slices"

	"stevedore/components"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/loadstate"
	"stevedore/internal/workspace/scheduler"
)

func (p *Project) renameInOpen(rename edit.Command) {
	for _, d := range p.Documents {
		d.Rewrite(rename)
	}
}

// RenameConnection has every script, environment, data source, schedule and watermark use a connection's new name, and drops the old one.
// The connection must have been saved under the new name.
func (p *Project) RenameConnection(from, to string, done func(error)) {
	rename := edit.RenameReferences(p.Components, components.Connection, from, to)
	settings := p.Settings
	p.renameInOpen(rename)
	p.ChangeSettings(func(w *workspace.Workspace) error {
		err := errors.Join(w.EditSaved(rename), loadstate.Of(w).RenameConnection(from, to), w.Connections().RenameTunnel(from, to))
		err = errors.Join(err, scheduler.Of(w).FollowRename(definition.Key{Kind: definition.Connection, Name: from}, to))
		for _, e := range settings.Environments {
			swaps := map[string]string{}
			for name, other := range e.Connections {
				swaps[replaced(name, from, to)] = replaced(other, from, to)
			}
			e.Connections = swaps
			err = errors.Join(err, w.Project.Environments.Save(e))
		}

		if err != nil {
			return err
		}

		return w.Connections().Delete(from)
	}, done)
}

func replaced(name, from, to string) string {
	if name == from {
		return to
	}
	return name
}

// CopyVariableValues gives a renamed variable the values that the environments give its old name.
// Those stay too, because other scripts and saved revisions may still use that name.
func (p *Project) CopyVariableValues(from, to string, done func(error)) {
	environments := slices.Clone(p.Environments)
	p.ChangeSettings(func(w *workspace.Workspace) (err error) {
		for _, e := range environments {
			_, taken := e.Variables[to]
			if value, given := e.Variables[from]; given && !taken {
				e.Variables = maps.Clone(e.Variables)
				e.Variables[to] = value
				err = errors.Join(err, w.Project.Environments.Save(e))
			}
		}
		return err
	}, done)
}
