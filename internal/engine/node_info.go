package engine

import (
	"cmp"
	"log/slog"

	"stevedore/connectors"
	"stevedore/internal/script"
)

// nodeInfo tells a step what kind of run it is in, and takes what the step has to say.
type nodeInfo struct {
	node  *node
	notes map[string]string // by property
}

func (i *nodeInfo) run() *runContext { return i.node.execution.run }

func (i *nodeInfo) Designing() bool  { return i.run().mode.sampling }
func (i *nodeInfo) Offline() bool    { return i.run().mode.offline }
func (i *nodeInfo) Rehearsing() bool { return i.run().mode.rehearsing }
func (i *nodeInfo) Replaying() bool  { return i.node.execution.replay != nil }
func (i *nodeInfo) NodePath() string { return i.node.ref.Path() }

func (i *nodeInfo) Unchecked(what string)       { i.run().rehearsal.Unchecked(i.NodePath() + ": " + what) }
func (i *nodeInfo) MayDefine(table string) bool { return i.run().rehearsal.MayDefine(table) }

func (i *nodeInfo) WouldSend(statement string) { i.run().rehearsal.WouldSend(statement) }

func (i *nodeInfo) SkippedSQL(statement string, dialect connectors.Dialect) {
	i.run().rehearsal.SkippedSQL(statement, dialect)
}

func (i *nodeInfo) Log(level slog.Level, text string) { i.node.log(level, text) }
func (i *nodeInfo) Note(property, text string)        { i.notes[property] = text }
func (i *nodeInfo) Progress(done, total int64)        { i.node.counts.SetProgress(done, total) }
func (i *nodeInfo) Redact(text string) string         { return i.run().engine.Secrets.Redact(text) }
func (i *nodeInfo) AddSecret(text string)             { i.run().engine.Secrets.Add(text) }

func (i *nodeInfo) LogAndReport(level slog.Level, text string) {
	i.Log(level, text)
	i.node.counts.AddRemark(i.Redact(text))
}

func (i *nodeInfo) Memory() (budget int, spill bool) {
	settings := i.node.execution.plan.Script
	massData := i.node.MassData
	if massData == "" || massData == script.MassDataScript {
		massData = settings.MassData
	}

	holders := 0
	for _, other := range i.node.Stage.Nodes {
		if other.Spec != nil && other.Spec.HoldsRows {
			holders++
		}
	}

	// The garbage collector lets the heap reach twice the live data, and queues and drivers need room too.
	const liveShare = 3
	total := cmp.Or(settings.MemoryMB, script.DefaultMemoryMB) << 20
	share := total / liveShare / max(1, holders)
	return cmp.Or(i.run().engine.MemoryBytes, share), massData != script.MassDataOff
}
