package prefs

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"stevedore/internal/script"
	"stevedore/projectstore"
)

// Draft is the work that a window had not saved. It is kept apart from the project,
// so that a scheduled run never picks up a half-made edit.
type Draft struct {
	Project string           `json:"project"` // its file, or empty if it was untitled
	Scripts []*script.Script `json:"scripts"`
	// Only an untitled project has these unsaved.
	Connections  []projectstore.Connection  `json:"connections,omitempty"`
	Environments []projectstore.Environment `json:"environments,omitempty"`
	Sources      []script.Source            `json:"sources,omitempty"`

	Written time.Time `json:"written"`
	Process int       `json:"process"`

	path string
}

func draftsIn(dir string) string { return filepath.Join(dir, "drafts") }

func newDraftPath(dir string) string { return filepath.Join(draftsIn(dir), rand.Text()+".json") }

// SaveDraft replaces this window's draft. Secrets that were typed into a script are left out.
func (store *Store) SaveDraft(draft Draft, done func(error)) {
	store.write(func() error {
		masked := make([]*script.Script, len(draft.Scripts))
		for i, s := range draft.Scripts {
			masked[i] = s.Masked()
		}

		draft.Scripts = masked
		draft.Written = time.Now()
		draft.Process = os.Getpid()
		var data strings.Builder
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false) // or a > in SQL would come back as \u003e
		if err := encoder.Encode(draft); err != nil {
			return err
		}

		return writePrivately(store.draftPath, []byte(data.String()))
	}, done)
}

// RemoveOwnDraft removes this window's draft.
func (store *Store) RemoveOwnDraft(done func(error)) {
	store.RemoveDraft(Draft{path: store.draftPath}, done)
}

// RemoveDraft removes a draft that was found.
func (store *Store) RemoveDraft(draft Draft, done func(error)) {
	store.write(func() error {
		if err := os.Remove(draft.path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}, done)
}

// FindDraft looks for the newest draft that an ended window left of a project, or of any project if the path is empty.
// It calls found only if there is one.
func (store *Store) FindDraft(project string, found func(Draft)) {
	var newest Draft
	store.write(func() error {
		entries, err := os.ReadDir(draftsIn(store.dir))
		for _, entry := range entries {
			draft, readable := readDraft(filepath.Join(draftsIn(store.dir), entry.Name()))
			wanted := readable && draft.path != store.draftPath && (project == "" || draft.Project == project)
			if wanted && draft.Written.After(newest.Written) && !isAnotherWindow(draft.Process) {
				newest = draft
			}
		}
		return err
	}, func(error) {
		if newest.path != "" {
			found(newest)
		}
	})
}

func readDraft(path string) (draft Draft, readable bool) {
	data, err := os.ReadFile(path)
	draft.path = path
	if err != nil || filepath.Ext(path) != ".json" {
		return draft, false
	}
	err = json.Unmarshal(data, &draft)
	return draft, err == nil
}

// isAnotherWindow is false for our own process id, which a container gives out again after a crash.
func isAnotherWindow(id int) bool {
	process, err := os.FindProcess(id)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	err = process.Signal(syscall.Signal(0))
	return id != os.Getpid() && !errors.Is(err, os.ErrProcessDone) && !errors.Is(err, fs.ErrPermission)
}
