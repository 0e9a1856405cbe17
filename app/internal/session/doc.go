// Package session is the layer that holds the window's state. Nothing in it imports Fyne, so its tests need no window.
//
// A model is used on the UI thread only. It does slow work through package background, and reports each change through
// its OnChange, which package designer sets.
//
//   - project: the open file, with its unsaved edits
//   - documents: the open tabs, edits and undo, the code view's text, and autosave
//   - checks: the latest check of the script, and previews
//   - runs: starting runs, the active and the shown run, and open tasks
//   - liverun: one run in progress, with its breakpoints
//   - rejects: browsing and correcting a run's error data
//   - prefs: preferences and recovery drafts, which are kept outside any project
//   - starters: ready-made scripts
package session
