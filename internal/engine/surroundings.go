package engine

import (
	"slices"

	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

// This file is what a built-in component can ask about the run that it is in.

func (n *node) NodePath() string { return n.execution.prefix + n.ID }

func (n *node) Location(connection string) watermark.Location {
	run := n.execution.run
	place := run.engine.Host.Location(connection)
	place.Instance = run.sessions.instanceAt(place.Address)
	return place
}

func (n *node) OverrideURL(connection string) string {
	return n.execution.run.engine.Host.OverrideURL(connection)
}

func (n *node) Redact(text string) string { return n.execution.run.engine.Secrets.Redact(text) }

func (n *node) MarkUnrepeatable() { n.unrepeatable = true }

func (n *node) DataSource(name string) (script.Source, error) {
	sources := n.execution.plan.script.Sources
	if i := slices.IndexFunc(sources, func(s script.Source) bool { return s.Name == name }); i >= 0 {
		return sources[i], sources[i].Check()
	}
	return n.execution.run.engine.Host.DataSource(name)
}
