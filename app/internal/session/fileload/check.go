package fileload

import (
	"bytes"
	"context"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/session/starters"
	"stevedore/internal/engine"
	"stevedore/internal/engine/survey"
	"stevedore/internal/script"
)

// This file surveys the file, off the UI thread: its first rows alone, and then all of it with the table.

// Stage is how far the survey has got.
type Stage int

// The stages.
const (
	Sampling Stage = iota // the first rows
	Typing                // all rows, for their types
	Counting              // all rows again, for the rejects
	Finished              // perhaps with an error
	Stopped               // by the user
)

// Start reads the file from its first rows.
func (m *Model) Start() {
	m.begin(Sampling)
	s := starters.Chain("First rows", m.plainReader())
	project.RunEngine(m.project, &m.job, func(ctx context.Context, e *engine.Engine) (survey.Report, error) {
		return e.Survey(ctx, s, engine.SurveyOptions{Reader: s.Nodes[0].ID, FirstRowsOnly: true})
	}, func(report survey.Report, err error) {
		m.found = nil // other options may give other columns, to which the edits do not apply
		m.take(report, err)
		m.check()
	})
}

func (m *Model) begin(stage Stage) {
	m.Stage = stage
	m.settled = false
	m.waiting = nil
	m.OnChange()
}

// checkSoon lets the user finish typing first.
func (m *Model) checkSoon() {
	const pause = 300 * time.Millisecond
	if m.Stage == Sampling {
		m.Start()
		return
	}
	m.begin(Typing)
	m.job.After(pause, m.check)
}

// Stop ends the survey where it is.
func (m *Model) Stop() {
	m.job.Cancel()
	m.waiting = nil
	m.Stage = Stopped
	m.OnChange()
}

// Resume surveys the whole file after Stop.
func (m *Model) Resume() { m.check() }

func (m *Model) check() {
	m.Stage = Typing
	m.OnChange()

	s := m.script()
	options := engine.SurveyOptions{Reader: s.Nodes[0].ID}
	if m.checkDestination() == nil {
		options.Target = s.Nodes[1].ID
	}

	mayPrompt, dispatch := m.mayPrompt, background.Dispatch
	project.RunEngineWith(m.project, m.setup(), &m.job, func(ctx context.Context, e *engine.Engine) (survey.Report, error) {
		options.OnProgress = func(report survey.Report) {
			dispatch(func() {
				if ctx.Err() == nil {
					m.advance(s, Counting, report, nil)
				}
			})
		}
		return e.Survey(project.AllowPrompt(ctx, mayPrompt), s, options)
	}, func(report survey.Report, err error) { m.advance(s, Finished, report, err) })
}

func (m *Model) advance(surveyed *script.Script, stage Stage, report survey.Report, err error) {
	m.take(report, err)
	if report.Table != nil {
		m.mayPrompt = false
		m.table = *report.Table
	} else if report.Columns != nil {
		m.table = survey.Table{}
	}

	// What was found can change the script: a table that exists has its own types and key.
	if !bytes.Equal(surveyed.JSON(), m.script().JSON()) {
		m.check()
		return
	}

	m.Stage = stage
	m.settled = true
	m.OnChange()
	m.resumeWaiting()
}

func (m *Model) take(report survey.Report, err error) {
	m.Report = report
	m.Err = err
	if report.Columns != nil {
		m.found = report.Columns
	}
	if report.Sheets != nil {
		m.sheets = report.Sheets
	}
}
