package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/writelog"
	"stevedore/internal/expr/template"
	"stevedore/internal/incremental/dimensionlog"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/keyset"
)

// nodeWrites describes what a node writes, for the project's writelog, and checks it against what other runs wrote.
type nodeWrites struct {
	node           *node
	settingsDigest string
	created        []watermark.Dataset // the tables that it has created
	noted          []writelog.Write    // by a step that is no components.TableWriter
	keys           *keyset.Log         // of an upsert
	dimensionLoad  *dimensionlog.Load
	sinceRejects   writelog.SinceRejects
	unreadFile     string // of a builtinapi.IncompleteSource, which later stages ask for too
}

// table returns nil unless the node fills one table.
func (w *nodeWrites) table() *components.TableWrite { return lookahead.TableWriteOf(w.node.step) }

func (w *nodeWrites) NoteWrite(table components.TableWrite) {
	w.noted = append(w.noted, w.describeTable(table))
}

func (w *nodeWrites) KeyLog() *keyset.Log {
	if w.keys == nil && w.table() != nil {
		w.keys = w.node.execution.run.recorder.newKeyLog(w.node.tx)
	}
	return w.keys
}

func (w *nodeWrites) NewerRows(newer *keyset.Newer) (complete bool, err error) {
	return w.sinceRejects.AddKeys(newer, w.describeTable(*w.table()).Key)
}

func (w *nodeWrites) DimensionLoads() ([]dimensionlog.Load, error) {
	x, run := w.node.execution, w.node.execution.run
	table := run.pool.LocateWrite(*w.table())
	if run.worker != nil { // it cannot see the loads of the other calls of its batch
		if err := x.claim(fmt.Sprintln("dimension", table.Address, table.Schema, table.Name), "the dimension "+table.Name); err != nil {
			return nil, err
		}
	}
	return writelog.Log{Store: run.project}.DimensionLoads(table, w.node.tx.Writes())
}

func (w *nodeWrites) NoteDimensionLoad(load dimensionlog.Load) { w.dimensionLoad = &load }

var bareVariable = regexp.MustCompile(`\$(\w+)`)

// noteSettings keeps a digest of the node's resolved properties, with the values of the variables in its SQL.
func (w *nodeWrites) noteSettings(settings []byte) {
	n := w.node
	shown := func(name string) (record.Value, error) { return n.execution.scope.Shown(name), nil }
	expanded, _ := template.Expand(bareVariable.ReplaceAllString(string(settings), "$${$1}"), shown)
	w.settingsDigest = watermark.Digest(n.Type, n.info.Redact(string(settings)), expanded)
	if n.Is(components.Source) && !lookahead.HasWatermark(n.step) {
		n.counts.AddInputs(w.settingsDigest)
	}
}

// senders returns the nodes whose rows reach this one, itself first. A reference does not count.
func (w *nodeWrites) senders() []*node {
	nodes := []*node{w.node}
	for i := 0; i < len(nodes); i++ {
		for _, in := range nodes[i].ports.inlets {
			if in.link.CarriesData() && in.link.EndsInDataInlet() && !slices.Contains(nodes, in.sender) {
				nodes = append(nodes, in.sender)
			}
		}
	}
	return nodes
}

// inputs returns digests of all that the node's sources have read.
func (w *nodeWrites) inputs() (digests []string) {
	for _, sender := range w.senders() {
		digests = append(digests, sender.counts.Figures().Inputs...)
	}
	return digests
}

func (w *nodeWrites) describe() writelog.Write {
	if table := w.table(); table != nil {
		return w.describeTable(*table)
	}
	return w.describeAction()
}

func (w *nodeWrites) describeTable(table components.TableWrite) writelog.Write {
	x := w.node.execution
	write := writelog.Write{Target: x.run.pool.LocateWrite(table), Empties: table.Empties && x.replay == nil, Inputs: w.inputs()}
	write.Created = slices.ContainsFunc(w.created, write.Target.Is)
	write.Dimension = w.dimensionLoad
	write.Feeds, write.Refills = x.marks.Feeds(w.node.ID)
	for _, name := range table.Key {
		write.Key = append(write.Key, strings.ToLower(name))
	}
	return write
}

// describeAction is for a node whose tables are not known, such as SQL. It is its own target, and the variables are its input.
func (w *nodeWrites) describeAction() writelog.Write {
	n, x := w.node, w.node.execution
	texts := []string{w.settingsDigest}
	for _, variable := range x.plan.Script.Variables {
		texts = append(texts, x.scope.Shown(variable.Name).Text)
	}

	if x.plan.MayUseDate() {
		texts = append(texts, x.scope.Shown("today").Text)
	}

	scriptName, environment := x.run.project.Identity()
	target := watermark.Dataset{Schema: environment, Name: scriptName + "/" + n.ref.Path()}
	for _, property := range n.Spec.Properties {
		if !property.IsDataConnection() {
			continue
		}
		if connection, err := resolve.Text(n.Properties[property.Name], x.scope.Lookup); connection != "" && err == nil {
			target.Address += x.run.pool.Location(connection).Address
		}
	}

	return writelog.Write{Target: target, Inputs: []string{watermark.Digest(texts...)}}
}

// records returns what the project should keep of the node's writes.
func (w *nodeWrites) records() (records []runrecord.Write) {
	n := w.node
	writes := w.noted
	mayHaveWritten := n.participant.UsedSession || n.participant.CommitsItself
	if writes == nil && mayHaveWritten && !n.state.locksWork {
		writes = []writelog.Write{w.describe()}
	}

	for _, write := range writes {
		stored := write.Record(n.stageKey())
		stored.AsOf = w.sinceRejects.AsOf
		if w.keys != nil {
			stored.Keys = w.keys.Chunks
		}
		records = append(records, stored)
	}

	return records
}

// checkHeldRows stops a load that would overwrite what another run has read from the same input since its own rows were read.
func (w *nodeWrites) checkHeldRows() error {
	n, table := w.node, w.table()
	overwrites := table != nil && (table.Empties || table.Key != nil)
	if !overwrites || n.info.Replaying() {
		return nil
	}

	var readAfter []int64
	for _, sender := range w.senders() {
		if earlier := sender.stageRun; earlier != n.stageRun && earlier != nil && earlier.lastWrite != nil {
			readAfter = append(readAfter, *earlier.lastWrite)
		}
	}

	if readAfter == nil {
		return nil
	}

	run := n.execution.run
	log := writelog.Log{Store: run.journal, RunID: run.options.ID}
	return log.CheckHeldRows(w.describeTable(*table), table.Table, slices.Min(readAfter))
}

// checkReplay finds what has been written to a replay's table since its rejects failed.
func (w *nodeWrites) checkReplay() (err error) {
	run := w.node.execution.run
	replay, table := run.options.Replay, w.table()
	if replay == nil || table == nil {
		return nil
	}
	log := writelog.Log{Store: run.project, RunID: run.options.ID}
	rejects := writelog.Rejects{Run: replay.Run, StageKey: w.node.committedStageKey(), UnrecordedRun: replay.Since}
	w.sinceRejects, err = log.CheckReplay(rejects, run.pool.LocateWrite(*table), *table)
	return err
}
