package designer

import (
	"slices"

	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/frame"
	"stevedore/canvas"
)

// tab is an open script, and how it was left.
type tab struct {
	document  *project.Document
	viewpoint canvas.Viewpoint
	selection canvas.Selection
}

func (d *designer) tabOf(document *project.Document) int {
	return slices.IndexFunc(d.tabs, func(t tab) bool { return t.document == document })
}

func (d *designer) turnTo(document *project.Document) { d.settle(func() { d.openDocument(document) }) }

func (d *designer) turnTab(by int) {
	d.turnTo(d.tabs[(d.tabOf(d.document)+by+len(d.tabs))%len(d.tabs)].document)
}

// closeTab loses nothing: the script stays in the project, with its edits and their history.
func (d *designer) closeTab(document *project.Document) {
	d.settle(func() {
		if document == d.document {
			next := d.tabOf(document) + 1
			if next == len(d.tabs) {
				next -= 2
			}
			d.openDocument(d.tabs[next].document)
		}
		d.tabs = slices.DeleteFunc(d.tabs, func(t tab) bool { return t.document == document && document != d.document })
		d.showTabs()
	})
}

// showTabs also drops those whose script has left the project.
func (d *designer) showTabs() {
	d.tabs = slices.DeleteFunc(d.tabs, func(t tab) bool { return !slices.Contains(d.project.Documents, t.document) })
	entries := make([]frame.Entry, len(d.tabs))
	for i, t := range d.tabs {
		entries[i] = d.entryOf(t.document)
	}
	d.tabStrip.Set(entries)
}

func (d *designer) entryOf(document *project.Document) frame.Entry {
	entry := frame.Entry{Name: document.Name(), Current: document == d.document}
	if document.Dirty() {
		entry.Note = "edited"
	}
	return entry
}
