package engine

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
)

// saveCheckpoint stores a stage's held rows, and returns its encoded history.Checkpoint.
func saveCheckpoint(s *stageRun, outcome plan.Outcome) (encoded []byte, err error) {
	x := s.execution
	c := history.Checkpoint{
		Failed:      outcome.Failed,
		IsHandler:   s.isHandler,
		Branches:    outcome.Branches,
		Nodes:       map[string]account.Figures{},
		Links:       map[string]history.SavedLink{},
		UnreadFiles: map[string]string{},
		Sources:     rawSourcesOf(s),
		Files:       x.counts.FilesAfter(s.start.files),
		FollowUps:   x.followUps.after(s.start.followUps),
		WorkLocks:   x.run.workLocks.After(x.keyPrefix, s.start.workLocks),
		Paths:       x.run.paths.After(x.keyPrefix, s.start.paths),
		Offers:      x.run.fileOffers.After(x.keyPrefix, s.start.fileOffers),
	}

	var variables []string
	var called account.Totals
	for _, n := range s.nodes {
		actionWrote := n.Is(components.Action) && (n.participant.UsedSession || n.effects.hasActed || len(n.counts.Calls.Totals()) > 0)
		c.Wrote = c.Wrote || n.Is(components.Target) || actionWrote
		c.TookFiles = c.TookFiles || n.inputFiles.removed != nil
		c.Nodes[n.ID] = savedFigures(n, outcome)
		if n.writes.unreadFile != "" {
			c.UnreadFiles[n.ID] = n.info.Redact(n.writes.unreadFile)
		}
		variables = append(variables, n.variables.names()...)
		called.Add(n.counts.Calls.Totals())
		if !outcome.Failed {
			c.Sheets = append(c.Sheets, n.outputs.sheets...)
		}

		for _, out := range n.ports.outlets {
			c.Links[out.key()], err = saveLink(s, out, outcome)
			if err != nil {
				return nil, err
			}
		}
	}

	c.Tables = tableEffectsOf(s, outcome, len(c.WorkLocks) > 0 || c.TookFiles)
	c.Variables = resolve.SaveAssigned(x.scope, variables)
	c.Called = called.ByPath()
	for path, figures := range c.Called {
		figures.Loaded = figures.LoadedIfCommitted()
		c.Called[path] = figures
	}

	if !outcome.Failed {
		c.Scans, err = x.marks.Save(s.Stage)
		if err != nil {
			return nil, err
		}
	}

	return json.Marshal(c)
}

// savedFigures returns a node's figures as they will be once the open transaction commits.
func savedFigures(n *node, outcome plan.Outcome) account.Figures {
	figures := n.counts.Figures()
	figures.Loaded = figures.LoadedIfCommitted()
	if !outcome.Failed {
		figures.Status = runreport.Succeeded
		figures.Seconds = figures.Elapsed()
	}
	feedsLaterStage := slices.ContainsFunc(n.Downstream(), func(other *plan.Node) bool { return other.Stage != n.Stage })
	if !feedsLaterStage {
		figures.Inputs = nil
	}
	return figures
}

// lostRowsLink is the link under which a stage notes that some of its held rows were left out. Every real link's key has a space.
const lostRowsLink = "lost"

// saveLink stores the rows of a held link. In place of a batch that holds a secret, it stores a note.
func saveLink(s *stageRun, out *inlet, outcome plan.Outcome) (history.SavedLink, error) {
	saved := history.SavedLink{Rows: out.counts.Rows()}
	delivers := out.link.IsErrorsOrTotals() || !outcome.Failed
	if !out.queue.IsHeld() || !delivers {
		return saved, nil
	}

	saved.Schema = out.Schema()
	journal := s.execution.run.journal
	var encoded []byte
	return saved, out.queue.EachHeld(func(batch *record.Batch) (err error) {
		encoded, err = batch.AppendBinary(encoded[:0])
		if err != nil {
			return err
		}
		if s.execution.rowSecrets.AreIn(encoded) {
			return journal.HoldRows(s.key, lostRowsLink, []byte(out.receiver.ref.Path()))
		}
		return journal.HoldRows(s.key, out.key(), encoded)
	})
}

// fitsCheckpoint tells whether a stage has the nodes and the links that it had.
func fitsCheckpoint(s *stageRun, c *history.Checkpoint) bool {
	for _, n := range s.nodes {
		if _, known := c.Nodes[n.ID]; !known {
			return false
		}
		for _, out := range n.ports.outlets {
			link, known := c.Links[out.key()]
			lacksRows := out.queue.IsHeld() && !c.Failed && link.Schema == nil
			if !known || lacksRows {
				return false
			}
		}
	}

	return len(c.Nodes) == len(s.nodes)
}

// restoreCheckpoint puts back a stage's effects, in place of running it.
func restoreCheckpoint(s *stageRun, c *history.Checkpoint) error {
	x, run := s.execution, s.execution.run
	err := run.project.HeldRows(s.key, lostRowsLink, func(receiver []byte) error {
		return errcode.SecretNotKept.Errorf("the rows for %s held a secret, so they were not kept with the run; start a new run", receiver)
	})
	if err != nil {
		return err
	}
	if err := run.workLocks.Restore(x.keyPrefix, c.WorkLocks); err != nil {
		return err
	}
	if err := x.claimTablesInUse(c); err != nil {
		return err
	}
	if err := x.marks.Restore(s.Stage, x.nodePrefix, c.Scans); err != nil {
		return err
	}

	c.Variables.Restore(x.scope)
	run.paths.Restore(x.keyPrefix, c.Paths)
	x.restoreRawSources(c.Sources)
	for _, offer := range c.Offers {
		run.fileOffers.Add(offer)
	}

	for _, n := range s.nodes {
		for _, out := range n.ports.outlets {
			if err := restoreLink(s, out, c.Links[out.key()]); err != nil {
				return err
			}
		}
	}

	for _, n := range s.nodes {
		n.counts.Restore(c.Nodes[n.ID])
		n.writes.unreadFile = c.UnreadFiles[n.ID]
	}

	result := scriptResult{Nodes: account.TotalsOf(c.Called), Files: c.Files, FollowUps: c.FollowUps}
	s.nodes[0].counts.Calls.End(nil, result.Nodes)
	x.addEffects(result, nil)
	run.anyStageSucceeded.Store(true)

	if slices.ContainsFunc(s.Nodes, (*plan.Node).Writes) {
		s.nodes[len(s.nodes)-1].log(slog.LevelInfo, "done in an earlier attempt, so it is not repeated")
	}

	return nil
}

func restoreLink(s *stageRun, out *inlet, saved history.SavedLink) error {
	out.counts.Add(saved.Rows)
	if saved.Schema == nil {
		return nil
	}

	out.open(saved.Schema)
	defer out.queue.Close()

	batch := record.NewBatch(saved.Schema)
	return s.execution.run.project.HeldRows(s.key, out.key(), func(encoded []byte) error {
		if err := batch.UnmarshalBinary(encoded); err != nil {
			return errcode.ProjectFailed.Errorf("the held rows in the project are damaged: %w", err)
		}
		return out.queue.Push(context.Background(), batch)
	})
}
