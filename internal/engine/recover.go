package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/incremental/runrecord"
)

// Verdict is a person's word on a commit whose outcome nobody else can know.
type Verdict string

// The verdicts.
const (
	NoVerdict        Verdict = ""
	AssumeCommitted  Verdict = "committed"
	AssumeRolledBack Verdict = "rolled-back"
)

// Recovery finds out whether commits that were cut off took effect.
type Recovery struct {
	Engine *Engine
	// Verdict counts only where the databases cannot tell.
	Verdict    Verdict
	SettleMark func(id int64, committed bool) error
}

// Committed tells how an intent ended. If it committed, its output files are made visible, and otherwise they are removed.
func (r Recovery) Committed(ctx context.Context, encoded []byte) (bool, error) {
	var it intent
	if err := json.Unmarshal(encoded, &it); err != nil {
		return false, errcode.ProjectFailed.Errorf("a commit's record in the project is damaged: %w", err)
	}
	if it.Unrepeatable != "" && r.Verdict != AssumeRolledBack {
		return false, errcode.NotResumable.Errorf("%s commits batch by batch, and may have loaded some; clear those rows from its table, and resume with --assume rolled-back", it.Unrepeatable)
	}
	if it.Unrepeatable != "" {
		return false, nil
	}
	committed, err := r.askWitnesses(ctx, it)
	if errcode.CommitUnknown.Is(err) {
		err = fmt.Errorf("%w. Look for the stage's rows, and resume with --assume committed or --assume rolled-back", err)
	}
	for i := 0; i < len(it.Moves) && err == nil; i++ {
		visible := committed
		if committed {
			err = r.Engine.finishMove(ctx, it.Moves[i])
		} else {
			visible, _ = r.Engine.withdraw(ctx, it.Moves[i]) // the stage writes it again
		}
		if err == nil {
			err = r.settleMarks(it.Moves[i].Marks, visible)
		}
	}
	return committed, r.Engine.Secrets.Error(err)
}

// DropUntried takes the marks that are still open once a run's intents are settled.
// A mark is stored before its intent, so the commit of these was never tried.
func (r Recovery) DropUntried(ctx context.Context, marks []runrecord.Mark) error {
	for _, mark := range marks {
		var open openCommit
		if err := json.Unmarshal(mark.Commit, &open); err != nil {
			return errDamagedMark(err)
		}
		if open.Unfinished != "" { // its stage drops it when it runs again
			continue
		}
		if open.Move != nil {
			_, _ = r.Engine.withdraw(ctx, *open.Move) // the stage writes it again
		}
		if err := r.SettleMark(mark.ID, false); err != nil {
			return err
		}
	}
	return nil
}

func (r Recovery) settleMarks(ids []int64, committed bool) (err error) {
	for _, id := range ids {
		err = cmp.Or(err, r.SettleMark(id, committed))
	}
	return err
}

func (r Recovery) askWitnesses(ctx context.Context, it intent) (bool, error) {
	var yes, no []string
	for _, t := range it.Tickets {
		committed, err := r.Engine.askWitness(ctx, t)
		if errcode.CommitUnknown.Is(err) && r.Verdict != NoVerdict {
			committed, err = r.Verdict == AssumeCommitted, nil
		}
		if err == nil {
			err = r.settleMarks(t.Marks, committed)
		}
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
		if file.From == "" && file.Upload == "" && no == nil {
			no = append(no, file.To) // sending it again does no harm, unless a database would be loaded twice
		}
	}
	if yes == nil || no == nil {
		return no == nil, nil // files alone are complete, so they can all be made visible
	}
	if r.Verdict == NoVerdict {
		return false, errcode.CommitUnknown.Errorf("%s committed, and %s may not have", strings.Join(yes, " and "), strings.Join(no, " and "))
	}
	return r.Verdict == AssumeCommitted, nil
}

var errCannotTell = errcode.CommitUnknown.Errorf("the run ended during a commit, and its target cannot tell whether it took effect")

func (e *Engine) askWitness(ctx context.Context, t ticket) (bool, error) {
	if t.Ticket == "" {
		return false, errCannotTell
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
	if witness, ok := session.(connectors.CommitVerifier); ok {
		return witness.Committed(ctx, t.Ticket)
	}
	return false, errCannotTell
}

// finishMove makes an output visible, unless it is already, or a later run has written a newer one.
func (e *Engine) finishMove(ctx context.Context, m move) error {
	if m.Upload != "" {
		uploader, err := e.uploaderOf(ctx, m)
		if err != nil {
			return err
		}
		return uploader.Publish(ctx, m.To, m.Upload)
	}
	draft, missing := os.Stat(m.From)
	if missing != nil {
		return nil
	}
	if present, err := os.Stat(m.To); err == nil && present.ModTime().After(draft.ModTime()) {
		return os.Remove(m.From)
	}
	return atomicfile.Move(m.From, m.To)
}

// withdraw removes an output that is not visible, and tells whether it had become so.
func (e *Engine) withdraw(ctx context.Context, m move) (wasVisible bool, err error) {
	if m.Upload != "" {
		uploader, err := e.uploaderOf(ctx, m)
		if err != nil {
			return false, err
		}
		return uploader.Abandon(ctx, m.To, m.Upload)
	}
	if os.Remove(m.From) == nil {
		return false, nil
	}
	if present, err := os.Stat(m.To); err == nil && present.ModTime().Equal(m.Written) {
		return true, nil
	}
	return false, errCannotTell
}

func (e *Engine) uploaderOf(ctx context.Context, m move) (connectors.Uploader, error) {
	store, err := e.NewRun(nil, RunOptions{}).openStore(ctx, m.Connection, m.To)
	if uploader, ok := store.(connectors.Uploader); ok || err != nil {
		return uploader, err
	}
	return nil, errCannotTell
}
