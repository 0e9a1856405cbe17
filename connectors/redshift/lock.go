package redshift

import (
	"context"
	"regexp"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// lock holds back readers too. Redshift has no weaker one, and without it two snapshots could each add the same key.
func lock(table connectors.TableName) string { return "LOCK " + connectors.Dialect{}.QuoteTable(table) }

const quotedName = `"(?:[^"]|"")*"`

var (
	ownLock = regexp.MustCompile(`^LOCK ((?:` + quotedName + `\.)+(` + quotedName + `))$`)
	anyName = regexp.MustCompile(quotedName + `|[\pL\pN_$]+`)
)

func folded(name string) string { return strings.ToLower(strings.Trim(name, `"`)) }

// noteNames remembers which tables a statement may change.
func (t *transaction) noteNames(statement string) {
	const enough = 16 << 10 // the rest of a longer one is values
	if t.named == nil {
		t.named = map[string]bool{}
	}
	for _, name := range anyName.FindAllString(statement[:min(len(statement), enough)], -1) {
		t.named[folded(name)] = true
	}
}

// lateLock returns the table that a statement locks after the snapshot was fixed, or nothing.
// It leaves out what another session could not count: a temporary table, and one that this transaction may have changed.
func (t *transaction) lateLock(statement string) string {
	parts := ownLock.FindStringSubmatch(statement)
	if parts == nil || !t.hasSnapshot {
		return ""
	}
	table, name := parts[1], folded(parts[2])
	if strings.HasPrefix(table, `"pg_temp`) || t.named[name] || t.named["call"] {
		return ""
	}
	return table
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
		err = errcode.Deadlock.Errorf("another session has written %s since this transaction began, and Redshift would not show it those rows; "+
			"run again, or load that table in a stage that commits by itself", table)
	}
	return err
}

// countInOtherSession returns -1 if another session keeps the table locked. That one may be waiting for this one, which the server could not see.
func (s *session) countInOtherSession(ctx context.Context, query string) (count int64, err error) {
	second := &session{settings: s.settings}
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
