// Package bykey writes the SQL that reads, updates or deletes a few hundred rows by their keys. It needs no temporary table,
// so it runs in any transaction of any database.
package bykey

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// Oracle takes a list of 1,000 values, and SQLite an expression 1,000 deep.
const mostRows, mostBytes = 500, 256 << 10

// SQL writes about the rows of one table.
type SQL struct {
	Dialect connectors.Dialect
	Key     []connectors.Column
	// Set are the columns that an update may change.
	Set []connectors.Column
	// Keep names columns that an update sets to themselves, so that the database does not change them.
	Keep []string
}

// Row is a key as literals and, for an update, a literal for each column of Set. An empty one leaves the stored value.
type Row struct{ Key, Values []string }

// List gathers the rows of one statement.
type List struct {
	Rows  []Row
	bytes int
}

// Add appends a row.
func (l *List) Add(row Row) {
	l.Rows = append(l.Rows, row)
	for _, literal := range row.Values {
		l.bytes += len(literal)
	}
	for _, literal := range row.Key {
		l.bytes += len(literal) * (2 + len(row.Values)) // it is repeated for each value
	}
}

// IsFull tells whether the statement should be sent.
func (l *List) IsFull() bool { return len(l.Rows) >= mostRows || l.bytes >= mostBytes }

// Clear empties the list.
func (l *List) Clear() { *l = List{Rows: l.Rows[:0]} }

// Literal returns a value of a column's type as a loader would store it there.
func (s SQL) Literal(column connectors.Column, value record.Value) string {
	if value.Null {
		return "NULL"
	}
	if column.Literal != nil {
		return column.Literal(value)
	}

	isStoredAsText := s.Dialect.DecimalOrder != nil && (column.Check == nil || column.Untyped)
	if value.Type.Kind == record.Decimal && (isStoredAsText || record.IsNamedNumber([]byte(value.Text))) {
		value = record.TextValue(value.Text)
	}
	return s.Dialect.Literal(value)
}

// comparesTimeAsText tells a column whose times may be stored in any format.
func (s SQL) comparesTimeAsText(column connectors.Column) bool {
	return s.Dialect.TimeOrder != nil && column.Type.Kind.HasDate()
}

// KeyOf returns the literals of a key, none of whose values is NULL.
func (s SQL) KeyOf(valueOf func(part int) record.Value) []string {
	key := make([]string, len(s.Key))
	for i, column := range s.Key {
		key[i] = s.Literal(column, valueOf(i))
		if s.comparesTimeAsText(column) {
			key[i] = s.Dialect.TimeOrder(key[i])
		}
	}
	return key
}

func (s SQL) keyExpressions() []string {
	expressions := make([]string, len(s.Key))
	for i, column := range s.Key {
		expressions[i] = s.Dialect.Quote(column.Name)
		if s.comparesTimeAsText(column) {
			expressions[i] = s.Dialect.TimeOrder(expressions[i])
		}
	}
	return expressions
}

// tests returns the condition for each row.
func (s SQL) tests(rows []Row) []string {
	expressions := s.keyExpressions()
	tests, parts := make([]string, len(rows)), make([]string, len(expressions))
	for r, row := range rows {
		for i, expression := range expressions {
			parts[i] = expression + " = " + row.Key[i]
		}
		tests[r] = strings.Join(parts, " AND ")
	}
	return tests
}

// Condition is true of the stored rows that have any of the keys.
func (s SQL) Condition(rows []Row) string {
	var conditions []string
	for i, expression := range s.keyExpressions() {
		literals := make([]string, len(rows))
		for r, row := range rows {
			literals[r] = row.Key[i]
		}
		conditions = append(conditions, expression+" IN ("+strings.Join(slices.Compact(literals), ", ")+")")
	}

	// The lists alone would also take other combinations. They stay, since a server can test them far more quickly.
	if len(s.Key) > 1 {
		conditions = append(conditions, "("+strings.Join(s.tests(rows), " OR ")+")")
	}
	return strings.Join(conditions, " AND ")
}

// Update returns the statement that changes the rows, or "" if they set nothing.
func (s SQL) Update(table string, rows []Row) string {
	tests := s.tests(rows)
	var assignments []string
	for i, column := range s.Set {
		name := s.Dialect.Quote(column.Name)
		var cases strings.Builder
		for r, row := range rows {
			if row.Values[i] != "" {
				cases.WriteString(" WHEN " + tests[r] + " THEN " + row.Values[i])
			}
		}

		switch isAlike := !slices.ContainsFunc(rows, func(row Row) bool { return row.Values[i] != rows[0].Values[i] }); {
		case cases.Len() == 0:
		case isAlike:
			assignments = append(assignments, name+" = "+rows[0].Values[i])
		default:
			assignments = append(assignments, name+" = CASE"+cases.String()+" ELSE "+name+" END")
		}
	}

	if assignments == nil {
		return ""
	}

	for _, name := range s.Keep {
		assignments = append(assignments, s.Dialect.Quote(name)+" = "+s.Dialect.Quote(name))
	}
	return "UPDATE " + table + " SET " + strings.Join(assignments, ", ") + " WHERE " + s.Condition(rows)
}

var oneNumber = record.Schema{{Name: "n", Type: record.Type{Kind: record.Integer}}}

// CountStored returns how many rows of the table have each key. The database says what is equal, as it will in the update.
// Of keys that are equal to it, only the first is counted.
func (s SQL) CountStored(ctx context.Context, reader connectors.Reader, table string, rows []Row) ([]int64, error) {
	var query strings.Builder
	query.WriteString("SELECT CASE")
	for r, test := range s.tests(rows) {
		query.WriteString(" WHEN " + test + " THEN " + strconv.Itoa(r))
	}
	query.WriteString(" ELSE -1 END AS n FROM " + table + " WHERE " + s.Condition(rows))

	counts := make([]int64, len(rows))
	return counts, reader.Read(ctx, query.String(), oneNumber, func(cells [][]byte) error {
		r, err := strconv.Atoi(string(cells[0]))
		if err != nil || r < 0 || r >= len(rows) {
			return fmt.Errorf("%s has a row that the database takes for one of the keys, but not for any one of them", table)
		}
		counts[r]++
		return nil
	})
}

// Refusals asks the server which keys their columns cannot even be compared with, such as a UUID that is none,
// since one would make a whole statement fail. It returns the reason for each row, or nil.
func (s SQL) Refusals(ctx context.Context, session connectors.Session, from string, rows []Row) ([]error, error) {
	refusals := make([]error, len(rows))
	trier, canTry := builtinapi.Capability[connectors.StatementTrier](session)
	hasText := slices.ContainsFunc(s.Key, func(column connectors.Column) bool { return column.Type.Kind == record.Text })
	if !canTry || !hasText || len(rows) == 0 {
		return refusals, nil
	}

	_, refusal, err := trier.TryExec(ctx, "SELECT 1 FROM "+from+" WHERE 1 = 0 AND "+s.Condition(rows))
	if refusal == nil || len(rows) == 1 {
		refusals[0] = refusal
		return refusals, err
	}

	first, err := s.Refusals(ctx, session, from, rows[:len(rows)/2])
	if err != nil {
		return nil, err
	}

	second, err := s.Refusals(ctx, session, from, rows[len(rows)/2:])
	return append(first, second...), err
}
