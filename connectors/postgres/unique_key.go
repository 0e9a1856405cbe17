package postgres

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// uniqueKey finds in advance which rows a unique index will refuse. A refused COPY costs a round trip, and
// leaves its rows behind as dead ones, where one query finds every duplicate in a batch.
type uniqueKey struct {
	constraint string
	columns    []int // in the batch
	names      []string
	types      []string
	table      string // as FROM names it

	firstWith map[string]int
	key, text []byte
}

// What a row duplicates, unless that is an earlier row of its batch.
const notDuplicate, duplicateOfStored = -1, -2

// keyQuery lists the columns of a unique index, if = on them is sure to agree with it: no expression,
// condition, operator class or collation of its own, no trigger to change a row, and no stale snapshot.
const keyQuery = `
WITH unique_index AS (
	SELECT i.*, t.relkind FROM pg_index i JOIN pg_class t ON t.oid = indrelid
	WHERE indrelid = $1::regclass AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL
	AND indexrelid = (SELECT coalesce(pg_partition_root(c.oid), c.oid) FROM pg_class c
		JOIN pg_namespace s ON s.oid = relnamespace WHERE nspname = $2 AND relname = $3)
	AND NOT t.relrowsecurity AND NOT t.relhasrules AND has_table_privilege(indrelid, 'SELECT')
		AND current_setting('transaction_isolation') = 'read committed'
	AND NOT EXISTS (SELECT FROM pg_trigger WHERE NOT tgisinternal
		AND (tgrelid = indrelid OR tgrelid IN (SELECT relid FROM pg_partition_tree(indrelid))))
)
SELECT attname, format_type(atttypid, -1), opcdefault AND indcollation[n] = attcollation
	AND typnamespace = 'pg_catalog'::regnamespace AND typarray <> 0,
	(SELECT relname FROM pg_class WHERE oid = indexrelid), CASE relkind WHEN 'r' THEN 'ONLY ' ELSE '' END
FROM unique_index CROSS JOIN generate_series(0, indnkeyatts - 1) n JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n]
	JOIN pg_opclass c ON c.oid = indclass[n] JOIN pg_type t ON t.oid = atttypid
ORDER BY n`

// findUniqueKey returns nil if only the server can tell what the index refuses.
func (c catalog) findUniqueKey(ctx context.Context, table, index connectors.TableName, loaded []string) (*uniqueKey, error) {
	dialect := c.Dialect()
	parts, err := c.Rows(ctx, keyQuery, dialect.QuoteTable(table), index.Schema, index.Name)
	if err != nil || len(parts) == 0 {
		return nil, err
	}

	k := &uniqueKey{constraint: parts[0][3], table: parts[0][4] + dialect.QuoteTable(table), firstWith: map[string]int{}}
	for _, part := range parts {
		column := slices.Index(loaded, part[0])
		if column < 0 || part[2] != "t" {
			return nil, nil
		}
		k.columns = append(k.columns, column)
		k.names = append(k.names, part[0])
		k.types = append(k.types, part[1])
	}

	return k, nil
}

// markRepeats notes, for each row from the given one, the first earlier row with its key.
func (k *uniqueKey) markRepeats(batch *record.Batch, from int, duplicates []int) {
	clear(k.firstWith)
	for row := from; row < batch.Len(); row++ {
		if slices.ContainsFunc(k.columns, func(i int) bool { return batch.Columns[i].Nulls[row] }) {
			continue
		}

		k.key = k.key[:0]
		for _, i := range k.columns {
			k.text = batch.Columns[i].Format(k.text[:0], row)
			k.key = append(binary.AppendUvarint(k.key, uint64(len(k.text))), k.text...)
		}

		if first, seen := k.firstWith[string(k.key)]; seen {
			duplicates[row] = first
		} else {
			k.firstWith[string(k.key)] = row
		}
	}
}

// query asks which rows, from the given one, have a key that the table holds. Its subqueries keep the planner
// to the index, whatever the statistics say. Keys past the highest need no look-up, which suits sorted input.
func (k *uniqueKey) query(dialect connectors.Dialect, batch *record.Batch, from int) string {
	var arrays, aliases, matches []string
	for i, column := range k.columns {
		alias := "k" + strconv.Itoa(i)
		arrays = append(arrays, "(SELECT "+k.arrayOf(&batch.Columns[column], from)+"::"+k.types[i]+"[])::"+k.types[i]+"[]")
		aliases = append(aliases, alias)
		matches = append(matches, "t."+dialect.Quote(k.names[i])+" = sent."+alias)
	}
	return fmt.Sprintf(`SELECT n - 1 + %d FROM unnest(%s) WITH ORDINALITY sent (%s, n)
		WHERE CASE WHEN k0 <= (SELECT t.%[4]s FROM %[5]s t WHERE t.%[4]s IS NOT NULL ORDER BY 1 DESC LIMIT 1)
			THEN (SELECT true FROM %[5]s t WHERE %[6]s LIMIT 1) END`,
		from, strings.Join(arrays, ", "), strings.Join(aliases, ", "), dialect.Quote(k.names[0]), k.table, strings.Join(matches, " AND "))
}

func (k *uniqueKey) arrayOf(values *record.Column, from int) string {
	array := []byte{'{'}
	for row := from; row < values.Len(); row++ {
		if values.Nulls[row] {
			array = append(array, "NULL,"...)
			continue
		}
		k.text = values.Format(k.text[:0], row)
		array = append(appendQuoted(array, k.text), ',')
	}
	array[len(array)-1] = '}'
	return literal(record.TextValue(string(array)))
}

// refusal describes a duplicate as the server would.
func (k *uniqueKey) refusal(batch *record.Batch, row int) connectors.Refusal {
	values := make([]string, len(k.columns))
	for i, column := range k.columns {
		values[i] = batch.Columns[column].Value(row).Text
	}
	refusal := connectors.Refusal{Row: row}
	refusal.Err = errcode.DuplicateKey.Errorf(`duplicate key value violates unique constraint "%s". Key (%s)=(%s) already exists.`,
		k.constraint, strings.Join(k.names, ", "), strings.Join(values, ", "))
	if len(k.names) == 1 {
		refusal.Column = k.names[0]
	}
	return refusal
}
