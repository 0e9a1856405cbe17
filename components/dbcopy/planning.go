package dbcopy

import (
	"context"
	"fmt"
	"log/slog"

	"stevedore/components"
	"stevedore/components/dbcopy/copyplan"
	"stevedore/components/internal/portable"
	"stevedore/components/internal/tableset"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
)

// plan reads the two catalogs. The runner's source must be closed, which ends its snapshot.
func (c *copier) plan(ctx context.Context, node components.Node, willRun bool) (_ *runner, err error) {
	r := &runner{copier: c, node: builtinapi.Of(node)}
	r.source, err = node.OpenSession(ctx, c.From, true)
	if err != nil {
		return nil, components.ErrorIn("from", err)
	}
	defer func() {
		if err != nil {
			_ = r.source.Close() // it has only read
		}
	}()

	target, err := node.OpenSession(ctx, c.To, true)
	if err != nil {
		return nil, components.ErrorIn("to", err)
	}
	defer target.Close()

	r.setDialects(r.source, target)
	r.isOneDatabase = r.node.Location(c.From).Is(r.node.Location(c.To)) || areOneInstance(ctx, r.source, target)
	if !r.isOneDatabase && r.rules.ServerQuery != "" && r.rules.ServerQuery == copyplan.RulesOf(r.source).ServerQuery {
		r.isOneDatabase, err = portable.HaveSameAnswer(ctx, r.rules.ServerQuery, r.source, target)
		if err != nil {
			return nil, err
		}
	}

	set, err := c.Resolve(ctx, r.source, target)
	if err != nil {
		return nil, err
	}

	r.pairs = map[string]tableset.Pair{}
	for _, pair := range set.Pairs {
		r.pairs[pair.Label] = pair
	}

	request := copyplan.Request{
		Source: r.source, Target: target, Set: set, Mode: c.Mode, IsEverything: c.IsEverything(), IsOneDatabase: r.isOneDatabase,
		Rehearsing: node.Rehearsing(),
		Condition: func(text string, dialect connectors.Dialect) (string, error) {
			return tableset.Condition(text, dialect, node)
		},
	}
	if willRun {
		request.Earlier = r.earlierAttempt
		request.Unreadable, err = r.takeSnapshot(ctx, set.Pairs)
		if err != nil {
			return nil, err
		}
	}

	r.plan, err = copyplan.Make(ctx, request)
	return r, err
}

// areOneInstance knows a database under two addresses.
func areOneInstance(ctx context.Context, source, target connectors.Session) bool {
	var instances []connectors.Instance
	for _, session := range []connectors.Session{source, target} {
		if identifier, ok := session.(connectors.InstanceIdentifier); ok {
			instance, _ := identifier.Instance(ctx) // a server that will not tell is known by its address
			instances = append(instances, instance)
		}
	}
	return len(instances) == 2 && instances[0] == instances[1] && instances[0].Origin != ""
}

// isOneFile tells that a session which reads the source would keep the target's from committing.
func (r *runner) isOneFile() bool { return r.isOneDatabase && r.targetDialect.Lock == nil }

// takeSnapshot fixes the moment at which the tables are read. It returns why each table cannot be read, if any.
func (r *runner) takeSnapshot(ctx context.Context, pairs []tableset.Pair) (unreadable map[string]error, err error) {
	snapshotter, canShare := r.source.(connectors.Snapshotter)
	if !r.Snapshot || !canShare || r.isOneFile() {
		if r.Snapshot && len(pairs) > 1 {
			r.node.LogAndReport(slog.LevelInfo, "the source cannot share a snapshot here, so each table is as it was when its turn came")
		}
		return nil, nil
	}

	if _, isOfOneProgram := r.source.(connectors.SnapshotReserver); isOfOneProgram && r.Workers != "" {
		err := errcode.NotForWorkers.Errorf("the source cannot share a snapshot with other machines; " +
			"turn it off to read each table as it is when its turn comes, or leave workers empty")
		return nil, errcode.WithAnswers(components.ErrorIn("snapshot", err),
			errcode.PropertyAnswer("Read each table when its turn comes", "snapshot", "false"))
	}

	// An error would end the snapshot's transaction, so the tables are tried before it begins.
	unreadable = map[string]error{}
	for _, pair := range pairs {
		if err := r.touch(ctx, pair.From); errcode.ConnectionLost.Is(err) || ctx.Err() != nil {
			return nil, err
		} else if err != nil {
			unreadable[pair.Label] = err
		}
	}

	if reserver, ok := r.source.(connectors.SnapshotReserver); ok {
		reserver.ReserveSnapshotSessions(min(r.jobs(), len(pairs)) + splitReaders)
	}
	r.snapshot, err = snapshotter.ExportSnapshot(ctx)
	if err != nil {
		return nil, components.ErrorIn("snapshot", fmt.Errorf("%w; turn it off to read each table as it is when its turn comes", err))
	}

	// A snapshot does not survive TRUNCATE or a rewrite of a table. The lock that a read leaves keeps those waiting.
	for _, pair := range pairs {
		if unreadable[pair.Label] != nil {
			continue
		}
		if err := r.touch(ctx, pair.From); err != nil {
			return nil, err
		}
	}
	return unreadable, nil
}

// openSource returns a session that is in a transaction, on the snapshot if there is one.
func (r *runner) openSource(ctx context.Context, node components.Node) (connectors.Session, error) {
	session, err := node.OpenSession(ctx, r.From, true)
	if err != nil {
		return nil, err
	}

	if r.snapshot == "" {
		err = session.Begin(ctx)
	} else {
		err = session.(connectors.Snapshotter).UseSnapshot(ctx, r.snapshot)
	}
	if err != nil {
		_ = session.Close() // it has done nothing
		return nil, err
	}
	return session, nil
}

// touch reads none of a source table's rows.
func (r *runner) touch(ctx context.Context, table connectors.TableName) error {
	_, err := r.source.Exec(ctx, "SELECT 1 FROM "+r.sourceDialect.QuoteTable(table)+" "+r.sourceDialect.LimitClause("0"))
	return err
}

// jobs returns how many transactions go on at once. A rehearsal has only one, and so has a database that is locked as a whole.
func (r *runner) jobs() int {
	if r.node.Rehearsing() || r.targetDialect.Lock == nil {
		return 1
	}
	return r.Jobs
}
