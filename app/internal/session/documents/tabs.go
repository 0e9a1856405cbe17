package documents

import (
	"slices"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
)

// Tabs are the scripts that are open, in the order in which they were opened.
func (m *Model) Tabs() []*project.Document { return m.tabs }

// Open makes a script current, and gives it a tab if it has none.
func (m *Model) Open(document *project.Document) {
	if !slices.Contains(m.tabs, document) {
		m.tabs = append(m.tabs, document)
	}
	m.Current = document
	m.Notify(ScriptOpened)
}

// TabAt returns the tab at an offset from the current one, wrapping around at the ends.
func (m *Model) TabAt(offset int) *project.Document {
	index := slices.Index(m.tabs, m.Current) + offset
	return m.tabs[(index+len(m.tabs))%len(m.tabs)]
}

// TabAfterClosing returns the tab to open before the current one is closed. There must be two or more.
func (m *Model) TabAfterClosing() *project.Document {
	if m.Current == m.tabs[len(m.tabs)-1] {
		return m.TabAt(-1)
	}
	return m.TabAt(1)
}

// CloseTab closes a tab, unless it is the current one. The script stays in the project, with its edits and their history.
func (m *Model) CloseTab(document *project.Document) {
	if document != m.Current {
		m.tabs = slices.DeleteFunc(m.tabs, func(tab *project.Document) bool { return tab == document })
	}
	m.Notify(Updated)
}

// CloseOtherTabs leaves only the current tab.
func (m *Model) CloseOtherTabs() {
	m.tabs = []*project.Document{m.Current}
	m.Notify(Updated)
}

// TabNames are the tabs as ReopenProject takes them.
func (m *Model) TabNames() prefs.Tabs {
	tabs := prefs.Tabs{Current: m.Current.Name()}
	for _, tab := range m.tabs {
		tabs.Open = append(tabs.Open, tab.Name())
	}
	return tabs
}
