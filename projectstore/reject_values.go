package projectstore

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"stevedore/connectors/record"
)

// A run may have millions of rejects, so they are stored and read without the reflection that other records can afford.

// appendStored adds the values of rejectNames.
func appendStored(args []any, r *Reject) []any {
	return append(args, r.Item, r.File, r.Line, r.Key, r.ContextID, r.Node, r.Field, r.Value, r.Code, r.Reason, r.Raw,
		listJSON(r.Row), listJSON(flagsOf(&r.Reject)), r.Layout, int64(r.Mark[0]), int64(r.Mark[1]))
}

// flagsOf joins the two lists that the column as_written holds: a reject's AsWritten, and its Unset as -1 for 0, -2 for 1 and so on.
func flagsOf(r *record.Reject) []int {
	flags := slices.Clip(r.AsWritten)
	for _, column := range r.Unset {
		flags = append(flags, ^column)
	}
	return flags
}

// flagsColumn reads them back.
type flagsColumn struct{ reject *record.Reject }

func (c flagsColumn) Scan(stored any) error {
	var flags []int
	err := asJSON(&flags).Scan(stored)
	c.reject.AsWritten = nil
	c.reject.Unset = nil
	for _, flag := range flags {
		if flag < 0 {
			c.reject.Unset = append(c.reject.Unset, ^flag)
		} else {
			c.reject.AsWritten = append(c.reject.AsWritten, flag)
		}
	}
	return err
}

// fixesColumn stores a reject's Fixes, as an empty text if it has none.
type fixesColumn struct{ fixes *[]record.FieldFix }

func (c fixesColumn) Value() (driver.Value, error) {
	if len(*c.fixes) == 0 {
		return "", nil
	}
	return asJSON(c.fixes).Value()
}

func (c fixesColumn) Scan(stored any) error {
	*c.fixes = nil
	if stored == "" {
		return nil
	}
	return asJSON(c.fixes).Scan(stored)
}

func listJSON[T *string | int](list []T) string {
	text, _ := json.Marshal(list) // it holds nothing that JSON cannot
	return string(text)
}

func insertRejects(tx *sql.Tx, run int64, rejects []Reject) (err error) {
	const perStatement = 20
	var insert *sql.Stmt // closed with the transaction
	var args []any
	for some := range slices.Chunk(rejects, perStatement) {
		args = args[:0]
		for i := range some {
			args = appendStored(args, &some[i])
			args = append(args, run)
		}

		if insert == nil || len(some) < perStatement {
			// With OR FAIL, SQLite keeps no journal to undo one statement. Any failure rolls back the transaction.
			row := ",(?" + strings.Repeat(",?", len(args)/len(some)-1) + ")"
			rows := strings.TrimPrefix(strings.Repeat(row, len(some)), ",")
			insert, err = tx.Prepare("INSERT OR FAIL INTO rejects (" + rejectNames + ", run) VALUES " + rows)
			if err != nil {
				return err
			}
		}

		if _, err := insert.Exec(args...); err != nil {
			return err
		}
	}

	return nil
}

// rowColumn reads a reject's Row.
type rowColumn struct{ row *[]*string }

func (c rowColumn) Scan(stored any) error {
	text, _ := stored.(string)
	*c.row = plainRow(text)
	if *c.row != nil {
		return nil
	}
	return asJSON(c.row).Scan(stored)
}

// plainRow reads a JSON array of strings and nulls that has no escape and no space between them. It returns nil for any other text.
func plainRow(text string) []*string {
	rest, isArray := strings.CutPrefix(text, "[")
	if !isArray || strings.Contains(text, `\`) || !utf8.ValidString(text) {
		return nil
	}

	values := make([]string, 0, strings.Count(text, `"`)/2)
	row := make([]*string, 0, cap(values))
	for more := true; more; rest, more = strings.CutPrefix(rest, ",") { // one value each time, until no comma follows
		if after, isNull := strings.CutPrefix(rest, "null"); isNull {
			row = append(row, nil)
			rest = after
			continue
		}

		inside, opened := strings.CutPrefix(rest, `"`)
		value, after, closed := strings.Cut(inside, `"`)
		if !opened || !closed {
			return nil
		}

		values = append(values, value)
		row = append(row, &values[len(values)-1])
		rest = after
	}

	if rest != "]" {
		return nil
	}

	return row
}
