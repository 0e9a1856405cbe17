// Package fileload is the state of Load a file: the user's choices, and what a load with them would come to.
package fileload

import (
	"maps"
	"path/filepath"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/session/starters"
	"stevedore/internal/engine/survey"
	"stevedore/internal/formats/profile"
)

// Model is one file on its way to one table. It is used on the UI thread only.
type Model struct {
	// OnChange reports any change of what follows.
	OnChange func()

	// Report is the latest survey. After a change, it stands until the next one has rows to show.
	Report survey.Report
	// Err is why the file cannot be read with these choices.
	Err   error
	Stage Stage

	project *project.Project
	path    string
	options map[string]string // of Read file, as a user would type them
	edits   map[string]edit   // by a column's original name
	to      starters.Destination

	// These outlast a survey that fails, so that the choice which made it fail can be taken back.
	found  []profile.FoundColumn
	table  survey.Table
	sheets []string

	job       background.Job
	mayPrompt bool         // the user has just chosen the connection, and so may be asked once for its password
	settled   bool         // the report has the types that a run would give
	waiting   *pendingLoad // a press of Load that came before that
}

// New returns a model that has yet to Start. The table is named after the file, in the project's first database.
func New(p *project.Project, path string) *Model {
	m := &Model{OnChange: func() {}, project: p, path: path, options: map[string]string{}, edits: map[string]edit{}}
	m.to.Name = starters.TableName(path)
	m.to.KeepGoing = true
	if databases := p.Databases(); len(databases) > 0 {
		m.to.Connection = databases[0].Name
	}
	return m
}

// FileName is the file's name without its folder.
func (m *Model) FileName() string { return filepath.Base(m.path) }

// Sheets are those of a workbook, once any has been read.
func (m *Model) Sheets() []string { return m.sheets }

// Table is what is known of the table that the rows go to.
func (m *Model) Table() survey.Table { return m.table }

// Option returns what the user has set one of Read file's properties to. It is empty if that is left to be found.
func (m *Model) Option(property string) string { return m.options[property] }

// SetOptions sets properties of Read file, and reads the file anew. An empty value leaves a property to be found.
func (m *Model) SetOptions(properties map[string]string) {
	maps.Copy(m.options, properties)
	maps.DeleteFunc(m.options, func(_, value string) bool { return value == "" })
	m.Start()
}

// Destination is where the rows go. An empty connection stands for the database beside the file.
func (m *Model) Destination() starters.Destination { return m.to }

// ChangeDestination changes where the rows go, or how.
func (m *Model) ChangeDestination(change func(*starters.Destination)) {
	before := m.to.Connection
	change(&m.to)
	m.mayPrompt = m.mayPrompt || m.to.Connection != before
	m.checkSoon()
}

// Close stops any reading.
func (m *Model) Close() { m.job.Cancel() }
