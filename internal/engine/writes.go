package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/script/template"
	"stevedore/internal/spill/keyset"
)

// The project records what each stage wrote. That keeps a replay or a resumed run from undoing or repeating a later run's work.

// write is such a record.
type write struct {
	Target  watermark.End `json:"target"`
	Empties bool          `json:"empties,omitempty"`
	Key     []string      `json:"key,omitempty"` // in lower case
	// Inputs stand for where the rows came from: the settings of each source, and the names and contents of its files.
	Inputs []string `json:"inputs,omitempty"`
	// Feeds stand for the sources that have a watermark. Refills are those of them that went back to rows which they had sent before.
	Feeds   []string `json:"feeds,omitempty"`
	Refills []string `json:"refills,omitempty"`
	Created bool     `json:"created,omitempty"`

	runrecord.Write `json:"-"`
}

// tableWrite returns nil unless the node fills one table.
func (n *node) tableWrite() *components.TableWrite {
	if writer, ok := n.step.(components.TableWriter); ok {
		return new(writer.TableWrite())
	}
	return nil
}

func (n *node) describeWrite(table components.TableWrite) write {
	w := write{Target: n.writeEnd(table), Empties: table.Empties && !n.Replaying(), Inputs: n.inputs()}
	w.Created = slices.ContainsFunc(n.created, w.Target.Is)
	for _, r := range n.execution.readings {
		for _, s := range r.Sinks {
			if !slices.Contains(s.Nodes, n.ID) {
				continue
			}
			feed := watermark.Digest(s.Feed.Source.Name, s.Feed.Selection, fmt.Sprint(s.Feed.Equalities, s.Feed.Filters))
			w.Feeds = append(w.Feeds, feed)
			if s.Base == 0 || r.Cursors[s.Cursor].Mark.IsReset() {
				w.Refills = append(w.Refills, feed)
			}
		}
	}
	for _, name := range table.Key {
		w.Key = append(w.Key, strings.ToLower(name))
	}
	return w
}

// ownWrite describes what the node writes. SQL, whose tables are not known, is its own target, and its variables are its input.
func (n *node) ownWrite() write {
	if table := n.tableWrite(); table != nil {
		return n.describeWrite(*table)
	}
	x := n.execution
	name, environment := x.run.options.History.Identity()
	texts := []string{n.settings}
	for _, variable := range x.plan.script.Variables {
		texts = append(texts, x.scope.shown(variable.Name).Text)
	}
	if x.plan.usesToday() {
		texts = append(texts, x.scope.shown("today").Text)
	}
	end := watermark.End{Schema: environment, Name: name + "/" + n.NodePath()}
	for _, property := range n.spec.Properties {
		if connection, err := (Design{Lookup: x.scope.lookup}).Resolve(n.Properties[property.Name]); property.Kind == components.Connection && connection != "" && err == nil {
			end.Address += n.Location(connection).Address
		}
	}
	return write{Target: end, Inputs: []string{watermark.Digest(texts...)}}
}

// noteSettings keeps a digest of the node's resolved properties, with the values of the variables in its SQL.
func (n *node) noteSettings(settings []byte) {
	run := n.execution.run
	if !run.journaling() {
		return
	}
	expanded, _ := template.Expand(bareVariable.ReplaceAllString(string(settings), "$${$1}"), func(name string) (record.Value, error) {
		return n.execution.scope.shown(name), nil
	})
	n.settings = watermark.Digest(n.Type, run.engine.Secrets.Redact(string(settings)), expanded)
	if incremental, ok := n.step.(builtinapi.Incremental); n.has(components.Source) && (!ok || !incremental.HasWatermark()) {
		run.locked(func() { n.tally.inputs = []string{n.settings} })
	}
}

var bareVariable = regexp.MustCompile(`\$(\w+)`)

func (n *node) noteInputFile(file components.InputFile) {
	if run := n.execution.run; run.journaling() && n.has(components.Source) {
		run.locked(func() {
			n.tally.inputs = append(n.tally.inputs, watermark.Digest(n.absolute(file.Name)), watermark.Digest(file.SHA256))
		})
	}
}

// senders returns the nodes whose rows reach this one, itself first. A reference does not count.
func (n *node) senders() []*node {
	nodes := []*node{n}
	for i := 0; i < len(nodes); i++ {
		for _, in := range nodes[i].inlets {
			if in.edge.carriesData() && in.edge.toPort == script.In && !slices.Contains(nodes, in.sender) {
				nodes = append(nodes, in.sender)
			}
		}
	}
	return nodes
}

func (n *node) inputs() (inputs []string) {
	for _, sender := range n.senders() {
		inputs = append(inputs, sender.figures().inputs...)
	}
	return inputs
}

func (n *node) NoteWrite(table components.TableWrite) {
	n.noted = append(n.noted, n.describeWrite(table))
}

func (n *node) KeyLog() *keyset.Log {
	if n.keys == nil && n.execution.run.journaling() && n.tableWrite() != nil {
		n.keys = &keyset.Log{}
		n.tx.onEnd(n.keys.Close)
	}
	return n.keys
}

// writes returns the records of what the stage's nodes write, or of those among them that commit by themselves.
func (s *stage) writes(selfCommitting bool) (records []runrecord.Write) {
	for _, n := range s.nodes {
		if !s.execution.run.journaling() || !n.writes() || n.commitsItself() != selfCommitting {
			continue
		}
		writes := n.noted
		if writes == nil && !n.hasClaim && (n.usedSession || selfCommitting) {
			writes = []write{n.ownWrite()}
		}
		for _, w := range writes {
			record := runrecord.Write{Stage: s.key, Target: watermark.TargetKey(w.Target.Name), AsOf: n.asOf}
			record.Document, _ = json.Marshal(w) // it holds only plain values
			if n.keys != nil {
				record.Keys = n.keys.Chunks
			}
			records = append(records, record)
		}
	}
	return records
}

// writesTo returns every run's writes to a target, oldest first.
func (r *Run) writesTo(target watermark.End) (writes []write, err error) {
	records, err := r.options.History.Writes(watermark.TargetKey(target.Name))
	for _, record := range records {
		w := write{Write: record}
		if err := json.Unmarshal(record.Document, &w); err != nil {
			return nil, errcode.ProjectFailed.Errorf("a stage's record in the project is damaged: %w", err)
		}
		if w.Target.Is(target) {
			writes = append(writes, w)
		}
	}
	return writes, err
}

// checkLaterRuns stops a resumed stage whose work a later run has done, or has put newer rows in the place of.
// It is asked before the stage starts, and again once its files are known.
func (n *node) checkLaterRuns(context.Context) error {
	options := n.execution.run.options
	if !options.Resume || !n.writes() || n.within.handler {
		return nil
	}
	own := n.ownWrite()
	writes, err := n.execution.run.writesTo(own.Target)
	for _, later := range writes {
		switch {
		case later.Run <= options.ID || later.AsOf != 0:
		case shareAny(later.Inputs, own.Inputs):
			return errcode.NotResumable.Errorf("run %d has since done this with the same input, so it would be done twice; start a new run if anything is still missing", later.Run)
		case own.Empties || own.Key != nil || later.Empties:
			return errcode.NotResumable.Errorf("run %d has since written %s, and this run's rows are older; start a new run", later.Run, own.Target.Name)
		}
	}
	return err
}

// noteLastWrite lets a later stage see whether its held rows have been overtaken, since they are read before its table is locked.
func (s *stage) noteLastWrite() error {
	run := s.execution.run
	holdsRows := slices.ContainsFunc(s.nodes, func(n *node) bool {
		return slices.ContainsFunc(n.outlets, func(in *inlet) bool { return in.held })
	})
	if !holdsRows || !run.journaling() {
		return nil
	}
	last, err := run.options.History.LastWrite()
	s.lastWrite = &last
	return err
}

// checkHeldRows stops a load that would overwrite what another run has read from the same input since.
func (n *node) checkHeldRows(context.Context) error {
	run, table := n.execution.run, n.tableWrite()
	if table == nil || !table.Empties && table.Key == nil || n.Replaying() {
		return nil
	}
	readAfter := int64(math.MaxInt64)
	for _, sender := range n.senders() {
		if sender.within != n.within && sender.within != nil && sender.within.lastWrite != nil {
			readAfter = min(readAfter, *sender.within.lastWrite)
		}
	}
	if readAfter == math.MaxInt64 {
		return nil
	}
	own := n.describeWrite(*table)
	writes, err := run.writesTo(own.Target)
	for _, w := range writes {
		if w.ID > readAfter && w.Run != run.options.ID && w.AsOf == 0 && shareAny(w.Inputs, own.Inputs) {
			return errcode.Busy.Errorf("run %d has written %s from the same input while this run held its rows, which may be older; run again", w.Run, table.Table)
		}
	}
	return err
}

// checkReplay finds what has been written to a replay's table since its rejects failed.
func (n *node) checkReplay(context.Context) error {
	replay, table := n.execution.run.options.Replay, n.tableWrite()
	if replay == nil || table == nil {
		return nil
	}
	writes, err := n.execution.run.writesTo(n.writeEnd(*table))
	if err != nil {
		return err
	}
	// The rejects are as old as the write that they missed or, if that is not on record, as the last before their run.
	var missed write
	for _, w := range writes {
		if w.Run == replay.Run && w.Stage == n.within.key {
			n.asOf, missed = w.ID, w
			break
		} else if w.Run < replay.Run && w.AsOf == 0 {
			n.asOf = w.ID
		}
	}
	n.asOf = cmp.Or(n.asOf, -1)
	if replay.Since != 0 && table.Empties {
		return refuseReplay("run %d has since replaced the rows of %s", replay.Since, table.Table)
	}
	for _, w := range writes {
		age := cmp.Or(w.AsOf, w.ID)
		if age > n.asOf && w.Empties {
			return refuseReplay("run %d has since replaced the rows of %s", w.Run, table.Table)
		}
		if age > n.asOf && missed.ID != 0 && table.Key == nil && w.refills(missed) {
			return refuseReplay("run %d has since filled %s again from the start, and has dealt with these rows too; dismiss them", w.Run, table.Table)
		}
		if age > n.asOf || age == n.asOf && w.Run >= replay.Run {
			n.since = append(n.since, w)
		}
	}
	return nil
}

func (w write) refills(earlier write) bool {
	return w.Created || shareAny(w.Refills, earlier.Feeds)
}

func shareAny(a, b []string) bool {
	inA := map[string]bool{}
	for _, text := range a {
		inA[text] = true
	}
	return slices.ContainsFunc(b, func(text string) bool { return inA[text] })
}

func (n *node) NewerRows(newer *keyset.Newer) (complete bool, err error) {
	key := n.describeWrite(*n.tableWrite()).Key
	complete = n.execution.run.options.Replay.Since == 0
	for _, w := range n.since {
		isOwn := cmp.Or(w.AsOf, w.ID) == n.asOf
		switch {
		case w.Keys == nil || !slices.Equal(w.Key, key):
			complete = complete && isOwn
		case isOwn:
			err = cmp.Or(err, newer.AddOwn(w.Keys))
		default:
			err = cmp.Or(err, newer.AddLater(w.Keys))
		}
	}
	return complete, err
}
