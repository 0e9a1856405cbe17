package dbcopy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"stevedore/components/dbcopy/copyplan"
	"stevedore/components/internal/tableset"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
)

// runner carries out one plan.
type runner struct {
	*copier
	node  builtinapi.Node
	plan  *copyplan.Plan
	pairs map[string]tableset.Pair // by their labels

	// source has read the catalog, and holds the snapshot open.
	source   connectors.Session
	snapshot string // empty if there is none

	sourceDialect, targetDialect connectors.Dialect
	rules                        connectors.DDLRules // the target's
	isOneDatabase                bool

	// isSplitting lets one table at a time have several readers, which bounds the sessions on the source.
	isSplitting atomic.Bool

	// sent are the groups that workers were given.
	sent map[*copyplan.Group]bool

	mu          sync.Mutex
	failures    map[*copyplan.Table]error // the first of each table
	notLoaded   map[*copyplan.Table]bool
	done, total int64 // of the progress
}

func (r *runner) run(ctx context.Context) error {
	r.failures = map[*copyplan.Table]error{}
	r.notLoaded = map[*copyplan.Table]bool{}
	for _, group := range r.plan.Groups {
		r.total += weightOf(group)
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}

	if r.Workers != "" {
		r.loadOnWorkers(ctx)
	}
	runTasks(ctx, r.tasks(), r.jobs())
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if len(r.failures) > 0 {
		return r.summary()
	}
	return r.verify(ctx)
}

// prepare is planned anew in each attempt, with only what is still missing.
func (r *runner) prepare(ctx context.Context) error {
	if len(r.plan.Prepare) == 0 {
		return nil
	}
	part := r.ddlPart(builtinapi.AllItems, "prepare", r.plan.Prepare...)
	part.Name += fmt.Sprint(r.plan.Prepare)
	return r.runParts(ctx, part)
}

func (r *runner) tasks() (tasks []*task) {
	loads := map[*copyplan.Group]*task{}
	loadOf := map[*copyplan.Table]*task{}
	for _, group := range r.plan.Groups {
		load := &task{run: func(ctx context.Context) {
			if !r.sent[group] {
				r.loadGroup(ctx, group)
				r.advance(group)
			}
		}}

		loads[group] = load
		tasks = append(tasks, load)
		for _, table := range group.Tables {
			loadOf[table] = load
		}
	}

	for group, load := range loads {
		for _, earlier := range group.After {
			load.after = append(load.after, loads[earlier])
		}
	}

	// A foreign key locks both its tables, so it waits until no load is left that could need them.
	allLoads := &task{after: slices.Clone(tasks), run: func(context.Context) {}}
	tasks = append(tasks, allLoads)
	for _, group := range r.plan.Groups {
		for _, table := range group.Tables {
			for i, key := range table.ForeignKeys {
				parent := cmp.Or(key.ParentTable, table)
				add := &task{holds: []*copyplan.Table{table, parent}, run: func(ctx context.Context) { r.addForeignKey(ctx, table, i) }}
				add.after = []*task{allLoads}
				if table.IsNew && parent.IsNew {
					add.after = []*task{loadOf[table], loadOf[parent]}
				}
				tasks = append(tasks, add)
			}
		}
	}

	return tasks
}

func weightOf(group *copyplan.Group) int64 {
	const perTable = 1000
	return group.EstimatedRows() + perTable*int64(len(group.Tables))
}

func (r *runner) advance(group *copyplan.Group) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done += weightOf(group)
	r.node.Progress(r.done, r.total)
}

// loadGroup makes a table, fills it and builds its keys in one transaction. Where DDL commits, those are three.
func (r *runner) loadGroup(ctx context.Context, group *copyplan.Group) {
	var checks, creates, loads, keys []builtinapi.Part
	for _, table := range group.Tables {
		load, err := r.loadPart(table)
		if err != nil {
			r.fail(group.Tables, true, r.runParts(ctx, failingPart(table.Label, err)))
			return
		}
		defer load.release()

		if r.needsScopeCheck(table) {
			checks = append(checks, r.scopeCheckPart(table))
		}

		loads = append(loads, load.Part)
		if len(computedColumns(table)) > 0 {
			loads = append(loads, r.computedCheckPart(table))
		}
		if table.UnenforcedKeys != nil && !table.IsLoaded {
			loads = append(loads, r.keyCheckPart(table))
		}
		if table.Create != nil {
			creates = append(creates, r.createPart(table))
		} else if r.Mode == copyplan.Create && !table.IsLoaded {
			loads = slices.Insert(loads, 0, r.emptyCheckPart(table))
		}
		if table.Keys != nil {
			keys = append(keys, r.ddlPart(table.Label, keysPart, copyplan.Statements{Schema: table.Target.Schema, SQL: table.Keys}))
		}
	}

	var suspend, restore []builtinapi.Part
	if group.SuspendsKeys {
		suspend, restore = r.suspensionParts(group)
	}

	if !r.targetDialect.DDLCommits {
		r.fail(group.Tables, true, r.runParts(ctx, slices.Concat(checks, suspend, creates, loads, restore, keys)...))
		return
	}

	err := r.runIfAny(ctx, creates)
	if err == nil {
		err = r.alterGroup(ctx, group)
	}
	if err == nil {
		err = adviseOnImmediateKeys(r.runParts(ctx, slices.Concat(checks, suspend, loads, restore)...), group)
	}
	if err == nil {
		err = r.runIfAny(ctx, keys)
	}
	r.fail(group.Tables, true, err)
}

func (r *runner) runIfAny(ctx context.Context, parts []builtinapi.Part) error {
	if len(parts) == 0 {
		return nil
	}
	return r.runParts(ctx, parts...)
}

// addForeignKey leaves a key whose tables have failed to the next attempt.
func (r *runner) addForeignKey(ctx context.Context, table *copyplan.Table, i int) {
	key := table.ForeignKeys[i]
	r.mu.Lock()
	isLeft := r.notLoaded[table] || r.notLoaded[key.ParentTable]
	r.mu.Unlock()

	if !isLeft {
		r.fail([]*copyplan.Table{table}, false, r.runParts(ctx, r.foreignKeyPart(table, i)))
	}
}

// fail notes an error of some tables, unless that is nil.
func (r *runner) fail(tables []*copyplan.Table, isOfLoad bool, err error) {
	if err == nil {
		return
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, table := range tables {
		r.failures[table] = cmp.Or(r.failures[table], err)
		r.notLoaded[table] = r.notLoaded[table] || isOfLoad
	}
}

// summary names the tables that failed. It has the kind of the first one's error, unless a commit is in doubt.
func (r *runner) summary() error {
	const mostNamed = 20
	var labels []string
	var cause error
	var answers []errcode.Answer
	for _, table := range r.plan.Tables {
		err := r.failures[table]
		if err == nil {
			continue
		}
		if cause == nil || errcode.CommitUnknown.Is(err) {
			cause = err
		}
		if errcode.TargetNotEmpty.Is(err) {
			answers = errcode.AnswersOf(err)
		}
		labels = append(labels, table.Label)
	}

	count := len(labels)
	if count > mostNamed {
		labels = append(labels[:mostNamed], "and more")
	}

	text := fmt.Sprintf("%d of %d tables failed (%s)", count, len(r.plan.Tables), strings.Join(labels, ", "))
	if count < len(r.plan.Tables) && !r.node.Rehearsing() {
		text += ", and the others are committed"
	}
	return errcode.WithAnswers(errcode.Of(cause).Errorf("%s; %v", text, cause), answers...)
}
