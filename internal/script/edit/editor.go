// Package edit changes a script through commands that can be undone. It has no user interface.
package edit

import (
	"reflect"
	"slices"
	"time"

	"stevedore/internal/script"
)

const (
	historyLimit = 500
	// typingPause ends a run of keystrokes that is undone as one step.
	typingPause = 2 * time.Second
)

// Editor holds a script and its history. Every edit makes a new version and leaves the
// old ones alone, so a version can be read on another goroutine while editing goes on.
type Editor struct {
	current, saved *script.Script
	undo, redo     []step
	dirty          bool

	typingIn string
	typedAt  time.Time
	now      func() time.Time
}

// step is a version to go to, and the name of the command that lies between.
type step struct {
	label   string
	version *script.Script
}

// Open starts to edit a script that is saved as it stands.
func Open(s *script.Script) *Editor {
	version := normalize(s.Clone())
	return &Editor{current: version, saved: version, now: time.Now}
}

// Script is the current version, which must not be changed.
func (e *Editor) Script() *script.Script { return e.current }

// Do applies a command, and reports whether it changed anything.
func (e *Editor) Do(c Command) bool {
	next := Applied(c, e.current)
	if reflect.DeepEqual(next, e.current) {
		return false
	}

	stillTyping := c.field != "" && c.field == e.typingIn && e.now().Sub(e.typedAt) < typingPause
	if !stillTyping {
		e.undo = append(e.undo, step{c.label, e.current})
		e.undo = slices.Delete(e.undo, 0, max(len(e.undo)-historyLimit, 0))
	}

	e.redo = nil
	e.moveTo(next)
	e.typingIn = c.field
	e.typedAt = e.now()
	return true
}

func (e *Editor) moveTo(version *script.Script) {
	e.current = version
	e.typingIn = ""
	e.dirty = !reflect.DeepEqual(e.current, e.saved)
}

// Undo takes back the last command, and reports whether there was one.
func (e *Editor) Undo() bool { return e.undoOrRedo(&e.undo, &e.redo) }

// Redo applies the last undone command again, and reports whether there was one.
func (e *Editor) Redo() bool { return e.undoOrRedo(&e.redo, &e.undo) }

func (e *Editor) undoOrRedo(from, back *[]step) bool {
	if len(*from) == 0 {
		return false
	}
	last := (*from)[len(*from)-1]
	*from = (*from)[:len(*from)-1]
	*back = append(*back, step{last.label, e.current})
	e.moveTo(last.version)
	return true
}

// UndoLabel names what Undo would take back. It is empty if there is nothing.
func (e *Editor) UndoLabel() string { return lastLabel(e.undo) }

// RedoLabel names what Redo would apply. It is empty if there is nothing.
func (e *Editor) RedoLabel() string { return lastLabel(e.redo) }

func lastLabel(steps []step) string {
	if len(steps) == 0 {
		return ""
	}
	return steps[len(steps)-1].label
}

// Dirty reports whether the current version differs from the saved one.
func (e *Editor) Dirty() bool { return e.dirty }

// Saved is the version that was saved, or nil.
func (e *Editor) Saved() *script.Script { return e.saved }

// MarkSaved records which version was saved. Saving takes time, so it may no longer be the current one.
// Nil says that none is.
func (e *Editor) MarkSaved(version *script.Script) {
	e.saved = version
	e.moveTo(e.current)
}

// Rename gives every version another name.
func (e *Editor) Rename(name string) {
	e.Rewrite(Command{apply: func(s *script.Script) { s.Name = name }})
}

// Rewrite applies a command to every version, so that Undo never brings back a name that the project has given up.
func (e *Editor) Rewrite(c Command) {
	renamed := func(version *script.Script) *script.Script {
		if version == nil {
			return nil
		}
		return Applied(c, version)
	}
	e.current = renamed(e.current)
	e.saved = renamed(e.saved)
	for _, steps := range [][]step{e.undo, e.redo} {
		for i := range steps {
			steps[i].version = renamed(steps[i].version)
		}
	}
}

// normalize makes empty collections nil, so that versions that are saved alike also compare equal.
func normalize(s *script.Script) *script.Script {
	s.Nodes = listOrNil(s.Nodes)
	s.Links = listOrNil(s.Links)
	s.Variables = listOrNil(s.Variables)
	s.Layout = mapOrNil(s.Layout)
	s.Notes = listOrNil(s.Notes)
	s.Sources = listOrNil(s.Sources)
	for i := range s.Nodes {
		node := &s.Nodes[i]
		node.Properties = mapOrNil(node.Properties)
		node.Assign = mapOrNil(node.Assign)
		node.SQLFiles = mapOrNil(node.SQLFiles)
	}
	return s
}

func listOrNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

func mapOrNil[T any](m map[string]T) map[string]T {
	if len(m) == 0 {
		return nil
	}
	return m
}
