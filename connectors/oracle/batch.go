package oracle

import (
	"context"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

func (s *session) Truncate(ctx context.Context, table connectors.TableName) error {
	return s.run(ctx, "TRUNCATE TABLE "+dialect.QuoteTable(table))
}

func (s *session) NewBatchLoader(ctx context.Context, load connectors.Load) (connectors.BatchLoader, error) {
	temporary, err := s.queryByTable(ctx, load.Table.Name,
		"SELECT table_name FROM all_tables WHERE owner = :1 AND table_name = :2 AND temporary = 'Y'")
	if err != nil {
		return nil, err
	}

	if len(temporary) > 0 {
		return nil, errcode.InvalidProperty.Errorf(
			"%s is a temporary table, which would lose each batch at its commit or when the load ends; "+
				"use Write table, and take the rows from it in post_sql", load.Table.Name)
	}

	// A deferred constraint would fail the whole batch at COMMIT, where an immediate one names the row.
	if err := s.run(ctx, "ALTER SESSION SET CONSTRAINTS = IMMEDIATE"); err != nil {
		return nil, err
	}

	return s.newLoader(ctx, connectors.Load{Table: load.Table, Columns: load.Columns})
}

// CommitBatch needs its own transaction: outside one, the driver commits only the calls that refuse no row.
func (l *loader) CommitBatch(ctx context.Context, batch *record.Batch) (int64, []connectors.Refusal, error) {
	if err := l.session.Begin(ctx); err != nil {
		return 0, nil, err
	}

	var refused []connectors.Refusal
	count, err := l.Load(ctx, batch, func(refusal connectors.Refusal) error {
		refused = append(refused, refusal)
		return nil
	})
	if err != nil {
		// A deadlock undoes one statement only. The rows before it would keep their locks, and be inserted twice.
		if failure := l.session.rollBack(); failure != nil && errcode.Deadlock.Is(err) {
			err = classify(ctx, failure)
		}
		return 0, nil, err
	}

	err = l.session.Commit(ctx)
	if err != nil && !errcode.CommitUnknown.Is(err) {
		return 0, nil, err
	}

	return count, refused, err
}
