package dbcopy

import (
	"context"
	"encoding/json"
	"slices"

	"stevedore/components"
	"stevedore/components/dbcopy/copyplan"
	"stevedore/components/internal/tableset"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
)

// This file has workers load the tables. The run itself makes the plan, holds the snapshot open, and adds the foreign keys.

// groupWork is all that a worker needs in order to load one group.
type groupWork struct {
	Settings      copier
	Group         copyplan.Group
	Snapshot      string
	IsOneDatabase bool
}

// loadOnWorkers sends the groups in rounds, each of all those that wait for no other.
func (r *runner) loadOnWorkers(ctx context.Context) {
	r.sent = map[*copyplan.Group]bool{}
	waiting := slices.DeleteFunc(slices.Clone(r.plan.Groups), hasNoRowsToMove)
	for len(waiting) > 0 && ctx.Err() == nil {
		var round []*copyplan.Group
		for _, group := range waiting {
			if !slices.ContainsFunc(group.After, func(earlier *copyplan.Group) bool { return slices.Contains(waiting, earlier) }) {
				round = append(round, group)
			}
		}

		r.send(ctx, round)
		waiting = slices.DeleteFunc(waiting, func(group *copyplan.Group) bool { return r.sent[group] })
	}
}

// hasNoRowsToMove tells a group that an earlier attempt has loaded, or that could not be planned. The run itself deals with it.
func hasNoRowsToMove(group *copyplan.Group) bool {
	isToLoad := func(table *copyplan.Table) bool { return !table.IsLoaded }
	hasError := func(table *copyplan.Table) bool { return table.Err != nil }
	return !slices.ContainsFunc(group.Tables, isToLoad) || slices.ContainsFunc(group.Tables, hasError)
}

func (r *runner) send(ctx context.Context, round []*copyplan.Group) {
	var groups []*copyplan.Group
	var pieces []builtinapi.Work
	for _, group := range round {
		r.sent[group] = true
		piece, err := r.workOf(group)
		if err != nil {
			r.fail(group.Tables, true, err)
			continue
		}
		groups = append(groups, group)
		pieces = append(pieces, piece)
	}

	isLockedWhole := r.targetDialect.Lock == nil
	errs := r.node.SendWork(ctx, r.Workers, isLockedWhole, pieces, func(piece int) { r.advance(groups[piece]) })
	for i, group := range groups {
		r.fail(group.Tables, true, errs[i])
	}
}

func (r *runner) workOf(group *copyplan.Group) (piece builtinapi.Work, err error) {
	work := groupWork{Settings: *r.copier, Group: *group, Snapshot: r.snapshot, IsOneDatabase: r.isOneDatabase}
	work.Settings.Tables = nil
	work.Group.After = nil
	work.Group.Tables = nil
	piece.Item = group.Tables[0].Label

	for _, table := range group.Tables {
		if conditions := table.Load.Where + " " + table.Load.Scope; r.node.Redact(conditions) != conditions {
			return piece, errcode.NotForWorkers.Errorf("%s: its where or scope holds a secret, and none is sent to a worker", table.Label)
		}

		sent := *table
		sent.ForeignKeys = nil
		work.Group.Tables = append(work.Group.Tables, &sent)
		for _, name := range groupPartNames {
			piece.Parts = append(piece.Parts, r.identify(table.Pair, name))
		}
	}

	piece.Payload, err = json.Marshal(work)
	return piece, err
}

// RunWork implements builtinapi.WorkRunner.
func (*copier) RunWork(ctx context.Context, node components.Node, payload json.RawMessage) (err error) {
	var work groupWork
	if err := json.Unmarshal(payload, &work); err != nil {
		return err
	}

	r := &runner{
		copier: &work.Settings, node: builtinapi.Of(node), snapshot: work.Snapshot, isOneDatabase: work.IsOneDatabase,
		pairs: map[string]tableset.Pair{}, failures: map[*copyplan.Table]error{}, notLoaded: map[*copyplan.Table]bool{},
	}
	for _, table := range work.Group.Tables {
		r.pairs[table.Label] = table.Pair
	}

	if err := r.learnDialects(ctx); err != nil {
		return err
	}

	r.loadGroup(ctx, &work.Group)
	return r.failures[work.Group.Tables[0]]
}

func (r *runner) learnDialects(ctx context.Context) error {
	source, err := r.node.OpenSession(ctx, r.From, true)
	if err != nil {
		return components.ErrorIn("from", err)
	}
	defer source.Close()

	target, err := r.node.OpenSession(ctx, r.To, true)
	if err != nil {
		return components.ErrorIn("to", err)
	}
	defer target.Close()

	r.setDialects(source, target)
	return nil
}

func (r *runner) setDialects(source, target connectors.Session) {
	r.sourceDialect = source.Dialect()
	r.targetDialect = target.Dialect()
	r.rules = copyplan.RulesOf(target)
}
