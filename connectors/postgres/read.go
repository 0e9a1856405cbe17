package postgres

import (
	"context"

	"stevedore/connectors/record"
)

const beginReading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

func (s *session) Read(ctx context.Context, query string, _ record.Schema, use func([][]byte) error) error {
	if s.InTransaction() {
		return s.Stream(ctx, query, use)
	}
	err := s.Run(ctx, beginReading+settings)
	if err == nil {
		err = s.Stream(ctx, query, use)
	}
	if err != nil {
		return err
	}
	return s.Run(ctx, "ROLLBACK")
}

func (s *session) ExportSnapshot(ctx context.Context) (string, error) {
	if err := s.Run(ctx, beginReading+settings); err != nil {
		return "", err
	}
	result, err := s.Exec(ctx, "SELECT pg_export_snapshot()")
	return result.First.Text, err
}

func (s *session) UseSnapshot(ctx context.Context, name string) error {
	return s.Run(ctx, beginReading+"; SET TRANSACTION SNAPSHOT "+literal(record.TextValue(name))+settings)
}
