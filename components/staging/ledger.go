package staging

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/sqltext"
)

// loadLedger is one schema's part of the ledger: what it held when the run began, and what the run changes in it.
type loadLedger struct {
	node       builtinapi.Node
	connection string
	inSchema   string
	identity   ledger.Activity

	table     *ledger.Table  // nil in a rehearsal, until a run has made the ledger
	entries   []ledger.Entry // as the ledger had them
	updated   []ledger.Entry // old files with a new time or name
	nowLoaded []ledger.Entry // pending ones that count from now on
	records   ledger.Records // to be written with the entries; may be nil
}

func (g *loadLedger) destination(name string) tablewriter.Destination {
	return tablewriter.Destination{Location: tablewriter.Location{Connection: g.connection, Schema: g.inSchema, Table: name}}
}

// open reads the entries, and creates the ledger's table if there is none.
func (g *loadLedger) open(ctx context.Context) error {
	table := g.destination(ledger.TableName)
	table.Create = !g.node.Rehearsing()
	table.Key = ledger.Key
	return g.node.UseSession(ctx, g.connection, func(session connectors.Session) error {
		err := findOrCreate(ctx, g.node, session, &table, ledger.Columns())
		if err != nil || table.Found == nil {
			return err
		}
		g.table, err = ledger.Open(session.Dialect(), table.Found, g.identity)
		if err != nil {
			return err
		}
		g.entries, err = g.table.Entries(ctx, session)
		g.countCommittedMarks()
		return err
	})
}

// findOrCreate waits for another run that is creating the table.
func findOrCreate(
	ctx context.Context, node components.Node, session connectors.Session, table *tablewriter.Destination, columns record.Schema,
) (err error) {
	table.Found, err = session.Describe(ctx, table.Name())
	if err != nil || table.Found != nil {
		return err
	}
	if err := table.LockTable(ctx, node, session); err != nil {
		return err
	}
	return table.FindOrCreate(ctx, node, session, columns)
}

// lock keeps every other run of the activity out until this one has ended, and its entries count.
func (g *loadLedger) lock(ctx context.Context) error {
	title := "staging " + g.identity.Schema
	key := g.node.Location(g.connection).Address + " " + g.inSchema + " " + g.identity.ID()
	if err := g.node.LockWork(key, title); err != nil {
		return err
	}
	if g.node.Rehearsing() {
		return nil
	}

	needsRealTable := false
	err := g.node.UseSession(ctx, g.connection, func(session connectors.Session) error {
		needsRealTable = session.Dialect().Lock != nil && !session.Dialect().LocksByName
		return nil
	})
	if err != nil {
		return err
	}

	name := connectors.TableName{Schema: g.inSchema, Name: g.identity.LockTable()}
	if needsRealTable {
		name, err = g.createLockTable(ctx)
		if err != nil {
			return err
		}
	}

	return g.node.HoldLock(ctx, g.connection, name, title)
}

// createLockTable uses a session of its own, since the lock's session must see the table.
func (g *loadLedger) createLockTable(ctx context.Context) (connectors.TableName, error) {
	session, err := g.node.OpenSession(ctx, g.connection, false)
	if err != nil {
		return connectors.TableName{}, err
	}
	defer session.Close()

	table := g.destination(g.identity.LockTable())
	table.Create = true
	if err := table.FindOrCreate(ctx, g.node, session, record.Schema{{Name: "unused", Type: integer}}); err != nil {
		return connectors.TableName{}, err
	}
	return table.Found.Name, nil
}

// nextNumber returns the number of the first new entry.
func (g *loadLedger) nextNumber() int64 {
	if len(g.entries) == 0 {
		return 1
	}
	return g.entries[len(g.entries)-1].Number + 1
}

func (g *loadLedger) isForgotten(number int64) bool {
	return slices.ContainsFunc(g.entries, func(e ledger.Entry) bool { return e.Number == number && e.State == ledger.Forgotten })
}

// forgetAll is for a target table that has lost its rows. It also forgets the entries of other activities that fill the table.
func (g *loadLedger) forgetAll(ctx context.Context, session connectors.Session) error {
	for i := range g.entries {
		g.entries[i].State = ledger.Forgotten
		g.entries[i].Mark = ""
		g.entries[i].KeysSince = time.Time{}
	}

	g.nowLoaded = nil

	others, err := g.table.ActivitiesOnTarget(ctx, session)
	if err != nil {
		return err
	}
	if g.node.Rehearsing() || len(g.entries)+len(others) == 0 {
		return nil
	}

	statements := g.table.ForgetAllSQL(others)
	if !session.Dialect().DDLCommits {
		return execAll(ctx, session, statements)
	}

	// The new table will stay even if this run fails, so this must too.
	own, err := g.node.OpenSession(ctx, g.connection, false)
	if err != nil {
		return err
	}
	defer own.Close()

	return sqltext.Commit(ctx, own, statements...)
}

// write adds the deliveries as pending entries, which count once the whole run has succeeded.
func (g *loadLedger) write(ctx context.Context, deliveries []*delivery, attempt string) error {
	if g.node.Rehearsing() {
		return nil
	}

	run, _ := g.node.Variable("run_id")
	var written []ledger.Entry
	for _, d := range deliveries {
		d.Run, _ = strconv.ParseInt(run.Text, 10, 64) // 0 without a project
		d.State = ledger.Loaded
		written = append(written, d.Entry)
	}

	if len(written) > 0 {
		g.node.ExecOnSuccess(g.connection, g.table.ConfirmSQL(attempt, written)...)
	}

	g.mirror(slices.Concat(g.nowLoaded, written, g.updated))

	var updates []string
	for _, entry := range g.nowLoaded {
		updates = append(updates, g.table.MarkLoadedSQL(entry.Number))
	}

	for _, entry := range g.updated {
		updates = append(updates, g.table.UpdateFileSQL(entry)...)
	}

	return g.node.UseSession(ctx, g.connection, func(session connectors.Session) error {
		if err := execAll(ctx, session, updates); err != nil {
			return err
		}
		return g.table.Write(ctx, session, written, g.records, attempt)
	})
}

// mirror copies the changed entries into the project; or all of them, if the ledger is not as this project left it.
func (g *loadLedger) mirror(changed []ledger.Entry) {
	entries := map[int64]ledger.Entry{}
	for _, entry := range g.entries {
		entries[entry.Number] = entry
	}

	digestKey := "digest/" + g.mirrored(ledger.Entry{}).Key()
	savedDigest, err := g.node.LoadState(digestKey)
	if err != nil { // there is no project
		return
	}

	isCurrent := string(savedDigest) == digestOf(entries)
	for _, entry := range changed {
		entries[entry.Number] = entry
	}

	if !isCurrent {
		changed = slices.Collect(maps.Values(entries))
	}

	for _, entry := range changed {
		m := g.mirrored(entry)
		encoded, _ := json.Marshal(m) // it holds only plain values
		g.node.SaveState(m.Key(), encoded)
	}

	g.node.SaveState(digestKey, []byte(digestOf(entries)))
}

func (g *loadLedger) mirrored(entry ledger.Entry) ledger.Mirrored {
	var mark watermark.Mark
	_ = json.Unmarshal([]byte(entry.Mark), &mark) // a file has none
	return ledger.Mirrored{Entry: entry, Activity: g.identity, Watermark: mark.Value, Connection: g.connection, InSchema: g.inSchema}
}

func execAll(ctx context.Context, session connectors.Session, statements []string) error {
	for _, statement := range statements {
		if _, err := session.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// digestOf returns a JSON string that changes with any entry.
func digestOf(entries map[int64]ledger.Entry) string {
	digest := sha256.New()
	for _, number := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintln(digest, number, entries[number].State, entries[number].SHA256, entries[number].Run)
	}
	return fmt.Sprintf(`"%x"`, digest.Sum(nil))
}
