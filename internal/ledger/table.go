package ledger

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// TableName is the ledger's name in every database.
const TableName = "stevedore_ledger"

// Key is its primary key. Two runs that reach for one entry cannot both commit.
var Key = []string{"activity", "entry", "part"}

// An entry is the row whose part is 0. Its mark, which may be long, fills the name of parts 1 and up.
const nameLength = 1000

// Columns returns the table's definition.
func Columns() record.Schema {
	integer, text := record.Type{Kind: record.Integer}, func(length int) record.Type { return record.Type{Length: length} }
	return record.Schema{
		{Name: "activity", Type: text(20)}, {Name: "entry", Type: integer}, {Name: "part", Type: integer}, {Name: "name", Type: text(nameLength)},
		{Name: "byte_count", Type: integer}, {Name: "modified", Type: text(40)}, {Name: "sha256", Type: text(64)}, {Name: "row_count", Type: integer},
		{Name: "run_id", Type: integer}, {Name: "state", Type: text(10)}, {Name: "attempt", Type: text(30)}, {Name: "dropped_count", Type: integer},
	}
}

// Book is one activity's part of the ledger table.
type Book struct {
	activity string
	table    *connectors.Table
	columns  []connectors.Column // in the order of Columns
	dialect  connectors.Dialect
}

// Open returns an activity's book in a table that has been described.
func Open(dialect connectors.Dialect, table *connectors.Table, activity Activity) (*Book, error) {
	b, found := &Book{activity: activity.ID(), table: table, dialect: dialect}, connectors.SchemaOf(table.Columns)
	for _, field := range Columns() {
		at := found.Index(field.Name)
		if at < 0 {
			return nil, message.ColumnMismatch.Errorf("%s is not a Stevedore ledger: it has no column %q; rename it", table.Name, field.Name)
		}
		b.columns = append(b.columns, table.Columns[at])
	}
	return b, nil
}

// sql spells out a statement in which {table} is the ledger, {column} a column, and {this} the activity's rows.
func (b *Book) sql(format string, args ...any) string {
	names := []string{"{table}", b.dialect.QuoteTable(b.table.Name), "{this}", b.dialect.Quote(b.columns[0].Name) + " = '" + b.activity + "'"}
	for i, field := range Columns() {
		names = append(names, "{"+field.Name+"}", b.dialect.Quote(b.columns[i].Name))
	}
	return strings.NewReplacer(names...).Replace(fmt.Sprintf(format, args...))
}

// Entries returns the activity's entries, oldest first.
func (b *Book) Entries(ctx context.Context, session connectors.Session) ([]Entry, error) {
	reader, able := session.(connectors.Reader)
	if !able {
		return nil, fmt.Errorf("%w, so it cannot keep a ledger", message.ErrCannotRead)
	}
	schema := connectors.SchemaOf(b.columns)
	entries, marks := map[int64]*Entry{}, map[int64]*strings.Builder{}
	err := reader.Read(ctx, "SELECT "+b.dialect.QuoteAll(schema.Names())+b.sql(" FROM {table} WHERE {this} ORDER BY {entry}, {part}"), schema, func(cells [][]byte) error {
		number := func(i int) int64 {
			n, _ := strconv.ParseInt(string(cells[i]), 10, 64) // NULL is 0
			return n
		}
		if entry := number(1); number(2) == 0 {
			modified, _ := time.Parse(time.RFC3339Nano, string(cells[5])) // a table has none
			entries[entry] = &Entry{Number: entry, Name: string(cells[3]), Size: number(4), Modified: modified, SHA256: string(cells[6]), Rows: number(7), Run: number(8), State: string(cells[9]), Dropped: number(11)}
			marks[entry] = &strings.Builder{}
		} else if marks[entry] != nil {
			marks[entry].Write(cells[3])
		}
		return nil
	})
	var ordered []Entry
	for _, number := range slices.Sorted(maps.Keys(entries)) {
		entries[number].Mark = marks[number].String()
		ordered = append(ordered, *entries[number])
	}
	return ordered, err
}

// Write adds entries as pending, in place of any with their numbers. attempt must be letters and digits.
func (b *Book) Write(ctx context.Context, session connectors.Session, entries []Entry, attempt string) error {
	const listLength = 500
	batch := record.NewBatch(connectors.SchemaOf(b.columns))
	for some := range slices.Chunk(entries, listLength) {
		numbers := make([]string, len(some))
		for i, entry := range some {
			numbers[i] = strconv.FormatInt(entry.Number, 10)
			if err := b.appendEntry(batch, entry, attempt); err != nil {
				return fmt.Errorf("the ledger cannot hold %s: its name %w", entry.Name, err)
			}
		}
		if _, err := session.Exec(ctx, b.sql("DELETE FROM {table} WHERE {this} AND {entry} IN (%s)", strings.Join(numbers, ", "))); err != nil {
			return err
		}
	}
	if batch.Len() == 0 {
		return nil
	}
	return b.load(ctx, session, batch)
}

func (b *Book) appendEntry(batch *record.Batch, e Entry, attempt string) error {
	row := func(part int, name string, more ...string) error {
		cells := append([]string{b.activity, strconv.FormatInt(e.Number, 10), strconv.Itoa(part), name}, more...)
		for i := range batch.Columns {
			if i >= len(cells) || cells[i] == "" {
				batch.Columns[i].AppendNull()
			} else if err := batch.Columns[i].AppendText([]byte(cells[i])); err != nil {
				return err
			}
		}
		batch.EndRow(record.Origin{}, nil)
		return nil
	}
	modified := ""
	if !e.Modified.IsZero() {
		modified = e.Modified.UTC().Format(time.RFC3339Nano)
	}
	err := row(0, e.Name, strconv.FormatInt(e.Size, 10), modified, e.SHA256, strconv.FormatInt(e.Rows, 10), strconv.FormatInt(e.Run, 10), Pending, attempt, strconv.FormatInt(e.Dropped, 10))
	part := 0
	for piece := range slices.Chunk([]rune(e.Mark), nameLength) {
		if part++; err == nil {
			err = row(part, string(piece))
		}
	}
	return err
}

func (b *Book) load(ctx context.Context, session connectors.Session, batch *record.Batch) error {
	loader, err := session.NewLoader(ctx, connectors.Load{Table: b.table, Columns: b.columns, BatchSize: 1000})
	if err != nil {
		return err
	}
	if closer, ok := loader.(io.Closer); ok {
		defer closer.Close()
	}
	refuse := func(refusal connectors.Refusal) error {
		if message.DuplicateKey.Is(refusal.Err) {
			return message.Busy.Errorf("another run of this activity wrote the ledger at the same time, so this one was rolled back")
		}
		return fmt.Errorf("the ledger refused an entry: %w", refusal.Err)
	}
	if _, err = loader.Load(ctx, batch, refuse); err != nil {
		return err
	}
	if finisher, ok := loader.(connectors.Finisher); ok {
		_, err = finisher.Finish(ctx, refuse)
	}
	return err
}

// Confirmation returns the statements that make an attempt's entries count, and drop the marks that they outdate.
func (b *Book) Confirmation(attempt string, entries []Entry) []string {
	statements := []string{b.sql("UPDATE {table} SET {state} = '%s' WHERE {this} AND {attempt} = '%s' AND {state} = '%s'", Loaded, attempt, Pending)}
	for _, entry := range entries {
		if entry.Mark != "" {
			statements = append(statements, b.sql("DELETE FROM {table} WHERE {this} AND {part} > 0 AND {entry} < %d", entry.Number))
		}
	}
	return statements
}

// Touch returns the statement that notes a new time for a file whose contents are the same.
func (b *Book) Touch(entry Entry) string {
	return b.sql("UPDATE {table} SET {modified} = '%s' WHERE {this} AND {entry} = %d AND {part} = 0", entry.Modified.UTC().Format(time.RFC3339Nano), entry.Number)
}

// Forgetting returns the statement that has an entry's file loaded again. The entry stays, so that its rows can then be removed.
func (b *Book) Forgetting(entry int64) string {
	return b.sql("UPDATE {table} SET {state} = '%s' WHERE {this} AND {entry} = %d AND {part} = 0", Forgotten, entry)
}
