package connectortest_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"stevedore/connectors"
	"stevedore/connectors/connectortest"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/connectors/sqlite"
	"stevedore/internal/sqltext"
)

// backtickSession is SQLite with names in backticks. It refuses double quotes around a name, as MySQL would.
type backtickSession struct {
	connectors.Session
	reader connectors.Reader
}

func openWithBackticks(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
	session, err := sqlite.Driver().Open(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	return backtickSession{session, session.(connectors.Reader)}, nil
}

func (s backtickSession) Dialect() connectors.Dialect {
	dialect := s.Session.Dialect()
	dialect.QuoteName = func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
	return dialect
}

func (s backtickSession) checkQuotes(sql string) error {
	for token := range sqltext.Tokens(sql, s.Dialect()) {
		if token.Text[0] == '"' {
			return errcode.SQLFailed.Errorf("a name is in double quotes: %s", sql)
		}
	}
	return nil
}

func (s backtickSession) Exec(ctx context.Context, statement string) (connectors.Result, error) {
	if err := s.checkQuotes(statement); err != nil {
		return connectors.Result{}, err
	}
	return s.Session.Exec(ctx, statement)
}

func (s backtickSession) DescribeQuery(ctx context.Context, query string) (record.Schema, error) {
	if err := s.checkQuotes(query); err != nil {
		return nil, err
	}
	return s.reader.DescribeQuery(ctx, query)
}

func (s backtickSession) Read(ctx context.Context, query string, schema record.Schema, use func([][]byte) error) error {
	if err := s.checkQuotes(query); err != nil {
		return err
	}
	return s.reader.Read(ctx, query, schema, use)
}

func TestADriverThatIsNotBuiltInPassesWithItsOwnQuotes(t *testing.T) {
	connectortest.Run(t, connectortest.Subject{
		Driver: connectors.Driver{Kind: "backticks", Title: "Backticks", File: true, Open: openWithBackticks},
		URL:    "backticks:" + filepath.Join(t.TempDir(), "test.db"),
	})
}
