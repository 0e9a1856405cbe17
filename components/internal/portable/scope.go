package portable

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/sqltext"
)

// This file finds the target's rows that a condition on the source stands for. The same text may pick other rows there:
// databases differ in their quotes, collations and time zones, and in how they store a decimal or a time.

// EveryRow is the condition that all rows meet.
const EveryRow = "1 = 1"

// Table is a table with the session that has described it.
type Table struct {
	Session connectors.Session
	*connectors.Table
}

// Scope returns a condition which means in the target what where means in the source, or "" if none is certain to.
func Scope(ctx context.Context, where string, source, target Table) (string, error) {
	from, err := describe(ctx, source)
	if err != nil {
		return "", err
	}
	to, err := describe(ctx, target)
	if err != nil {
		return "", err
	}

	tokens := sqltext.Code(where, from.dialect)
	if alwaysTrue.MatchString(runTogether(tokens)) {
		return EveryRow, nil
	}

	if sqltext.HasQuery(tokens) { // in the target it would read other rows
		return "", nil
	}

	isAlike, err := readAlike(ctx, from.columnsIn(tokens), from, to)
	if isAlike || err != nil {
		return where, err
	}

	translator := Translator{From: from.dialect, To: to.dialect, MayCallFunctions: true}
	translator.Column = func(name string) (string, record.Kind, bool) { return comparableColumn(name, from, to) }
	if scope, isTranslated := translator.Condition(where); isTranslated {
		return scope, nil
	}
	return "", nil
}

var alwaysTrue = regexp.MustCompile(`^\(*(TRUE|1=1)\)*$`)

// described is a table with all that decides how its database reads a condition.
type described struct {
	Table
	dialect connectors.Dialect
	rules   connectors.DDLRules
	columns []connectors.ColumnStructure // none if the database does not report them
}

func describe(ctx context.Context, table Table) (described, error) {
	d := described{Table: table, dialect: table.Session.Dialect()}
	if definer, ok := table.Session.(connectors.TableDefiner); ok {
		d.rules = definer.DDLRules()
	}

	reader, ok := table.Session.(connectors.StructureReader)
	if !ok {
		return d, nil
	}

	structure, err := reader.Structure(ctx, table.Table)
	if err != nil {
		return d, err
	}
	d.columns = structure.Columns
	return d, nil
}

// column returns nil if the table has none of that name.
func (d described) column(name string) *connectors.ColumnStructure {
	at := connectors.SchemaOf(d.Columns).Index(name)
	if at < 0 || d.columns == nil {
		return nil
	}
	return &d.columns[at]
}

// columnsIn returns those that some SQL may name.
func (d described) columnsIn(tokens []sqltext.Token) (named []connectors.ColumnStructure) {
	for _, column := range d.columns {
		if sqltext.HasName(tokens, column.Name) {
			named = append(named, column)
		}
	}
	return named
}

// readAlike tells whether both databases give any SQL on some of the source's columns the same meaning.
func readAlike(ctx context.Context, columns []connectors.ColumnStructure, from, to described) (bool, error) {
	if from.rules.Kind == "" || from.rules.Kind != to.rules.Kind || from.columns == nil {
		return false, nil
	}

	var settings []string
	for _, column := range columns {
		other := to.column(column.Name)
		if other == nil || other.Name != column.Name || !compareAlike(column, *other) {
			return false, nil
		}

		if column.Type.Kind.HasDate() {
			settings = append(settings, from.rules.TimeZoneQuery)
		} else if column.Type.Kind == record.Text {
			settings = append(settings, from.rules.CollationQuery)
		}
	}

	slices.Sort(settings)
	for _, query := range slices.DeleteFunc(slices.Compact(settings), func(query string) bool { return query == "" }) {
		if isSame, err := HaveSameAnswer(ctx, query, from.Session, to.Session); !isSame {
			return false, err
		}
	}
	return true, nil
}

var typeSize = regexp.MustCompile(`\([\d, ]+\)`)

// compareAlike passes over the sizes of two columns, since one may be widened.
func compareAlike(a, b connectors.ColumnStructure) bool {
	unsized := func(c connectors.ColumnStructure) string {
		return typeSize.ReplaceAllString(strings.ToLower(c.Native+" "+c.Definition), "")
	}
	areIntegers := a.Type.Kind == record.Integer && b.Type.Kind == record.Integer
	return areIntegers || unsized(a) == unsized(b) && a.Collation == b.Collation
}

// HaveSameAnswer tells whether a query of one value gives the same in two sessions.
func HaveSameAnswer(ctx context.Context, query string, a, b connectors.Session) (bool, error) {
	first, err := a.Exec(ctx, query)
	if err != nil {
		return false, err
	}
	second, err := b.Exec(ctx, query)
	return err == nil && first.First.Text == second.First.Text, err
}

// comparableColumn finds a column that both databases compare by its values alone.
func comparableColumn(name string, from, to described) (quoted string, kind record.Kind, found bool) {
	own := from.column(name)
	if own == nil || !comparesByValue(*own) {
		return "", 0, false
	}

	other := to.column(own.Name)
	if other == nil || !comparesByValue(*other) || other.Type.Kind != own.Type.Kind {
		return "", 0, false
	}
	return to.dialect.Quote(other.Name), own.Type.Kind, !from.mayMisread(own.Type.Kind)
}

// mayMisread tells whether a user's own comparison of some kind of column may mean something else here than in standard SQL.
func (d described) mayMisread(kind record.Kind) bool {
	isStoredAsText := kind.HasDate() && d.dialect.TimeOrder != nil || kind == record.Decimal && d.dialect.DecimalOrder != nil
	return isStoredAsText || kind == record.TimestampTZ && d.rules.IgnoresOffsets
}

// plainText leaves out the types that only travel as text, such as a UUID, which equals its own spelling in capitals.
var plainText = regexp.MustCompile(`(?i)^(n?(var)?char|(tiny|medium|long)?text)[^\[]*$`)

func comparesByValue(column connectors.ColumnStructure) bool {
	switch kind := column.Type.Kind; {
	case column.Untyped:
		return false
	case kind == record.Text:
		return plainText.MatchString(column.Native) && column.Collation == "" && !column.IsPadded
	default:
		return kind == record.Integer || kind == record.Decimal || kind == record.Boolean || kind.HasDate()
	}
}
