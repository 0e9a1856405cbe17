package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"sync"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/sqltext"
)

// A worker may be paused, and go on after another has taken its place. So it is not enough to ask whether its transaction has
// committed: it must also be kept from committing later.
//
// The worker publishes a new id, and then adds a row with that key in the transaction. Whoever takes over tries to add a row with
// the same key. Only one of the two rows can ever commit, and the one that is there tells which.

const (
	// guardDays is how long a row is kept. An id has its time in it, so that the lack of an old row is never taken for an answer.
	guardDays                     = 35
	guardCommitted, guardFenced   = "1", "0"
	guardIDLength, guardTimeWidth = 37, 11
)

// Guards knows the guard table of each database that a worker has written to. Any goroutine may use it.
type Guards struct {
	tables sync.Map // of guardTable, by URL
}

type guardTable struct {
	name    connectors.TableName
	checked time.Time
}

// assign gives a transaction that is about to commit its id.
func (g *Guards) assign(ctx context.Context, s *session, transaction *history.PendingTransaction) error {
	if definer, ok := s.Session.(connectors.TableDefiner); ok && definer.DDLRules().UnenforcedKeys {
		return errcode.NotForWorkers.Errorf("%s enforces no key, so a worker's commit cannot be guarded there, and could be made twice; "+
			"leave workers empty, and use parallel or jobs", s.database.Driver.Title)
	}

	table, err := g.tableOf(ctx, s)
	if err != nil {
		return err
	}

	transaction.ID = guardPrefix(time.Now()) + rand.Text()
	transaction.Guard = &table
	s.guard = insertGuard(s.Dialect(), *transaction, guardCommitted)
	return nil
}

func guardPrefix(moment time.Time) string { return fmt.Sprintf("%0*d", guardTimeWidth, moment.Unix()) }

func insertGuard(dialect connectors.Dialect, transaction history.PendingTransaction, outcome string) string {
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s, %s)", dialect.QuoteTable(*transaction.Guard),
		dialect.QuoteAll([]string{"id", "committed"}), dialect.Literal(record.TextValue(transaction.ID)), outcome)
}

func (g *Guards) tableOf(ctx context.Context, s *session) (connectors.TableName, error) {
	if s.Dialect().Lock == nil { // the transaction has the whole database, so no other session could make the table
		return readyGuardTable(ctx, s.Session)
	}

	if known, ok := g.tables.Load(s.database.URL); ok && time.Since(known.(guardTable).checked) < time.Hour {
		return known.(guardTable).name, nil
	}

	other, err := s.database.Open(ctx, false)
	if err != nil {
		return connectors.TableName{}, err
	}
	defer other.Close()

	name, err := readyGuardTable(ctx, other)
	if err == nil {
		g.tables.Store(s.database.URL, guardTable{name: name, checked: time.Now()})
	}
	return name, err
}

// readyGuardTable finds or creates the table, and deletes its old rows.
func readyGuardTable(ctx context.Context, session connectors.Session) (connectors.TableName, error) {
	dialect, name := session.Dialect(), connectors.TableName{Name: connectors.GuardTable}
	found, err := session.Describe(ctx, name)
	if err != nil {
		return name, err
	}

	if found == nil {
		create := fmt.Sprintf("CREATE TABLE %s (%s VARCHAR(%d) NOT NULL, %s INTEGER NOT NULL, PRIMARY KEY (%[2]s)%[5]s)",
			dialect.QuoteTable(name), dialect.Quote("id"), guardIDLength, dialect.Quote("committed"), dialect.KeySuffix)
		_, createErr := session.Exec(ctx, create)
		found, _ = session.Describe(ctx, name) // another worker may have been quicker
		if found == nil {
			return name, errcode.Of(createErr).Errorf("a worker guards each commit by a row in %s, which it could not create: %w; "+
				"have it made with: %s", name, createErr, create)
		}
	}

	oldest := dialect.Literal(record.TextValue(guardPrefix(time.Now().AddDate(0, 0, -guardDays))))
	_, _ = session.Exec(ctx, "DELETE FROM "+dialect.QuoteTable(found.Name)+" WHERE "+dialect.Quote("id")+" < "+oldest) // they do no harm
	return found.Name, nil
}

// guard does what must come between a worker's record of a pending commit and the commit itself.
func (t *Transaction) guard(ctx context.Context) error {
	c := t.coordinator
	if c.Guards == nil {
		return nil
	}
	if err := c.Publish(); err != nil {
		return errcode.CommitFailed.Errorf("the commit could not be put on record: %w", err)
	}

	for _, s := range t.sessions {
		if s.guard == "" {
			continue
		}
		if _, err := s.Exec(ctx, s.guard); err != nil {
			c.Guards.tables.Delete(s.database.URL) // it may have been dropped
			_ = c.Publish()                        // if another worker has taken over, this finds out, and cancels the call
			return fmt.Errorf("connection %s: the commit could not be guarded: %w", s.database.Name, err)
		}
	}

	return nil
}

// fence tells whether a guarded transaction has committed. If it has not, it never will.
// It waits for a transaction that has added its row, and is still open.
func fence(ctx context.Context, database connect.Database, transaction history.PendingTransaction) (committed bool, err error) {
	began, _ := strconv.ParseInt(transaction.ID[:guardTimeWidth], 10, 64)
	const margin = 2 // days, by which the machines' clocks may differ
	if time.Unix(began, 0).AddDate(0, 0, guardDays-margin).Before(time.Now()) {
		return false, errcode.CommitUnknown.Errorf("a worker stopped during a commit so long ago that %s no longer tells how that ended",
			transaction.Guard)
	}

	session, err := database.Open(ctx, false)
	if err != nil {
		return false, err
	}

	dialect := session.Dialect()
	insertErr := sqltext.Commit(ctx, session, insertGuard(dialect, transaction, guardFenced))
	_ = session.Close() // it has committed, or is to roll back
	if insertErr == nil {
		return false, nil
	}

	session, err = database.Open(ctx, true)
	if err != nil {
		return false, err
	}
	defer session.Close()

	if table, err := session.Describe(ctx, *transaction.Guard); table == nil && err == nil {
		if dialect.Lock == nil { // the transaction would have made it, and no other can be open
			return false, nil
		}
		return false, errcode.CommitUnknown.Errorf("a worker stopped during a commit, and the table %s is gone", transaction.Guard)
	}

	found, err := session.Exec(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s = %s", dialect.Quote("committed"),
		dialect.QuoteTable(*transaction.Guard), dialect.Quote("id"), dialect.Literal(record.TextValue(transaction.ID))))
	if err != nil || found.Rows == 0 {
		return false, cmp.Or(err, insertErr)
	}
	return found.First.Text == guardCommitted, nil
}
