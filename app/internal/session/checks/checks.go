// Package checks is the model of what can be known about the current script without running it: its schemas and problems,
// and previews of its rows.
package checks

import (
	"context"
	"slices"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/lineage"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// serverTimeout is how long an automatic check waits for a database.
const serverTimeout = 5 * time.Second

// Model holds the latest check of the current script.
type Model struct {
	// OnChange reports that a check has ended.
	OnChange func()

	// Design is what the check found. It lags a moment behind the edits.
	Design engine.Design
	// Lineage goes with the Design. It is nil until there is one.
	Lineage *lineage.Graph

	documents *documents.Model
	running   func() bool
	online    bool
	job       background.Job
}

// New returns a model that is offline. running tells whether a run is going on.
func New(docs *documents.Model, running func() bool) *Model {
	return &Model{documents: docs, running: running}
}

// SetOnline says whether checks may look at tables. It stays off until the user does something that needs a connection,
// so that opening a project connects to nothing.
func (m *Model) SetOnline(online bool) { m.online = online }

// Clear forgets the check, when another script is opened.
func (m *Model) Clear() {
	m.Design = engine.Design{}
	m.Lineage = nil
}

// Checked reports whether the current script has been checked since it was opened.
func (m *Model) Checked() bool { return m.Design.Lookup != nil }

// HasColumn reports whether any node gives or takes a column of this name.
func (m *Model) HasColumn(name string) bool {
	for _, node := range m.Design.Nodes {
		if node.Output.Index(name) >= 0 || slices.ContainsFunc(node.Wanted, func(c connectors.Column) bool { return c.Name == name }) {
			return true
		}
	}
	return false
}

// Busy reports whether a check is scheduled or going on.
func (m *Model) Busy() bool { return m.job.Busy() }

// Schedule checks the script once the user has stopped typing.
func (m *Model) Schedule() { m.job.After(documents.TypingDelay, m.Check) }

// Check checks the script now. It asks for no password, and does not wait long for a database.
func (m *Model) Check() { m.check(false, func() {}) }

// Validate goes online, and checks the script against its tables however long that takes. It may ask for a password.
func (m *Model) Validate(done func()) {
	m.online = true
	m.check(true, done)
}

func (m *Model) check(requested bool, done func()) {
	s := m.documents.Script()
	online := m.online && !m.running() // a run holds locks that a check would only wait for

	type findings struct {
		design  engine.Design
		lineage *lineage.Graph
	}
	project.RunEngine(m.documents.Project, &m.job, func(ctx context.Context, e *engine.Engine) (found findings, _ error) {
		if requested || !online {
			found.design = e.Describe(project.AllowPrompt(ctx, requested), s, online)
		} else {
			found.design = describeWithTimeout(ctx, e, s)
		}
		found.lineage = lineage.Build(e.Components, s, found.design, e.Host.DataSource)
		return found, nil
	}, func(found findings, err error) {
		design := found.design
		if err != nil {
			design.Problems = []runreport.Problem{{Message: err.Error()}}
		}

		for i, problem := range design.Problems {
			if errcode.PasswordNeeded.Is(problem.Err) {
				design.Problems[i].Message = "the table was not looked at, because its connection needs a password; " +
					"Validate (F6) asks for it"
			}
		}

		m.Design = design
		m.Lineage = found.lineage
		m.OnChange()
		done()
	})
}

// describeWithTimeout falls back to an offline check if a server is slow, so that editing never waits on it for long.
func describeWithTimeout(ctx context.Context, e *engine.Engine, s *script.Script) engine.Design {
	limited, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()

	design := e.Describe(limited, s, true)
	if limited.Err() == nil {
		return design
	}

	design = e.Describe(ctx, s, false)
	design.Problems = append(design.Problems, runreport.Problem{
		Warning: true, Message: "the tables were not looked at, because a server is slow to answer; Validate (F6) waits for it",
	})
	return design
}

// CountErrors counts the problems that are not warnings.
func CountErrors(problems []runreport.Problem) (count int) {
	for _, problem := range problems {
		if !problem.Warning {
			count++
		}
	}
	return count
}
