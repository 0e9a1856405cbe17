package redshift

import (
	"context"
	"strings"
	"time"
	"unicode"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/sqltext"
)

// lock holds back readers too. Redshift has no weaker one, and without it two snapshots could each add the same key.
func lock(table connectors.TableName) string { return "LOCK " + connectors.Dialect{}.QuoteTable(table) }

// noteNames remembers every name and word in a statement, even inside a literal, since any may be a table that it changes.
func (t *transaction) noteNames(statement string, dialect connectors.Dialect) {
	const enough = 16 << 10 // the rest of a longer one is values
	if t.named == nil {
		t.named = map[string]bool{}
	}

	head := strings.ToLower(statement[:min(len(statement), enough)])
	for token := range sqltext.Tokens(head, dialect) {
		if token.Kind == sqltext.Identifier {
			t.named[token.Name()] = true
			continue
		}
		for word := range strings.FieldsFuncSeq(token.Text, separatesWords) {
			t.named[word] = true
		}
	}
}

func separatesWords(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' && r != '$'
}

// lateLock returns the table that a statement from lock would take after the snapshot was fixed, or nothing.
// It leaves out what another session could not count: a temporary table, and one that this transaction may have changed.
func (t *transaction) lateLock(statement string, dialect connectors.Dialect) string {
	table, isLock := strings.CutPrefix(statement, "LOCK ")
	if !isLock || !t.hasSnapshot {
		return ""
	}

	parts := quotedParts(table, dialect)
	if len(parts) < 2 {
		return ""
	}

	isTemporary := strings.HasPrefix(parts[0], "pg_temp")
	mayHaveChanged := t.named[strings.ToLower(parts[len(parts)-1])] || t.named["call"]
	if isTemporary || mayHaveChanged {
		return ""
	}

	return table
}

// quotedParts takes apart a name such as "schema"."table". It returns nil for any other SQL.
func quotedParts(sql string, dialect connectors.Dialect) (parts []string) {
	for token := range sqltext.Tokens(sql, dialect) {
		if token.Kind == sqltext.Identifier {
			parts = append(parts, token.Name())
		} else if !token.Is(".") {
			return nil
		}
	}
	return parts
}

// lockLate fails if a table has rows that the snapshot does not show, which an upsert would add again and a replace would leave.
func (s *session) lockLate(ctx context.Context, table string) error {
	count := "SELECT count(*) FROM " + table
	latest, err := s.countInOtherSession(ctx, count) // first, since the lock keeps out every other session
	if err != nil {
		return err
	}
	if err := s.Run(ctx, "LOCK "+table); err != nil {
		return err
	}

	seen, err := s.number(ctx, count)
	if err == nil && seen != latest {
		err = errcode.Deadlock.Errorf(
			"another session has written %s since this transaction began, and Redshift would not show it those rows; "+
				"run again, or load that table in a stage that commits by itself", table)
	}

	return err
}

// countInOtherSession returns -1 if another session keeps the table locked.
// That one may be waiting for this one, which the server could not see.
func (c *conn) countInOtherSession(ctx context.Context, query string) (count int64, err error) {
	second := &conn{settings: c.settings}
	if err := second.logIn(ctx); err != nil {
		return 0, err
	}
	defer second.Close()

	waiting, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	// The first may wait for a load, and then answer from a snapshot of before it.
	for i := 0; i < 2 && err == nil; i++ {
		count, err = second.number(waiting, query)
	}

	if err != nil && waiting.Err() != nil {
		return -1, ctx.Err()
	}

	return count, err
}
