// Package prefs is what the window keeps between sessions, outside any project: the user's preferences,
// and a draft of the unsaved work for after a crash.
package prefs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"stevedore/app/internal/background"
	"stevedore/internal/base/atomicfile"
)

// Theme is a choice of colours.
type Theme string

// The themes.
const (
	System Theme = ""
	Light  Theme = "light"
	Dark   Theme = "dark"
)

// Layout is the size of the window and of its panels. A zero stands for the usual size.
type Layout struct {
	Width     float32 `json:"width"`
	Height    float32 `json:"height"`
	Sidebar   float32 `json:"sidebar"`
	Inspector float32 `json:"inspector"`
	Panels    float32 `json:"panels"`
	Scripts   float32 `json:"scripts"` // the list of them, in the sidebar

	SidebarHidden   bool `json:"sidebar_hidden,omitempty"`
	InspectorHidden bool `json:"inspector_hidden,omitempty"`
	PanelsHidden    bool `json:"panels_hidden,omitempty"`
}

// Tabs are the scripts that were open in a project, by name.
type Tabs struct {
	Open    []string `json:"open"`
	Current string   `json:"current"`
}

// Preferences belong to the user rather than to a project.
type Preferences struct {
	Theme  Theme           `json:"theme,omitempty"`
	Layout Layout          `json:"layout"`
	Recent []string        `json:"recent,omitempty"` // project files, newest first
	Tabs   map[string]Tabs `json:"tabs,omitempty"`   // of the recent projects
	// ApprovedCommands are the fingerprints of the commands that may run with no question, by project file, oldest first.
	ApprovedCommands map[string][]string `json:"approved_commands,omitempty"`
}

// Store holds the preferences and the drafts. It is used on the UI thread, and writes off it. The zero Store keeps nothing.
type Store struct {
	Preferences
	dir, draftPath string
	writes         background.Queue
}

const preferencesFile, maxRecent = "designer.json", 6

// Open reads the preferences in a folder.
func Open(dir string) *Store {
	store := &Store{dir: dir, draftPath: newDraftPath(dir)}
	data, err := os.ReadFile(filepath.Join(dir, preferencesFile))
	if err == nil && json.Unmarshal(data, &store.Preferences) != nil {
		store.Preferences = Preferences{} // a damaged file must not keep the window from opening
	}
	return store
}

// AddRecent puts a project first among the recent ones.
func (store *Store) AddRecent(path string) {
	store.RemoveRecent(path)
	store.Recent = slices.Insert(store.Recent[:min(len(store.Recent), maxRecent-1)], 0, path)
}

// SetTabs notes a recent project's tabs, and reports whether they have changed.
func (store *Store) SetTabs(path string, tabs Tabs) bool {
	if before := store.Tabs[path]; before.Current == tabs.Current && slices.Equal(before.Open, tabs.Open) {
		return false
	}

	kept := map[string]Tabs{path: tabs}
	for _, other := range store.Recent {
		if known, found := store.Tabs[other]; found && other != path {
			kept[other] = known
		}
	}
	store.Tabs = kept
	return true
}

// AddApprovedCommands adds to a project's, and reports whether any was new. Past a limit, the oldest are forgotten.
func (store *Store) AddApprovedCommands(path string, fingerprints []string) bool {
	const limit = 1000
	all := store.ApprovedCommands[path]
	for _, fingerprint := range fingerprints {
		if !slices.Contains(all, fingerprint) {
			all = append(all, fingerprint)
		}
	}
	if len(all) == len(store.ApprovedCommands[path]) {
		return false
	}

	if store.ApprovedCommands == nil {
		store.ApprovedCommands = map[string][]string{}
	}
	store.ApprovedCommands[path] = all[max(0, len(all)-limit):]
	return true
}

// RemoveRecent takes a project off the recent ones.
func (store *Store) RemoveRecent(path string) {
	store.Recent = slices.DeleteFunc(slices.Clone(store.Recent), func(other string) bool { return other == path })
}

// Save writes the preferences, after every earlier write.
func (store *Store) Save(done func(error)) {
	data, err := json.MarshalIndent(store.Preferences, "", "  ")
	store.write(func() error {
		if err != nil {
			return err
		}
		return writePrivately(filepath.Join(store.dir, preferencesFile), data)
	}, done)
}

func (store *Store) write(work func() error, done func(error)) {
	if store.dir == "" {
		done(nil)
		return
	}
	store.writes.Add(work, done)
}

func writePrivately(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, data)
}
