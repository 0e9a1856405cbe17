package table

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/sqltext"
)

// watermarkOptions is the properties of Read table that only a watermark needs.
type watermarkOptions struct {
	LookBackRows    int    `json:"look_back_rows"`
	LookBackMinutes int    `json:"look_back_minutes"`
	TakeChangedRows bool   `json:"take_changed_rows"`
	OnChange        string `json:"on_change"`
	AfterFailure    string `json:"after_failure"`
}

// incrementalRead is the query of a source with a watermark. The server says where each row stands, since only it knows its collations.
type incrementalRead struct {
	watermarkOptions
	connection string
	selection  *selection

	column          record.Field
	order           ordering
	conditionDigest string
	reading         *watermark.Scan
	cursors         []*cursor

	nextFloor string // as a literal; empty is below every value
	filter    *newRowFilter
	// hasRestarted says that no row is left at the mark's value or above it, as if the values had started again.
	// keepsSameMark says that on_change is same_mark, which overrules such doubts.
	hasRestarted, keepsSameMark bool
}

// cursor is a watermark.Cursor while its rows are read.
type cursor struct {
	*watermark.Cursor
	floor, value string // as literals, or empty
	basis        *watermark.Fingerprinter
	ties         watermark.Format1Ties
	comparison   *watermark.Comparison // nil if it has no fingerprint to compare with

	// unknownTies are the rows at a format 1 mark's value that it does not know.
	unknownTies []int64

	wantsRow bool // the present one
	// followsLateRow has the rest sent again, since a late row may have overwritten one of them.
	followsLateRow bool
}

func markError(format string, args ...any) error {
	return components.ErrorIn("watermark", errcode.InvalidValue.Errorf(format, args...))
}

// HasWatermark lets a script be checked before it runs.
func (r *reader) HasWatermark() bool { return r.Watermark != "" }

// findMarks asks how far each of the source's targets has got.
func (r *reader) findMarks(ctx context.Context, node components.Node) (err error) {
	in, host := r.incremental, builtinapi.Of(node)
	if in == nil || node.Designing() {
		r.incremental = nil
		return nil
	}

	request := watermark.Request{
		Connection: r.Connection, Origin: r.origin, Column: in.column.Name, Condition: r.condition,
		OnChange: r.OnChange, AfterFailure: r.AfterFailure, TakesChanged: r.TakeChangedRows, IsDate: in.column.Type.Kind == record.Date,
		Format1Key: watermark.Format1Key(r.Connection, host.OverrideURL(r.Connection), host.NodePath(), r.identity, in.column.Name),
	}
	next := watermark.Mark{Node: host.NodePath(), Table: r.origin, Column: in.column.Name}
	next.Progress = watermark.Progress{Version: rand.Text(), Columns: r.schema.Names()}
	if r.table != nil {
		request.Table = r.table.Name
		if !slices.ContainsFunc(r.table.Key, func(name string) bool { return r.schema.Index(name) < 0 }) {
			next.Progress.Key = r.table.Key
		}
	}

	in.conditionDigest = r.describeCondition(&request, node.Variable)
	next.Progress.ConditionDigest = in.conditionDigest
	in.reading, err = host.OpenWatermarks(ctx, request, next)
	if err != nil {
		return components.ErrorIn("watermark", err)
	}

	r.origin = in.reading.Origin
	in.keepsSameMark = r.OnChange == watermark.SameMark
	if slices.Contains(sqltext.Words(r.all, r.dialect), "ORDER") { // the user has said which row comes last
		in.reading.InOrder = false
	}
	if err := in.chooseOrdering(ctx, node); err != nil {
		return err
	}

	for _, stored := range in.reading.Cursors {
		if err := in.addCursor(node, stored); err != nil {
			return err
		}
	}

	return nil
}

// chooseOrdering decides how values compare. A column of text is one of times if it held any when its first value was read.
func (in *incrementalRead) chooseOrdering(ctx context.Context, node components.Node) (err error) {
	in.order = newOrdering(in.selection.dialect, in.column, false)
	if in.order.mayHoldTimes {
		var holdsTimes bool
		holdsTimes, err = in.holdsTimes(ctx, node)
		if holdsTimes {
			in.order = newOrdering(in.selection.dialect, in.column, true)
		}
	}

	next := &in.reading.Next.Progress
	next.Types = []record.Type{in.order.field.Type}
	for _, name := range next.Key {
		next.Types = append(next.Types, record.Type{Kind: in.selection.schema[in.selection.schema.Index(name)].Type.Kind})
	}

	return err
}

func (in *incrementalRead) holdsTimes(ctx context.Context, node components.Node) (found bool, err error) {
	for _, c := range in.reading.Cursors {
		if c.Mark.Value != nil {
			types := c.Mark.Progress.Types
			return len(types) > 0 && types[0].Kind.HasDate(), nil
		}
	}
	asTime := in.selection.dialect.TimeOrder(in.selection.dialect.Quote(in.column.Name))
	err = node.UseSession(ctx, in.connection, func(session connectors.Session) (err error) {
		found, err = in.selection.hasRow(ctx, session.(connectors.Reader), asTime+" IS NOT NULL")
		return err
	})
	return found, err
}

func (in *incrementalRead) addCursor(node components.Node, stored *watermark.Cursor) (err error) {
	mark := &stored.Mark
	mark.FillFrom(in.reading.Next)

	if mark.Value == nil {
		mark.Progress.Types = in.reading.Next.Progress.Types
	}

	if old := mark.Progress.Types; len(old) > 0 && !watermark.KeepsOrder(old[0].Kind, in.order.field.Type.Kind) {
		return markError("%s was %s and is now %s, which has another order; start again with `stevedore watermarks reset`",
			in.column.Name, old[0], in.column.Type)
	}

	c := &cursor{Cursor: stored, ties: mark.Format1Ties()}
	in.cursors = append(in.cursors, c)
	c.basis, err = watermark.NewFingerprinter(mark.Progress, in.selection.schema)
	if err != nil {
		return components.ErrorIn("columns", err)
	}

	c.floor, err = in.order.literal(mark.Floor())
	if err != nil {
		return markError("the mark %q %w, which the column now needs; reset the mark", *mark.Floor(), err)
	}

	c.value, _ = in.order.literal(mark.Value) // without it, rows only count as possible ties
	switch {
	case mark.Value == nil && c.Fingerprints == nil:
		node.Log(slog.LevelInfo, "there is no watermark yet, so every row is read")
	case mark.Value == nil:
		node.Log(slog.LevelInfo, "reading the rows that no earlier run has dealt with")
	case mark.Progress.Version == "" && in.isInFuture(*mark.Value):
		return markError("the mark, %s, is in the future, so runs have been missing rows; "+
			"move it back with `stevedore watermarks reset --to`", *mark.Value)
	default:
		node.Log(slog.LevelInfo, fmt.Sprintf("reading the rows that are new since %s was %s", in.column.Name, *mark.Value))
	}

	return nil
}

func (in *incrementalRead) isInFuture(text string) bool {
	value, err := in.order.parse(text)
	if err != nil || !value.Type.Kind.HasDate() {
		return false
	}
	const skew = 1 // a server's clock may be somewhat ahead of ours
	return earlier(value, skew).Ints[0] > in.order.now(furthestAhead).Ints[0]
}

// start chooses the next mark's floor, and gets ready to compare rows.
func (in *incrementalRead) start(ctx context.Context, session connectors.Session) (err error) {
	for _, c := range in.cursors {
		if err := in.checkConditionChange(ctx, session.(connectors.Reader), c); err != nil {
			return err
		}
	}

	// Once every target has taken its rows, any one's mark leads to the same next mark.
	first, next := in.cursors[0].Mark, &in.reading.Next
	next.Value = first.Value
	next.Progress.Floor = first.Floor()
	next.Progress.NextFloor = first.Progress.NextFloor
	next.Progress.Transactions = first.Progress.Transactions
	if err := in.raiseFloor(ctx, session, &next.Progress); err != nil {
		return err
	}

	in.nextFloor, err = in.order.literal(next.Progress.Floor)
	if err != nil {
		return err
	}
	if err := in.findGreatest(ctx, session.(connectors.Reader)); err != nil {
		return err
	}
	if err := in.checkRestarted(ctx, session.(connectors.Reader)); err != nil {
		return err
	}

	in.filter, err = startFilter(in, in.selection.schema)
	return err
}

// findGreatest sets the next mark's value, which leaves out times that are still to come.
func (in *incrementalRead) findGreatest(ctx context.Context, source connectors.Reader) error {
	condition := in.order.above(in.cursors[0].value, furthestAhead)
	query := in.greatestValues(condition, 1)
	return source.Read(ctx, query, record.Schema{in.order.field}, func(cells [][]byte) error {
		text := string(cells[0])
		if in.column.Type.Kind == record.Date {
			text = strings.TrimSuffix(text, " 00:00:00")
		}
		in.reading.Next.Value = &text
		return nil
	})
}

// greatestValues returns the query for so many of the watermark column's values, from the greatest down.
func (in *incrementalRead) greatestValues(condition string, count int) string {
	query := in.selection.selecting(in.order.expression+" AS "+in.order.field.Name, condition)
	return query + " ORDER BY 1 DESC " + in.selection.dialect.LimitClause(strconv.Itoa(count))
}

// The columns that follow a row's own.
const (
	rawValueAt = iota
	valueAt
	keptAt // whether the next mark needs its fingerprint
	standingsAt
)

// each passes on the new rows that meet a condition, except those that must first be compared.
func (in *incrementalRead) each(ctx context.Context, source connectors.Reader, condition string, use func([][]byte) error) error {
	s := in.selection
	value := in.order.expression
	digit := record.Type{Kind: record.Integer}
	kept := "1"
	if in.nextFloor != "" {
		kept = fmt.Sprintf("CASE WHEN %s < %s THEN 0 ELSE 1 END", value, in.nextFloor)
	}

	list := fmt.Sprintf("%s, %s AS stevedore_raw, %s AS stevedore_value, %s AS stevedore_kept",
		s.dialect.QuoteAll(s.schema.Names()), s.dialect.Quote(in.column.Name), value, kept)
	schema := append(slices.Clip(s.schema), in.column, in.order.field, record.Field{Type: digit})
	wanted := []string{value + " IS NULL"}
	for i, c := range in.cursors {
		list += fmt.Sprintf(", %s AS stevedore_standing_%d", c.relativePosition(value), i)
		schema = append(schema, record.Field{Type: digit})
		if c.floor != "" {
			wanted = append(wanted, value+" >= "+c.floor)
		}
	}

	var conditions []string
	everyCursorHasFloor := len(wanted) > len(in.cursors)
	if everyCursorHasFloor {
		conditions = append(conditions, "("+strings.Join(wanted, " OR ")+")")
	}
	if condition != "" {
		conditions = append(conditions, "("+condition+")")
	}

	query := s.selecting(list, strings.Join(conditions, " AND "))
	if in.reading.InOrder {
		keys := []string{"CASE WHEN " + value + " IS NULL THEN 0 ELSE 1 END", value}
		for _, name := range in.reading.Next.Progress.Key {
			keys = append(keys, s.dialect.Quote(name))
		}
		query += " ORDER BY " + strings.Join(keys, ", ")
	}

	return source.Read(ctx, query, schema, func(cells [][]byte) error {
		isNew, err := in.filter.add(cells)
		if err != nil || !isNew {
			return err
		}
		return use(cells[:len(s.schema)])
	})
}

// relativePosition returns the SQL that says where a row's value lies beside the mark, as a watermark.RelativePosition.
func (c *cursor) relativePosition(value string) string {
	sql := fmt.Sprintf("CASE WHEN %s IS NULL THEN %c", value, watermark.NoValue)
	if c.floor != "" {
		sql += fmt.Sprintf(" WHEN %s < %s THEN %c", value, c.floor, watermark.BelowFloor)
	}
	if c.value != "" {
		sql += fmt.Sprintf(" WHEN %s < %s THEN %c WHEN %[1]s > %[2]s THEN %[4]c",
			value, c.value, watermark.BelowValue, watermark.AboveValue)
	}
	return sql + fmt.Sprintf(" ELSE %c END", watermark.AtValue)
}
