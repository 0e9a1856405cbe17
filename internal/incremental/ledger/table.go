package ledger

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

// TableName is the ledger's name in every database.
const TableName = "stevedore_ledger"

// Key is its primary key.
var Key = []string{"activity", "entry", "part"}

// An entry is the row whose part is 0. Its mark, which may be long, fills the name of parts 1 and up.
// Part -1 has its KeysSince, and the parts below that have its records, in base 64.
// Entry 0 has only a part -1, whose name is the activity's target table.
const (
	nameLength = 1000
	keysPart   = -1
)

// The positions of the table's columns.
const (
	activityAt = iota
	entryAt
	partAt
	nameAt
	sizeAt
	modifiedAt
	sha256At
	rowsAt
	runAt
	stateAt
	attemptAt
	droppedAt
)

// Columns returns the table's definition.
func Columns() record.Schema {
	integer := record.Type{Kind: record.Integer}
	text := func(length int) record.Type { return record.Type{Length: length} }
	return record.Schema{
		activityAt: {Name: "activity", Type: text(20)},
		entryAt:    {Name: "entry", Type: integer},
		partAt:     {Name: "part", Type: integer},
		nameAt:     {Name: "name", Type: text(nameLength)},
		sizeAt:     {Name: "byte_count", Type: integer},
		modifiedAt: {Name: "modified", Type: text(40)},
		sha256At:   {Name: "sha256", Type: text(64)},
		rowsAt:     {Name: "row_count", Type: integer},
		runAt:      {Name: "run_id", Type: integer},
		stateAt:    {Name: "state", Type: text(10)},
		attemptAt:  {Name: "attempt", Type: text(30)},
		droppedAt:  {Name: "dropped_count", Type: integer},
	}
}

// Table is one activity's part of the ledger table.
type Table struct {
	activity string
	target   string // in lower case; empty for the staging table
	table    *connectors.Table
	columns  []connectors.Column // in the order of Columns
	dialect  connectors.Dialect
	// namesTarget says that Entries found the activity's entry 0.
	namesTarget bool
}

// Open returns an activity's part of the ledger table, which the caller has described.
func Open(dialect connectors.Dialect, table *connectors.Table, activity Activity) (*Table, error) {
	t := &Table{activity: activity.ID(), target: strings.ToLower(activity.Target), table: table, dialect: dialect}
	found := connectors.SchemaOf(table.Columns)
	for _, field := range Columns() {
		at := found.Index(field.Name)
		if at < 0 {
			return nil, errcode.ColumnMismatch.Errorf("%s is not a Stevedore ledger: it has no column %q; rename it",
				table.Name, field.Name)
		}
		t.columns = append(t.columns, table.Columns[at])
	}
	return t, nil
}

// sql spells out a statement in which {table} is the ledger, {column} a column, and {this} the activity's rows.
func (t *Table) sql(format string, args ...any) string {
	ownRows := t.dialect.Quote(t.columns[activityAt].Name) + " = '" + t.activity + "'"
	names := []string{"{table}", t.dialect.QuoteTable(t.table.Name), "{this}", ownRows}
	for i, field := range Columns() {
		names = append(names, "{"+field.Name+"}", t.dialect.Quote(t.columns[i].Name))
	}
	return strings.NewReplacer(names...).Replace(fmt.Sprintf(format, args...))
}

// Entries returns the activity's entries, oldest first.
func (t *Table) Entries(ctx context.Context, session connectors.Session) ([]Entry, error) {
	reader, able := session.(connectors.Reader)
	if !able {
		return nil, fmt.Errorf("%w, so it cannot keep a ledger", errcode.ErrCannotRead)
	}

	schema := connectors.SchemaOf(t.columns)
	var entries []Entry
	var keysSince time.Time
	t.namesTarget = false
	query := "SELECT " + t.dialect.QuoteAll(schema.Names()) +
		t.sql(" FROM {table} WHERE {this} AND {part} >= %d ORDER BY {entry}, {part}", keysPart)
	marks := map[int64]*strings.Builder{}
	err := reader.Read(ctx, query, schema, func(cells [][]byte) error {
		number := func(i int) int64 {
			n, _ := strconv.ParseInt(string(cells[i]), 10, 64) // NULL is 0
			return n
		}
		modified, _ := time.Parse(time.RFC3339Nano, string(cells[modifiedAt])) // a table has none
		switch entry, part := number(entryAt), number(partAt); {
		case entry == 0:
			t.namesTarget = true
		case part == keysPart:
			keysSince = modified
		case part == 0:
			entries = append(entries, Entry{
				Number:    entry,
				Name:      string(cells[nameAt]),
				Size:      number(sizeAt),
				Modified:  modified,
				SHA256:    string(cells[sha256At]),
				Rows:      number(rowsAt),
				Run:       number(runAt),
				State:     string(cells[stateAt]),
				Attempt:   string(cells[attemptAt]),
				Dropped:   number(droppedAt),
				KeysSince: keysSince,
			})
			marks[entry] = &strings.Builder{}
			keysSince = time.Time{}
		case marks[entry] != nil:
			marks[entry].Write(cells[nameAt])
		}

		return nil
	})
	for i := range entries {
		entries[i].Mark = marks[entries[i].Number].String()
	}

	return entries, err
}

// Records returns those that were written with an entry, in no set order.
func (t *Table) Records(ctx context.Context, session connectors.Session, entry int64) spool.Chunks {
	return func(use func([]byte) error) error {
		var chunk []byte
		query := t.sql("SELECT {name} FROM {table} WHERE {this} AND {entry} = %d AND {part} < %d", entry, keysPart)
		return session.(connectors.Reader).Read(ctx, query, record.Schema{t.columns[nameAt].Field}, func(cells [][]byte) (err error) {
			chunk, err = base64.StdEncoding.AppendDecode(chunk[:0], cells[0])
			if err != nil {
				return errcode.ColumnMismatch.Errorf("entry %d of the ledger is damaged: %w", entry, err)
			}
			return use(chunk)
		})
	}
}

// OtherLoads returns the load ids that other activities gave to files, by the files' SHA-256.
func (t *Table) OtherLoads(ctx context.Context, session connectors.Session, wanted map[string]bool) (map[string][]string, error) {
	loads := map[string][]string{}
	schema := record.Schema{t.columns[activityAt].Field, t.columns[entryAt].Field, t.columns[sha256At].Field}
	query := t.sql("SELECT {activity}, {entry}, {sha256} FROM {table} WHERE {activity} <> '%s' AND {part} = 0 AND {state} <> '%s'",
		t.activity, Forgotten)
	return loads, session.(connectors.Reader).Read(ctx, query, schema, func(cells [][]byte) error {
		if digest := string(cells[2]); wanted[digest] {
			loads[digest] = append(loads[digest], fmt.Sprintf("%s-%s", cells[0], cells[1]))
		}
		return nil
	})
}

// ConfirmSQL returns the statements that make an attempt's entries count, and drop the marks that they outdate.
func (t *Table) ConfirmSQL(attempt string, entries []Entry) []string {
	statements := []string{
		t.sql("UPDATE {table} SET {state} = '%s' WHERE {this} AND {attempt} = '%s' AND {state} = '%s'", Loaded, attempt, Pending),
	}
	for _, entry := range entries {
		if entry.Mark != "" {
			dropOlderMarks := t.sql("DELETE FROM {table} WHERE {this} AND {part} <> 0 AND {entry} > 0 AND {entry} < %d", entry.Number)
			statements = append(statements, dropOlderMarks)
		}
	}
	return statements
}

// UpdateFileSQL returns the statements that note a new time or name for a file whose contents are the same.
func (t *Table) UpdateFileSQL(entry Entry) []string {
	where := t.sql(" WHERE {this} AND {entry} = %d AND {part} = 0", entry.Number)
	return []string{
		t.sql("UPDATE {table} SET {modified} = '%s'", formatTime(entry.Modified)) + where,
		t.sql("UPDATE {table} SET {name} = ") + t.dialect.Literal(record.TextValue(entry.Name)) + where,
	}
}

func formatTime(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.UTC().Format(time.RFC3339Nano)
}

// ActivitiesOnTarget returns the other activities that have loaded the same target table.
func (t *Table) ActivitiesOnTarget(ctx context.Context, session connectors.Session) (ids []string, err error) {
	query := t.sql("SELECT {activity}, {name} FROM {table} WHERE {entry} = 0")
	err = session.(connectors.Reader).Read(ctx, query, record.Schema{t.columns[activityAt].Field, t.columns[nameAt].Field},
		func(cells [][]byte) error {
			if id := string(cells[0]); id != t.activity && string(cells[1]) == t.target {
				ids = append(ids, id)
			}
			return nil
		})
	return ids, err
}

// ForgetAllSQL returns the statements for a table that has lost every row, of this activity and of its ActivitiesOnTarget.
func (t *Table) ForgetAllSQL(others []string) (statements []string) {
	for _, id := range append(slices.Clip(others), t.activity) {
		own := t.sql(" WHERE {entry} > 0 AND {activity} = ") + t.dialect.Literal(record.TextValue(id))
		statements = append(statements,
			t.sql("DELETE FROM {table}")+own+t.sql(" AND {part} <> 0"),
			t.sql("UPDATE {table} SET {state} = '%s'", Forgotten)+own)
	}
	return statements
}

// MarkLoadedSQL returns the statement that makes a pending entry count, although its run has not succeeded.
func (t *Table) MarkLoadedSQL(entry int64) string {
	return t.sql("UPDATE {table} SET {state} = '%s' WHERE {this} AND {entry} = %d AND {part} = 0", Loaded, entry)
}

// ForgetSQL returns the statement that has an entry's file loaded again. The entry stays, so that its rows can then be removed.
func (t *Table) ForgetSQL(entry int64) string {
	return t.sql("UPDATE {table} SET {state} = '%s' WHERE {this} AND {entry} = %d AND {part} = 0", Forgotten, entry)
}
