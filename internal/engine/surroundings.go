package engine

import (
	"slices"

	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

// This file is what a built-in component can ask about the run that it is in.

func (n *node) Place() string { return n.execution.prefix + n.ID }

func (n *node) Whereabouts(connection string) watermark.Place {
	run := n.execution.run
	place := run.engine.Host.Whereabouts(connection)
	place.Instance = run.sessions.instanceAt(place.Address)
	return place
}

func (n *node) Diversion(connection string) string {
	return n.execution.run.engine.Host.Diversion(connection)
}

func (n *node) Redact(text string) string { return n.execution.run.engine.Secrets.Redact(text) }

func (n *node) Unrepeatable() { n.unrepeatable = true }

func (n *node) DataSource(name string) (script.Source, error) {
	sources := n.execution.plan.script.Sources
	if i := slices.IndexFunc(sources, func(s script.Source) bool { return s.Name == name }); i >= 0 {
		return sources[i], sources[i].Check()
	}
	return n.execution.run.engine.Host.DataSource(name)
}
