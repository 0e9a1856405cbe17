package postgres

import (
	"context"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Truncate does not wait for ever on a lock, which a reader in its own stage may hold.
func (s *session) Truncate(ctx context.Context, table connectors.TableName) error {
	features, err := s.featuresOf(ctx, table)
	if err != nil {
		return err
	}

	if features.hasRowSecurity || features.mayRouteRows() {
		return errcode.SQLFailed.Errorf("TRUNCATE of %s would not delete just the rows that the load replaces, "+
			"because of its row security or its child tables; use Write table", table)
	}

	only := ""
	if features.hasChildren {
		only = "ONLY "
	}

	return s.Run(ctx, "SET LOCAL lock_timeout = '10s'; TRUNCATE "+only+s.Dialect().QuoteTable(table))
}

// batchLoader wraps the COPY loader in a transaction for each batch.
type batchLoader struct {
	session *session
	copier  *loader
}

func (s *session) NewBatchLoader(ctx context.Context, load connectors.Load) (connectors.BatchLoader, error) {
	copier, err := s.NewLoader(ctx, connectors.Load{Table: load.Table, Columns: load.Columns, KeepSequences: load.KeepSequences})
	if err != nil {
		return nil, err
	}
	return &batchLoader{session: s, copier: copier.(*loader)}, nil
}

// At a stricter isolation level, the workers' batches would fail one another.
// A deferred constraint would fail the whole batch at COMMIT, where an immediate one names the row.
const beginBatch = "BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL IMMEDIATE" + settings

func (l *batchLoader) CommitBatch(ctx context.Context, batch *record.Batch) (int64, []connectors.Refusal, error) {
	l.session.hasSavepoint = false
	if err := l.session.Run(ctx, beginBatch); err != nil {
		return 0, nil, err
	}

	var refused []connectors.Refusal
	count, err := l.copier.Load(ctx, batch, func(refusal connectors.Refusal) error {
		refused = append(refused, refusal)
		return nil
	})
	if err == nil {
		err = l.copier.Complete(ctx)
	}

	// Breaking off a COMMIT would leave its outcome unknown, and breaking off a ROLLBACK would keep the locks.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		return 0, nil, l.rollBack(ctx, err)
	}

	err = l.session.Commit(ctx)
	if err != nil && !errcode.CommitUnknown.Is(err) {
		return 0, nil, err
	}

	return count, refused, err
}

func (l *batchLoader) rollBack(ctx context.Context, cause error) error {
	l.copier.sender.failed = false
	if !l.session.Wire.IsClosed() {
		_ = l.session.Run(ctx, "ROLLBACK") // the cause says more
	}
	return cause
}
