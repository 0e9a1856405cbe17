package sqlite

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// timeKeys lets an upsert find the stored rows whose key has a time in another format.
// A temporary table lists them: the key as a load writes it (k0, k1...), and as it is stored (s0, s1...).
type timeKeys struct {
	columns []int // of the key, among the load's
	lookup  *sqlite3.SQLiteStmt
	args    []driver.NamedValue
}

// canonicalPatterns spare most rows the call of a function.
var canonicalPatterns = map[record.Kind]string{
	record.Date: "????-??-??", record.Time: "??:??:??", record.Timestamp: "????-??-?? ??:??:??", record.TimestampTZ: "????-??-??T??:??:??Z",
}

// findTimeKeys returns nil if every stored key is written as the load would.
func (l *loader) findTimeKeys(ctx context.Context) (*timeKeys, error) {
	s := l.session
	dialect := l.session.Dialect()
	keys := &timeKeys{}
	var selected, differences, names, stored, listed, exact []string
	for i, name := range l.load.Key {
		at := slices.IndexFunc(l.load.Columns, func(c connectors.Column) bool { return c.Name == name })
		column := dialect.Quote(name)
		kind := l.load.Columns[at].Type.Kind
		canonical := column
		if isTime(kind) {
			canonical = fmt.Sprintf("CASE WHEN typeof(%s) = 'text' AND %[1]s NOT GLOB '%s' THEN %s(%[1]s, %[4]d) "+
				"ELSE %[1]s END", column, canonicalPatterns[kind], reformatFunction, kind)
			differences = append(differences, canonical+" <> "+column)
		}

		keys.columns = append(keys.columns, at)
		selected = append(selected, fmt.Sprintf("%s AS k%d, %s AS s%[2]d", canonical, i, column))
		names = append(names, fmt.Sprint("k", i))
		stored = append(stored, fmt.Sprint("s", i))
		listed = append(listed, fmt.Sprintf("k%d = ?%d", i, i+1))
		exact = append(exact, fmt.Sprintf("%s = ?%d", column, i+1))
	}

	if len(differences) == 0 {
		return nil, nil
	}

	table := dialect.QuoteTable(l.load.Table.Name)
	list := "stevedore_keys_" + rand.Text()[:8]
	err := s.run(ctx, fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT %s FROM %s WHERE %s; CREATE INDEX temp.%[1]s_index ON %[1]s (%[5]s)",
		list, strings.Join(selected, ", "), table, strings.Join(differences, " OR "), strings.Join(names, ", ")))
	if err != nil {
		return nil, err
	}

	s.temporaryTables = append(s.temporaryTables, list)
	found, err := s.list(ctx, "SELECT 1 FROM temp."+list+" LIMIT 1")
	if err != nil || len(found) == 0 {
		return nil, err
	}

	keys.lookup, err = l.compile(ctx, fmt.Sprintf("SELECT %s FROM temp.%s WHERE %s UNION ALL SELECT %s FROM %s WHERE %s",
		strings.Join(stored, ", "), list, strings.Join(listed, " AND "), dialect.QuoteAll(l.load.Key), table, strings.Join(exact, " AND ")))
	return keys, err
}

var errKeyInTwoFormats = errcode.DuplicateKey.Errorf(
	"the table has this key more than once, with its time spelled in different ways; delete all but one of those rows")

// useStoredFormat gives a row's key the format under which it is stored. It returns how many stored rows have that key, up to 2.
func (k *timeKeys) useStoredFormat(row []driver.NamedValue) (matches int, err error) {
	k.args = k.args[:0]
	for i, column := range k.columns {
		k.args = append(k.args, driver.NamedValue{Ordinal: i + 1, Value: row[column].Value})
	}

	rows, err := k.lookup.QueryContext(context.Background(), k.args)
	if err != nil {
		return 0, err
	}
	defer rows.Close()

	clear(rows.(*sqlite3.SQLiteRows).DeclTypes()) // or the driver would parse the times
	stored := make([]driver.Value, len(k.columns))
	for ; matches < 2; matches++ {
		err := rows.Next(stored)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, err
		}
		for i, column := range k.columns {
			row[column].Value = stored[i]
		}
	}

	return matches, nil
}
