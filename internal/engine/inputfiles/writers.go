package inputfiles

import (
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/sqltext"
)

// Writer is a node that must have committed before a file counts as loaded.
type Writer struct {
	*plan.Node
	// Key knows a target by its table, so that a record holds when the node is renamed, and not when it has another table.
	Key   string
	Table *components.TableWrite // nil unless it fills one
	Fate  Fate
	// HoldsOneRun says that the user wants only each run's rows in its table.
	HoldsOneRun bool
}

// Fate is what a run does to the rows that an earlier run has left with a Writer.
type Fate uint8

// The fates.
const (
	Kept Fate = iota
	// Replaced rows go when the writer runs, and ReplacedInPart ones may.
	Replaced
	ReplacedInPart
	// Cleared rows have gone before the source's stage begins, and ClearedInPart ones may have.
	Cleared
	ClearedInPart
)

// StartsAfresh tells whether loading a file again could double none of its rows.
func (f Fate) StartsAfresh() bool { return f == Replaced || f == Cleared }

// writersOf returns the targets of a source's rows, and the nodes that may use those by way of a table.
// locate returns where a connection leads.
func writersOf(script *lookahead.Script, source *plan.Node, locate func(connection string) string) (writers []Writer) {
	around := script.Around(source.Stage)
	for _, stage := range source.UsersOfRows() {
		for _, node := range stage.Nodes {
			usesRows := !stage.ReadsFiles() && node.WritesData() && !node.TakesReports()
			isNew := !slices.ContainsFunc(writers, func(w Writer) bool { return w.Node == node })
			if isNew && (usesRows || node.Writes() && source.Reaches(node)) {
				writers = append(writers, newWriter(script, node, around, locate))
			}
		}
	}
	return writers
}

func newWriter(script *lookahead.Script, node *plan.Node, around lookahead.Nodes, locate func(string) string) Writer {
	w := Writer{Node: node, Key: node.Type + " " + node.ID, Table: script.TableWrite(node)}
	if w.Table == nil {
		if script.FileOutput(node).Writes {
			w.Fate = Replaced
		}
		return w
	}

	w.Key = watermark.Digest(locate(w.Table.Connection), strings.ToLower(w.Table.Table.String()))
	w.Fate = fateOf(w.Table, around)
	w.HoldsOneRun = w.Table.OnlyNewRows && !w.Table.Syncs
	return w
}

func fateOf(write *components.TableWrite, around lookahead.Nodes) Fate {
	fate := Kept
	switch {
	case write.Empties:
		fate = Replaced
	case write.Syncs, sqltext.Deletes(write.SQLBefore, write.Table):
		fate = ReplacedInPart
	}

	for _, other := range around {
		switch {
		case !other.IsEarlier:
		case other.Empties(write), other.Fills(write.Connection, write.Table) && other.Write.Empties:
			return Cleared
		case other.Connection == write.Connection && sqltext.Deletes(other.SQL, write.Table):
			fate = ClearedInPart
		}
	}

	return fate
}
