package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/atomicfile"
	"stevedore/internal/message"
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
	Ticket     string // empty if the connection is no Witness
}

// move is an output file that is complete. From is empty for one that is uploaded.
type move struct{ From, To string }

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
		witness, isWitness := session.Session.(connectors.Witness)
		if isWitness {
			if issued.Ticket, err = witness.Ticket(ctx, history.Notebook()); err != nil {
				return nil, fmt.Errorf("connection %s: %w", session.name, err)
			}
		}
		if issued.Ticket != "" || !isWitness {
			it.Tickets = append(it.Tickets, issued)
		}
	}
	for _, file := range t.files {
		if it.Moves = append(it.Moves, move{To: file.Path()}); isLocal(file.draftFile) {
			it.Moves[len(it.Moves)-1].From = file.TemporaryPath()
		}
	}
	return t.run.intend(it, t.records)
}

func isLocal(file draftFile) bool {
	_, local := file.(*atomicfile.File)
	return local
}

func (r *Run) intend(it intent, records map[string][]byte) (settle func(committed bool) error, err error) {
	if it.Tickets == nil && it.Moves == nil && it.Unrepeatable == "" {
		_, err := r.options.History.Intend(nil, records)
		return func(bool) error { return nil }, err
	}
	encoded, _ := json.Marshal(it) // it holds only strings
	id, err := r.options.History.Intend(encoded, records)
	return func(committed bool) error { return r.options.History.Settle(id, committed) }, err
}

// Verdict is a person's word on a commit whose outcome nobody else can know.
type Verdict string

// The verdicts.
const (
	NoVerdict        Verdict = ""
	AssumeCommitted  Verdict = "committed"
	AssumeRolledBack Verdict = "rolled-back"
)

// Recover finds out whether a commit that was cut off took effect. If so it moves the
// commit's output files into place, and otherwise it removes them. A verdict counts only where the databases cannot tell.
func (e *Engine) Recover(ctx context.Context, encoded []byte, verdict Verdict) (committed bool, err error) {
	var it intent
	if err := json.Unmarshal(encoded, &it); err != nil {
		return false, message.ProjectFailed.Errorf("a commit's record in the project is damaged: %w", err)
	}
	if it.Unrepeatable != "" {
		return false, message.NotResumable.Errorf("%s commits batch by batch, and may have loaded some; clear those rows from its table, and start a new run", it.Unrepeatable)
	}
	committed, err = e.askWitnesses(ctx, it)
	if message.CommitUnknown.Is(err) && verdict != NoVerdict {
		committed, err = verdict == AssumeCommitted, nil
	} else if message.CommitUnknown.Is(err) {
		err = fmt.Errorf("%w. Look for the stage's rows, and resume with --assume committed or --assume rolled-back", err)
	}
	if err != nil {
		return false, e.Secrets.Error(err)
	}
	for _, file := range it.Moves {
		if _, missing := os.Stat(file.From); missing != nil {
			continue // it is in place already
		}
		if !committed {
			_ = os.Remove(file.From)
		} else if err := atomicfile.Move(file.From, file.To); err != nil {
			return false, err
		}
	}
	return committed, nil
}

func (e *Engine) askWitnesses(ctx context.Context, it intent) (bool, error) {
	var yes, no []string
	for _, t := range it.Tickets {
		committed, err := e.askWitness(ctx, t)
		if err != nil {
			return false, fmt.Errorf("connection %s: %w", t.Connection, err)
		}
		if committed {
			yes = append(yes, t.Connection)
		} else {
			no = append(no, t.Connection)
		}
	}
	for _, file := range it.Moves {
		if file.From == "" && no == nil {
			no = append(no, file.To) // uploading it again does no harm, unless a database would be loaded twice
		}
	}
	if yes != nil && no != nil {
		return false, message.CommitUnknown.Errorf("%s committed, and %s may not have", strings.Join(yes, " and "), strings.Join(no, " and "))
	}
	// Files alone are complete, so they can all go into place.
	return no == nil, nil
}

func (e *Engine) askWitness(ctx context.Context, t ticket) (bool, error) {
	cannotTell := message.CommitUnknown.Errorf("the run ended during a commit, and this database cannot tell whether it took effect")
	if t.Ticket == "" {
		return false, cannotTell
	}
	driver, url, err := e.NewRun(nil, RunOptions{}).database(ctx, t.Connection)
	if err != nil {
		return false, err
	}
	session, err := driver.Open(ctx, connectors.Endpoint{URL: url, ReadOnly: true})
	if err != nil {
		return false, err
	}
	defer session.Close()
	if witness, ok := session.(connectors.Witness); ok {
		return witness.Committed(ctx, t.Ticket)
	}
	return false, cannotTell
}
