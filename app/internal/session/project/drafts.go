package project

import (
	"errors"

	"stevedore/app/internal/session/prefs"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace"
)

// Draft is all that closing the project would lose.
func (p *Project) Draft() prefs.Draft {
	var draft prefs.Draft
	for _, d := range p.Documents {
		if d.Dirty() {
			draft.Scripts = append(draft.Scripts, d.Script())
		}
	}

	if !p.IsUntitled() {
		draft.Project = p.Project.Path()
		return draft
	}

	for _, c := range p.Settings.Connections {
		draft.Connections = append(draft.Connections, c.Connection)
	}

	draft.Environments = p.Environments
	draft.Sources = p.Sources
	return draft
}

// Recover takes in a draft. Its scripts become edits that are not saved, and that can be undone.
func (p *Project) Recover(draft prefs.Draft, done func(error)) {
	p.ChangeSettings(func(w *workspace.Workspace) (err error) {
		for _, c := range draft.Connections {
			err = errors.Join(err, w.Project.Connections.Save(c))
		}
		for _, e := range draft.Environments {
			err = errors.Join(err, w.Project.Environments.Save(e))
		}
		for _, source := range draft.Sources {
			err = errors.Join(err, w.DataSources().Save(source))
		}
		return err
	}, func(err error) {
		if len(draft.Scripts) > 0 {
			p.RemoveBlank()
		}
		for _, s := range draft.Scripts {
			if d := p.Document(s.Name); d != nil {
				d.Do(edit.Replace("recovery", s))
			} else {
				p.Add(s)
			}
		}
		done(err)
	})
}
