// Package approvals knows which of a project's commands its user has written or agreed to, and which the window must ask about.
// That is kept in the user's preferences, since whoever can change a project could also approve its commands there.
package approvals

import (
	"slices"

	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/workspace/commands"
)

// Model is the approvals of whichever project is open. It is used on the UI thread.
type Model struct {
	// OnError, if set, reports that the preferences could not be saved.
	OnError func(error)

	documents *documents.Model
	store     *prefs.Store

	project *project.Project
	// approved has fingerprints. Among them is each version that was typed, so that Undo needs no question.
	approved map[string]bool
}

// New returns a model that keeps its approvals in a store.
func New(docs *documents.Model, store *prefs.Store) *Model {
	return &Model{documents: docs, store: store}
}

// current returns the open project's fingerprints. A command of the same text in another project may run another file.
func (m *Model) current() map[string]bool {
	if p := m.documents.Project; p != m.project {
		m.project = p
		m.approved = map[string]bool{}
		for _, fingerprint := range m.store.ApprovedCommands[p.Project.Path()] {
			m.approved[fingerprint] = true
		}
	}
	return m.approved
}

// Unapproved returns those of some commands that need a question, each once.
func (m *Model) Unapproved(all []commands.Command) (unapproved []commands.Command) {
	for _, command := range all {
		isListed := slices.ContainsFunc(unapproved, func(other commands.Command) bool { return other.Fingerprint == command.Fingerprint })
		if !m.current()[command.Fingerprint] && !isListed {
			unapproved = append(unapproved, command)
		}
	}
	return unapproved
}

// Approve takes the user's word for some commands.
func (m *Model) Approve(agreed []commands.Command) {
	for _, command := range agreed {
		m.current()[command.Fingerprint] = true
	}
	m.keep(agreed)
}

// Type makes an edit that the user has typed. A command that was blank or approved is still approved after it.
// Any other is not, or mending one field would approve all the rest unseen.
func (m *Model) Type(edit func()) {
	approved := m.current()
	environment := m.documents.Project.Environment
	before := m.commandsByPlace(environment)
	edit()
	if len(before) == 0 {
		return
	}

	for at, command := range m.commandsByPlace(environment) {
		earlier, existed := before[at]
		if existed && (earlier.IsBlank || approved[earlier.Fingerprint]) {
			approved[command.Fingerprint] = true
		}
	}
}

// Remember keeps the approvals of the commands as they now stand, for the next time that the project is opened.
func (m *Model) Remember() {
	if len(m.current()) == 0 {
		return
	}

	environments := []string{""}
	for _, environment := range m.documents.Project.Environments {
		environments = append(environments, environment.Name)
	}

	var standing []commands.Command
	for _, environment := range environments {
		for _, command := range m.commandsByPlace(environment) {
			if m.approved[command.Fingerprint] {
				standing = append(standing, command)
			}
		}
	}
	m.keep(standing)
}

func (m *Model) keep(approved []commands.Command) {
	var fingerprints []string
	for _, command := range approved {
		fingerprints = append(fingerprints, command.Fingerprint)
	}

	p := m.documents.Project
	if p.IsUntitled() || !m.store.AddApprovedCommands(p.Project.Path(), fingerprints) {
		return
	}
	m.store.Save(func(err error) {
		if err != nil && m.OnError != nil {
			m.OnError(err)
		}
	})
}

// place is where a command stands in the run of one document.
type place struct {
	run  *project.Document
	path string
}

// commandsByPlace searches every document, since an edit of one also changes the commands that its callers reach.
// It does no I/O, so it leaves out the scripts that are files.
func (m *Model) commandsByPlace(environment string) map[place]commands.Command {
	p := m.documents.Project
	finder := commands.Finder{
		Components:  p.Components,
		Dir:         p.Folder(),
		ProjectDirs: []string{p.Folder()},
		Called: func(name, dir string) (*script.Script, string, error) {
			if document := p.Document(name); document != nil {
				return document.Script(), dir, nil
			}
			return nil, "", errcode.ScriptNotFound.Errorf("the project has no script %s", name)
		},
	}
	for _, other := range p.Environments {
		if other.Name == environment {
			finder.Given = other.Variables
		}
	}

	found := map[place]commands.Command{}
	for _, document := range p.Documents {
		finder.Script = document.Script()
		for _, command := range finder.All() {
			found[place{document, command.Path}] = command
		}
	}
	return found
}
