package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"stevedore/connectors"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/incremental/runrecord"
)

// intent is written just before a commit, so that after a crash the commit's outcome can be found.
type intent struct {
	Tickets []ticket `json:",omitempty"`
	Moves   []move   `json:",omitempty"`
	// Unrepeatable names a node that commits by itself, whose stage has begun.
	Unrepeatable string `json:",omitempty"`
}

type ticket struct {
	Connection string
	Ticket     string  // empty if the connection is no Witness
	Marks      []int64 `json:",omitempty"` // that move with its commit
}

// move is an output file that is complete, and not yet visible. It has From if it is local, and Upload if a store has it.
type move struct {
	From, To string
	Written  time.Time `json:",omitzero"` // the local file's time, which it keeps when it is moved

	Connection string  `json:",omitempty"`
	Upload     string  `json:",omitempty"`
	Marks      []int64 `json:",omitempty"`
}

func moveOf(file draftFile) move {
	m := move{To: file.Path()}
	if object, isObject := file.(*draftObject); isObject {
		m.Connection, m.Upload = object.connection, object.upload
	} else if info, err := os.Stat(file.TemporaryPath()); err == nil {
		m.From, m.Written = file.TemporaryPath(), info.ModTime()
	}
	return m
}

// intend records the transaction's stages, and returns the function that says how its commit ended.
func (t *transaction) intend(ctx context.Context) (settle func(committed bool) error, err error) {
	history := t.run.options.History
	if !t.run.journaling() {
		return func(bool) error { return nil }, nil
	}
	var it intent
	for _, session := range t.sessions {
		if !session.begun || !session.wanted {
			continue
		}
		issued := ticket{Connection: session.name}
		witness, isWitness := session.Session.(connectors.CommitVerifier)
		if isWitness {
			issued.Ticket, err = witness.TransactionID(ctx, history.NewMarkerPath())
			if err != nil {
				return nil, fmt.Errorf("connection %s: %w", session.name, err)
			}
		}
		if issued.Ticket != "" || !isWitness {
			it.Tickets = append(it.Tickets, issued)
		}
	}
	for _, file := range t.files {
		it.Moves = append(it.Moves, moveOf(file.draftFile))
	}
	if err := t.storeMarks(&it); err != nil {
		return nil, err
	}
	return t.run.intend(it, t.records, t.writes)
}

func isLocal(file draftFile) bool {
	_, local := file.(*atomicfile.File)
	return local
}

func (r *Run) intend(it intent, records map[string][]byte, writes []runrecord.Write) (settle func(committed bool) error, err error) {
	if it.Tickets == nil && it.Moves == nil && it.Unrepeatable == "" {
		_, err := r.options.History.BeginCommit(nil, records, writes)
		return func(bool) error { return nil }, err
	}
	encoded, _ := json.Marshal(it) // it holds only strings
	id, err := r.options.History.BeginCommit(encoded, records, writes)
	return func(committed bool) error { return r.options.History.EndCommit(id, committed) }, err
}
