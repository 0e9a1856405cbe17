// Package documents is the model of what is being edited: the open project, its tabs, the current script with its undo
// history, the text of the code view, and autosave.
package documents

import (
	"slices"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// Change says what has changed, so that the window refreshes no more than it must.
type Change int

// The kinds of change.
const (
	// Updated is a change that no check looks at: a position, the saved state, or the list of scripts or tabs.
	Updated Change = iota
	// Edited is an edit of the current script, which the user may still be typing.
	Edited
	// Replaced is an edit that editors cannot know of, such as an undo or a rename. They must be built again.
	Replaced
	// ScriptOpened means that another script is current.
	ScriptOpened
	// ProjectOpened means that another project is open, with its tabs.
	ProjectOpened
	// SettingsChanged is a change of the connections, the environments or the data sources.
	SettingsChanged
)

// Model holds the open project and the scripts that have tabs. It needs SetProject before any other use.
type Model struct {
	OnChange func(Change)

	Project *project.Project
	Current *project.Document

	tabs []*project.Document
}

// SetProject switches to a project, and opens its first script. The caller closes the previous project.
func (m *Model) SetProject(p *project.Project) { m.ReopenProject(p, prefs.Tabs{}) }

// ReopenProject is SetProject with the tabs that the project had, as far as it still has their scripts.
func (m *Model) ReopenProject(p *project.Project, tabs prefs.Tabs) {
	p.OnSettings = func() { m.Notify(SettingsChanged) }
	m.Project = p
	m.tabs = nil
	for _, name := range tabs.Open {
		if document := p.Document(name); document != nil && !slices.Contains(m.tabs, document) {
			m.tabs = append(m.tabs, document)
		}
	}
	if len(m.tabs) == 0 {
		m.tabs = []*project.Document{p.Documents[0]}
	}

	m.Current = m.tabs[max(slices.Index(m.tabs, p.Document(tabs.Current)), 0)]
	m.Notify(ProjectOpened)
}

// Notify reports a change. Call it after changing the Project directly, as a save does.
func (m *Model) Notify(change Change) {
	m.tabs = slices.DeleteFunc(m.tabs, func(tab *project.Document) bool { return !slices.Contains(m.Project.Documents, tab) })
	m.OnChange(change)
}

// Reloaded reports that the project has taken in changes from outside. The current script may have gone with them.
func (m *Model) Reloaded() {
	if !slices.Contains(m.Project.Documents, m.Current) {
		m.Open(m.Project.Documents[0])
	}
	m.Notify(SettingsChanged)
	m.Notify(Replaced)
}

// Script is the current script. It must not be modified: every edit makes a new version.
func (m *Model) Script() *script.Script { return m.Current.Script() }

// Do applies an edit to the current script.
func (m *Model) Do(command edit.Command) {
	if m.Current.Do(command) {
		m.Notify(Edited)
	}
}

// Move gives nodes and notes new positions.
func (m *Model) Move(positions map[string]edit.Position) {
	if m.Current.Do(edit.MoveNodes(positions)) {
		m.Notify(Updated)
	}
}

// Restore puts another version in the current script's place, as one edit.
func (m *Model) Restore(label string, version *script.Script) {
	if m.Current.Do(edit.Replace(label, version)) {
		m.Notify(Replaced)
	}
}

// Rename applies a command that renames a variable or a node, here and in the scripts that call this one.
func (m *Model) Rename(command edit.Command) {
	before := m.Script()
	m.Current.Do(command)
	m.updateCallers(before)
	m.Notify(Replaced)
}

// Undo takes back the last edit.
func (m *Model) Undo() { m.undoOrRedo(m.Current.UndoLabel(), m.Current.Undo) }

// Redo applies the last edit that was undone.
func (m *Model) Redo() { m.undoOrRedo(m.Current.RedoLabel(), m.Current.Redo) }

func (m *Model) undoOrRedo(label string, step func() bool) {
	before := m.Script()
	changed := step()
	if edit.IsRename(label) {
		m.updateCallers(before)
	}
	if changed {
		m.Notify(Replaced)
	}
}

// updateCallers makes the other scripts use the names that the current script has now.
func (m *Model) updateCallers(before *script.Script) {
	for _, caller := range m.Project.Documents {
		if caller != m.Current {
			caller.Do(edit.FollowRenamesInCalled(m.Project.Components, before, m.Script()))
		}
	}
}
