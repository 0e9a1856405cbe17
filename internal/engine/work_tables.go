package engine

import (
	"cmp"
	"iter"
	"log/slog"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/sqltext"
)

// The calls of a loop often share a work table, which each empties, fills and reads in stages of its own.
// This file keeps a resumed call from taking the rows that another has put there since for its own.

func (x *execution) digestOf(connection string, table connectors.TableName) string {
	return watermark.Digest(x.run.pool.Location(connection).Address, strings.ToLower(table.String()))
}

// tableEffectsOf describes a stage that is about to commit. tookInput says that it has moved a watermark or a file.
func tableEffectsOf(s *stageRun, outcome plan.Outcome, tookInput bool) history.TableEffects {
	x := s.execution
	if x.item == "" || outcome.Failed || !slices.ContainsFunc(s.Nodes, (*plan.Node).Writes) {
		return history.TableEffects{AreAll: x.item != "" && !tookInput}
	}

	effects := history.TableEffects{AreAll: !tookInput}
	around := x.marks.Around(s.Stage)
	addEmptied := func(connection string, table connectors.TableName) {
		effects.Emptied = append(effects.Emptied, history.EmptiedTable{
			Digest: x.digestOf(connection, table),
			Name:   x.run.engine.Secrets.Redact(table.String()),
			Users:  usersOf(around, connection, table),
		})
	}

	for _, n := range around {
		if n.Stage != s.Stage || !n.Writes() {
			continue
		}

		for _, table := range sqltext.Emptied(n.SQL) {
			addEmptied(n.Connection, table)
		}
		if n.Write != nil && n.Write.Empties {
			addEmptied(n.Write.Connection, n.Write.Table)
		}
		if n.Write != nil {
			effects.Filled = append(effects.Filled, x.digestOf(n.Write.Connection, n.Write.Table))
		}

		isOfTables := n.Write != nil || n.SQL != ""
		effects.AreAll = effects.AreAll && isOfTables && sqltext.OnlyEmpties(n.SQL)
	}
	return effects
}

// usersOf returns the later stages that name a table. If none reads it by name, any SQL may, through a view or a procedure.
func usersOf(around lookahead.Nodes, connection string, table connectors.TableName) []string {
	var fillers, readers, others []string
	for _, n := range around {
		switch {
		case !n.IsLater || n.HandlesOnlyErrors():
		case n.Fills(connection, table):
			fillers = append(fillers, n.StageKey())
		case n.Connection != connection || sqltext.OnlyEmpties(n.SQL):
		case sqltext.Reads(n.SQL, table):
			readers = append(readers, n.StageKey())
		default:
			others = append(others, n.StageKey())
		}
	}

	if readers == nil {
		return slices.Concat(fillers, others)
	}
	return slices.Concat(fillers, readers)
}

// isInUse tells whether a stage that depends on a table's rows has yet to run.
func isInUse(table history.EmptiedTable, project history.Checkpoints) (bool, error) {
	for _, user := range table.Users {
		if ended, err := project.Stage(user); ended == nil {
			return true, err
		}
	}
	return false, nil
}

// claimTablesInUse keeps the calls beside this one from the tables that a restored stage has left to later ones.
func (x *execution) claimTablesInUse(c *history.Checkpoint) error {
	for _, table := range c.Tables.Emptied {
		inUse, err := isInUse(table, x.run.project)
		if inUse && err == nil {
			err = x.claimTable(table.Digest, table.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withWorkTables looks at each unfinished call just before it is made, since the call before it may be the one that takes its table.
func (l *loop) withWorkTables(calls iter.Seq2[keyedCall, error]) iter.Seq2[keyedCall, error] {
	return func(yield func(keyedCall, error) bool) {
		for call, err := range calls {
			_, isKnown := l.earlier.byKey[call.key]
			if err == nil && call.Err == nil && isKnown && !l.earlier.hasSucceeded(call.key) {
				call.Err = l.restartIfTableIsLost(call)
			}
			if !yield(call, err) {
				return
			}
		}
	}
}

// restartIfTableIsLost has a call start anew if another has emptied its work table, and fails if that would repeat other work.
func (l *loop) restartIfTableIsLost(call keyedCall) error {
	project := l.node.execution.run.project
	stages, err := project.Stages(call.key)
	if err != nil {
		return err
	}

	var lost string
	var effects []history.TableEffects
	for _, stage := range stages {
		c, err := history.LoadCheckpoint(project.Stage, stage)
		if err != nil {
			return err
		}
		table, err := lostTableOf(project, c, stage, call.key)
		if err != nil {
			return err
		}

		lost = cmp.Or(lost, table)
		if !c.IsHandler {
			effects = append(effects, c.Tables)
		}
	}

	if lost == "" {
		return nil
	}
	if !areRepeatable(effects) {
		return errcode.NotResumable.Errorf("another call has emptied %s since this one used it, and this one cannot start anew, "+
			"since it has committed other work too; finish it by hand, and give each call a table of its own", lost)
	}

	l.node.info.LogAndReport(slog.LevelInfo, "the call for "+call.Item+" starts anew, since another has emptied "+lost)
	for _, stage := range stages {
		if err := project.ForgetStage(stage); err != nil {
			return err
		}
	}
	return nil
}

// lostTableOf names a table that a stage has left to later ones, and that another call has emptied since.
func lostTableOf(project history.Checkpoints, c *history.Checkpoint, stage, call string) (string, error) {
	for _, table := range c.Tables.Emptied {
		isLost, err := isInUse(table, project)
		if isLost && err == nil {
			isLost, err = project.IsEmptiedAfter(table.Digest, stage, call)
		}
		if isLost || err != nil {
			return table.Name, err
		}
	}
	return "", nil
}

// areRepeatable tells whether some stages have changed only tables that they also empty.
func areRepeatable(stages []history.TableEffects) bool {
	isEmptied := map[string]bool{}
	var filled []string
	for _, effects := range stages {
		if !effects.AreAll {
			return false
		}
		filled = append(filled, effects.Filled...)
		for _, table := range effects.Emptied {
			isEmptied[table.Digest] = true
		}
	}
	return !slices.ContainsFunc(filled, func(table string) bool { return !isEmptied[table] })
}
