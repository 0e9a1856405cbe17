package documents

import (
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/prefs"
)

// autosaveDelay is the most work that a crash can lose.
const autosaveDelay = time.Second

// Autosave keeps a draft of the unsaved work outside the project, for recovery after a crash.
type Autosave struct {
	// OnError reports the first of a series of failures.
	OnError func(error)

	documents *Model
	prefs     *prefs.Store
	timer     background.Job
	failing   bool
}

// NewAutosave returns the autosave of whichever project is open.
func NewAutosave(documents *Model, store *prefs.Store) *Autosave {
	return &Autosave{documents: documents, prefs: store}
}

// Schedule writes the draft soon. A later call does not put that off, or steady typing would never be saved.
func (a *Autosave) Schedule() {
	if !a.timer.Busy() {
		a.timer.After(autosaveDelay, func() { a.Write(func() {}) })
	}
}

// Write writes the draft now, or removes it if nothing is unsaved. It calls done only if that worked.
func (a *Autosave) Write(done func()) {
	written := func(err error) {
		if err != nil && !a.failing {
			a.OnError(err)
		}
		a.failing = err != nil
		if err == nil {
			done()
		}
	}

	if p := a.documents.Project; p.Unsaved() {
		a.prefs.SaveDraft(p.Draft(), written)
	} else {
		a.prefs.RemoveOwnDraft(written)
	}
}

// Stop removes the draft, at the end of a session in which nothing is left to recover.
func (a *Autosave) Stop() {
	a.timer.Cancel()
	a.prefs.RemoveOwnDraft(func(error) {})
}
