package tablewriter

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/rowdiff"
	"stevedore/internal/sqltext"
)

// storedRows reads the table of a sync or a dimension, and picks out its rows.
type storedRows struct {
	table   *connectors.Table
	dialect connectors.Dialect
	key     []string // nil if whole rows are compared
	scope   string   // in brackets; empty is every row

	// columns are those that are loaded, and then those that only identify a row or tell its scope.
	columns     []connectors.Column
	loaded      int
	selected    []string // the SQL for each; empty for one that a rehearsal has not really added
	identity    []int    // the columns by which a row is deleted; none if there are no such
	scopeColumn int      // -1 if only rows in the scope are read
	normalizers []connectors.Normalize
	singles     []int // the columns of 4-byte floats

	rejected    *rejectedKeys // may be nil
	isPretended bool          // a rehearsal has not really created the table
}

func newStoredRows(ctx context.Context, s *syncer, session connectors.Session) (r *storedRows, err error) {
	c := s.Converter
	r = &storedRows{
		table: s.Found, dialect: session.Dialect(), key: c.Key, loaded: len(c.Columns), scopeColumn: -1, isPretended: s.isPretended,
		rejected: s.rejected,
	}
	r.scope, err = parseScope(s.Scope, r.dialect, s.node)
	if err == nil {
		err = r.checkDoubleQuotes()
	}
	if err != nil {
		return nil, components.ErrorIn("scope", err)
	}

	for _, column := range c.Columns {
		switch {
		case column.CannotRead != nil:
			return nil, fmt.Errorf("sync must read the table: %w", column.CannotRead)
		case slices.Contains(s.pretended, column.Name):
			r.addColumn(column, "")
		default:
			r.addColumn(column, r.dialect.Quote(column.Name))
		}
	}

	// A row of the input may have the key of one outside the scope, so those are read too.
	if r.scope != "" && r.key != nil {
		inScope := record.Field{Name: "stevedore_in_scope", Type: record.Type{Kind: record.Integer}}
		r.scopeColumn = r.addColumn(connectors.Column{Field: inScope}, "CASE WHEN "+r.scope+" THEN 1 ELSE 0 END AS "+inScope.Name)
	}

	if err := r.findIdentity(ctx, session); err != nil {
		return nil, err
	}

	return r, r.findNormalizers(ctx, session, c, s.input.Rows.Schema())
}

func parseScope(scope string, dialect connectors.Dialect, node components.Node) (string, error) {
	if strings.TrimSpace(scope) == "" {
		return "", nil
	}

	statements, err := sqltext.Statements(scope, dialect, node.Variable)
	if err != nil {
		return "", err
	}
	if len(statements) != 1 || slices.Index(sqltext.Words(statements[0], dialect), "WHERE") == 0 {
		return "", errcode.InvalidProperty.Errorf("takes one condition, with no WHERE and no semicolon, such as region = 'north'")
	}

	return "(" + statements[0] + "\n)", nil
}

// checkDoubleQuotes is for SQLite and MySQL, which may take "name" for a text. The scope could then be true of every row.
func (r *storedRows) checkDoubleQuotes() error {
	code := sqltext.Code(r.scope, r.dialect)
	if !r.dialect.BacktickNames || sqltext.HasQuery(code) {
		return nil
	}

	names := append(connectors.SchemaOf(r.table.Columns).Names(), r.table.Name.Name)
	for _, token := range code {
		name, isDoubleQuoted := strings.CutPrefix(token.Text, `"`)
		name = strings.ReplaceAll(strings.TrimSuffix(name, `"`), `""`, `"`)
		isKnown := slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		if isDoubleQuoted && isKnown == r.dialect.DoubleQuotedLiterals {
			return errcode.InvalidProperty.Errorf("this database would take %s for a text, and not for a column of %s; "+
				"put a text in single quotes, and a name in backticks", token.Text, r.table.Name)
		}
	}
	return nil
}

func (r *storedRows) addColumn(column connectors.Column, sql string) int {
	r.columns = append(r.columns, column)
	r.selected = append(r.selected, sql)
	return len(r.columns) - 1
}

// findIdentity prefers a row's address, which needs no literal for its key. An update moves that, and the rows of a table
// that refers to itself are updated before they are deleted.
func (r *storedRows) findIdentity(ctx context.Context, session connectors.Session) error {
	locator, hasAddresses := builtinapi.Capability[connectors.RowLocator](session)
	if hasAddresses && !r.unlinksRows() {
		address, err := locator.RowAddress(ctx, r.table.Name)
		if err != nil {
			return err
		}
		if address != "" {
			r.identity = []int{r.addColumn(connectors.Column{Field: record.Field{Name: "stevedore_address"}}, address)}
			return nil
		}
	}

	names := r.key
	if names == nil {
		names = r.table.Key
	}

	for _, name := range names {
		at := indexOfColumn(r.columns, name)
		if at < 0 {
			at = r.addColumn(r.table.Columns[indexOfColumn(r.table.Columns, name)], r.dialect.Quote(name))
		}
		r.identity = append(r.identity, at)
	}

	return nil
}

func (r *storedRows) ownRows() string { return r.dialect.OwnRows(r.table) }

// compared is what follows FROM in a query for the rows that are compared.
func (r *storedRows) compared() string {
	if r.scope == "" || r.scopeColumn >= 0 {
		return r.ownRows()
	}
	return r.ownRows() + " WHERE " + r.scope
}

func (r *storedRows) read(ctx context.Context, session connectors.Session, use func(cells [][]byte) error) error {
	reader, able := session.(connectors.Reader)
	if !able {
		return components.ErrorIn("mode", errcode.ErrCannotRead)
	}
	if r.isPretended {
		return nil
	}

	var list []string
	var schema record.Schema
	var places []int
	for i, sql := range r.selected {
		if sql != "" {
			list = append(list, sql)
			schema = append(schema, r.columns[i].Field)
			places = append(places, i)
		}
	}

	row := make([][]byte, len(r.columns))
	err := reader.Read(ctx, "SELECT "+strings.Join(list, ", ")+" FROM "+r.compared(), schema, func(cells [][]byte) error {
		for i, cell := range cells {
			row[places[i]] = cell
		}
		for _, i := range r.singles {
			row[i] = asStoredSingle(row[i])
		}
		return use(row)
	})

	_, isRehearsal := session.(builtinapi.RehearsalSession)
	switch {
	case isRehearsal && errcode.TableNotFound.Is(err): // an earlier stage would have created it
		return nil
	case r.scope != "" && errcode.SQLFailed.Is(err):
		return components.ErrorIn("scope", err)
	}

	return err
}

func (r *storedRows) isInScope(row *rowdiff.Row) bool {
	return r.scopeColumn < 0 || row.Value(r.scopeColumn).Text == "1"
}

// conditionFor returns the SQL that picks out a row. If isLiteral, that is only the value of the one column that identifies it.
func (r *storedRows) conditionFor(row *rowdiff.Row) (sql string, isLiteral bool) {
	parts := make([]string, len(r.identity))
	for i, column := range r.identity {
		switch value := row.Value(column); {
		case value.Null:
			parts[i] = r.selected[column] + " IS NULL"
		case len(parts) == 1:
			return r.dialect.Literal(value), true
		default:
			parts[i] = r.selected[column] + " = " + r.dialect.Literal(value)
		}
	}
	return "(" + strings.Join(parts, " AND ") + ")", false
}

func (r *storedRows) checkCount(ctx context.Context, session connectors.Session, want int64) error {
	result, err := session.Exec(ctx, "SELECT count(*) FROM "+r.compared())
	if err != nil || result.First.Text == strconv.FormatInt(want, 10) {
		return err
	}

	cause := "does its ON DELETE rule take rows that should stay, or is another program writing?"
	if r.key == nil && r.scope != "" {
		cause = "does the input have rows outside the scope?"
	}

	return errcode.Unverified.Errorf("sync left %s rows of %s where %d were expected, so nothing was committed; %s",
		result.First.Text, r.table.Name, want, cause)
}
