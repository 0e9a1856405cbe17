package staging

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/incremental/watermark"
)

// tableModel is a node whose only input has the columns from which a table is created.
type tableModel struct {
	builtinapi.Node
	columns modelColumns
}

type modelColumns struct {
	components.Inlet
	schema record.Schema
}

func (m tableModel) Input(string) components.Inlet { return m.columns }
func (c modelColumns) Schema() record.Schema       { return c.schema }

func (l *load) openLedger(ctx context.Context) error {
	table := tablewriter.Destination{Create: !l.Rehearsing(), Key: ledger.Key}
	table.Connection = l.activity.Connection
	table.Schema = l.activity.InSchema
	table.Table = ledger.TableName
	return l.withSession(ctx, func(session connectors.Session) (err error) {
		if err := findOrCreate(ctx, tableModel{l.Node, modelColumns{schema: ledger.Columns()}}, &table, session); err != nil || table.Found == nil {
			return err
		}
		l.book, err = ledger.Open(session.Dialect(), table.Found, l.identity)
		if err == nil {
			l.entries, err = l.book.Entries(ctx, session)
			l.countCommittedMarks()
		}
		return err
	})
}

// findOrCreate waits for another run that is creating the table.
func findOrCreate(ctx context.Context, node components.Node, table *tablewriter.Destination, session connectors.Session) (err error) {
	table.Found, err = session.Describe(ctx, table.Name())
	if err != nil || table.Found != nil {
		return err
	}
	if err := table.LockIn(ctx, node, session); err != nil {
		return err
	}
	return table.FindOrCreate(ctx, node, session)
}

// lockActivity keeps every other run of the activity out until this one has ended, and its entries count.
func (l *load) lockActivity(ctx context.Context) error {
	connection, title := l.activity.Connection, "staging "+l.schema.Name
	if err := l.LockWork(l.Location(connection).Address+" "+l.activity.InSchema+" "+l.identity.ID(), title); err != nil || l.Rehearsing() {
		return err
	}
	var dialect connectors.Dialect
	err := l.withSession(ctx, func(session connectors.Session) error {
		dialect = session.Dialect()
		return nil
	})
	name := connectors.TableName{Schema: l.activity.InSchema, Name: l.identity.LockTable()}
	if err == nil && dialect.Lock != nil && !dialect.LocksByName {
		name, err = l.createLockTable(ctx, name)
	}
	if err != nil {
		return err
	}
	return l.HoldLock(ctx, connection, name, title)
}

// createLockTable uses a session of its own, since the lock's session must see the table.
func (l *load) createLockTable(ctx context.Context, name connectors.TableName) (connectors.TableName, error) {
	session, err := l.OpenSession(ctx, l.activity.Connection, false)
	if err != nil {
		return name, err
	}
	defer session.Close()
	table := tablewriter.Destination{Create: true}
	table.Connection = l.activity.Connection
	table.Schema = name.Schema
	table.Table = name.Name
	err = table.FindOrCreate(ctx, tableModel{l.Node, modelColumns{schema: record.Schema{{Name: "unused", Type: integer}}}}, session)
	if err != nil {
		return name, err
	}
	return table.Found.Name, nil
}

func (l *load) writeLedger(ctx context.Context) error {
	if l.Rehearsing() {
		return nil
	}
	run, _ := l.Variable("run_id")
	var written []ledger.Entry
	for _, d := range l.deliveries {
		d.Run, _ = strconv.ParseInt(run.Text, 10, 64) // 0 without a project
		d.State = ledger.Loaded
		written = append(written, d.Entry)
	}
	if len(written) > 0 {
		l.ExecOnSuccess(l.activity.Connection, l.book.Confirmation(l.activity.attempt, written)...)
	}
	l.mirror(slices.Concat(l.counted, written, l.touched))
	return l.withSession(ctx, func(session connectors.Session) error {
		for _, entry := range l.counted {
			if _, err := session.Exec(ctx, l.book.Counting(entry.Number)); err != nil {
				return err
			}
		}
		for _, entry := range l.touched {
			if err := execAll(ctx, session, l.book.Touch(entry)); err != nil {
				return err
			}
		}
		return l.book.Write(ctx, session, written, l.records, l.activity.attempt)
	})
}

func execAll(ctx context.Context, session connectors.Session, statements []string) error {
	for _, statement := range statements {
		if _, err := session.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// mirror keeps the changed entries in the project; or all of them, if the ledger is not as this project left it.
func (l *load) mirror(changed []ledger.Entry) {
	entries := map[int64]ledger.Entry{}
	for _, entry := range l.entries {
		entries[entry.Number] = entry
	}
	digestKey := "digest/" + l.mirrored(ledger.Entry{}).Key()
	left, noProject := l.LoadState(digestKey)
	if noProject != nil {
		return
	}
	isCurrent := string(left) == digestOf(entries)
	for _, entry := range changed {
		entries[entry.Number] = entry
	}
	if !isCurrent {
		changed = slices.Collect(maps.Values(entries))
	}
	for _, entry := range changed {
		m := l.mirrored(entry)
		encoded, _ := json.Marshal(m) // it holds only plain values
		l.SaveState(m.Key(), encoded)
	}
	l.SaveState(digestKey, []byte(digestOf(entries)))
}

func (l *load) mirrored(entry ledger.Entry) ledger.Mirrored {
	var mark watermark.Mark
	_ = json.Unmarshal([]byte(entry.Mark), &mark) // a file has none
	return ledger.Mirrored{Entry: entry, Activity: l.identity, Watermark: mark.Value, Connection: l.activity.Connection, InSchema: l.activity.InSchema}
}

// digestOf returns a JSON string that changes with any entry.
func digestOf(entries map[int64]ledger.Entry) string {
	digest := sha256.New()
	for _, number := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintln(digest, number, entries[number].State, entries[number].SHA256, entries[number].Run)
	}
	return fmt.Sprintf(`"%x"`, digest.Sum(nil))
}
