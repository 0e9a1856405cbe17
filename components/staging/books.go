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
	"stevedore/components/internal/target"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/ledger"
	"stevedore/internal/watermark"
)

// ledgerModel is a node whose only input has the ledger's columns, from which that table is created.
type ledgerModel struct{ components.Node }

type ledgerColumns struct{ components.Inlet }

func (ledgerModel) Input(string) components.Inlet { return ledgerColumns{} }
func (ledgerColumns) Schema() record.Schema       { return ledger.Columns() }

func (l *load) openLedger(ctx context.Context) error {
	table := target.Destination{Create: !l.Rehearsing(), Key: ledger.Key}
	table.Connection, table.Schema, table.Table = l.activity.Connection, l.activity.InSchema, ledger.TableName
	return l.withSession(ctx, func(session connectors.Session) (err error) {
		if err := table.FindOrCreate(ctx, ledgerModel{l.Node}, session); err != nil || table.Found == nil {
			return err
		}
		if l.book, err = ledger.Open(session.Dialect(), table.Found, l.identity); err == nil {
			l.entries, err = l.book.Entries(ctx, session)
		}
		return err
	})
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
	l.mirror(slices.Concat(written, l.touched))
	return l.withSession(ctx, func(session connectors.Session) error {
		for _, entry := range l.touched {
			if _, err := session.Exec(ctx, l.book.Touch(entry)); err != nil {
				return err
			}
		}
		return l.book.Write(ctx, session, written, l.activity.attempt)
	})
}

// mirror keeps the changed entries in the project; or all of them, if the ledger is not as this project left it.
func (l *load) mirror(changed []ledger.Entry) {
	entries := map[int64]ledger.Entry{}
	for _, entry := range l.entries {
		entries[entry.Number] = entry
	}
	digestKey := "digest/" + l.mirrored(ledger.Entry{}).Key()
	left, noProject := l.Kept(digestKey)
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
		l.Keep(m.Key(), encoded)
	}
	l.Keep(digestKey, []byte(digestOf(entries)))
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
