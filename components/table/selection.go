package table

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/expr/template"
	"stevedore/internal/sqltext"
)

// selection is the SQL that Read table sends.
type selection struct {
	dialect        connectors.Dialect
	table          *connectors.Table // nil for a query
	origin         string
	identity       string // of the rows, whichever columns are chosen
	condition      string // a table's where, without the word or any order; or else all
	all            string // selects every column of the wanted rows
	schema         record.Schema
	isWhole        bool // all needs nothing around it
	allowsSpecials bool
	splitKey       *record.Field
	incremental    *incrementalRead // nil without a watermark
}

// statement selects the wanted columns of the rows that also meet a condition, if there is one.
func (s *selection) statement(condition string) string {
	if condition == "" && s.isWhole {
		return s.all
	}
	return s.selecting(s.dialect.QuoteAll(s.schema.Names()), condition)
}

// each passes those rows to use.
func (s *selection) each(ctx context.Context, session connectors.Session, condition string, use func(cells [][]byte) error) error {
	source, err := asReader(session)
	switch {
	case err != nil:
		return err
	case s.incremental != nil:
		return s.incremental.each(ctx, source, condition, use)
	}
	return source.Read(ctx, s.statement(condition), s.schema, use)
}

func (s *selection) selecting(list, condition string) string {
	statement := "SELECT " + list + " FROM (" + s.all + "\n) source"
	if condition != "" {
		statement += " WHERE " + condition
	}
	return statement
}

func (r *reader) buildQuery(ctx context.Context, session connectors.Session, lookup template.Lookup) error {
	source, err := asReader(session)
	if err != nil {
		return err
	}

	r.dialect = session.Dialect()
	r.origin = "query"
	r.all, err = oneStatement(r.Query, r.dialect, lookup)
	if err != nil {
		return components.ErrorIn("query", err)
	}

	from := "(" + r.all + "\n) source"
	if r.Table != "" {
		r.table, err = session.Describe(ctx, r.Name())
		if err != nil {
			return err
		}
		if r.table == nil {
			return components.ErrorIn("table", errcode.TableNotFound.Errorf("there is no table %s; check its name and schema", r.Name()))
		}
		from = r.dialect.QuoteTable(r.table.Name)
		r.origin = r.Name().String()
	}

	where, err := oneStatement(withBareVariables(r.Where, lookup), r.dialect, lookup)
	if err != nil {
		return components.ErrorIn("where", err)
	}

	words := sqltext.Words(where, r.dialect)
	if len(words) > 0 && !slices.Contains([]string{"WHERE", "LIMIT", "ORDER", "FETCH"}, words[0]) {
		where = "WHERE " + where
	}
	if limit := trailingLimit.FindStringSubmatch(where); limit != nil {
		where = strings.TrimSuffix(where, limit[0]) + r.dialect.LimitClause(limit[1])
	}

	r.identity = from + " " + where
	if r.table != nil || where != "" {
		r.all = "SELECT " + r.listed() + " FROM " + from + " " + where
	}

	r.condition = r.all
	if r.table != nil {
		r.condition = strings.TrimSpace(leadingWhere.ReplaceAllString(afterWhere.ReplaceAllString(" "+where, ""), ""))
	}

	available, err := source.DescribeQuery(ctx, r.all)
	if err != nil {
		return err
	}

	for i := range available {
		available[i].Source.SpecialValues = available[i].Source.SpecialValues && r.allowsSpecials
	}

	if err := r.chooseColumns(available); err != nil {
		return err
	}

	return r.checkReadable()
}

func (s *selection) checkReadable() error {
	if s.table == nil {
		return nil
	}
	for _, column := range s.table.Columns {
		if column.CannotRead != nil && slices.Contains(s.schema.Names(), column.Name) {
			return components.ErrorIn("columns", column.CannotRead)
		}
	}
	return nil
}

// AllowSpecialValues is called by the engine, which keeps them from the steps that cannot take them.
func (s *selection) AllowSpecialValues() { s.allowsSpecials = true }

var (
	trailingLimit = regexp.MustCompile(`(?i)\blimit\s+(\d+)\s*$`)
	leadingWhere  = regexp.MustCompile(`(?i)^\s*where\b`)
)

// listed names the table's columns that are needed, so that a user who may read only those can.
func (r *reader) listed() string {
	if r.table == nil || components.MeansAllColumns(r.Columns) {
		return "*"
	}

	var names []string
	schema := connectors.SchemaOf(r.table.Columns)
	for _, name := range append(slices.Clip(r.Columns), r.SplitPK, r.Watermark) {
		if at := schema.Index(name); at < 0 && name != "" {
			return "*" // chooseColumns reports it
		} else if at >= 0 && !slices.Contains(names, schema[at].Name) {
			names = append(names, schema[at].Name)
		}
	}

	return r.dialect.QuoteAll(names)
}

func (r *reader) chooseColumns(available record.Schema) error {
	find := func(property, name string) (record.Field, error) {
		if at := available.Index(name); at >= 0 {
			return available[at], nil
		}
		err := errcode.UnknownColumn.Errorf("%s has no column %q; it has %s", r.origin, name, strings.Join(available.Names(), ", "))
		return record.Field{}, components.ErrorIn(property, err)
	}
	r.schema = available
	if !components.MeansAllColumns(r.Columns) {
		r.schema = make(record.Schema, len(r.Columns))
		for i, name := range r.Columns {
			var err error
			r.schema[i], err = find("columns", name)
			if err != nil {
				return err
			}
		}
	}

	distinctNames := slices.Compact(slices.Sorted(slices.Values(r.schema.Names())))
	if len(r.schema) == 0 || len(distinctNames) < len(r.schema) {
		return errcode.InvalidProperty.Errorf("each column needs a name of its own, and these are [%s]; name them with AS",
			strings.Join(r.schema.Names(), ", "))
	}

	r.isWhole = slices.Equal(r.schema, available)
	// Each range would pick its own few rows.
	isLimited := slices.ContainsFunc(sqltext.Words(r.all, r.dialect), func(word string) bool {
		return slices.Contains([]string{"LIMIT", "FETCH", "OFFSET", "TOP", "ROWNUM", "TABLESAMPLE", "RANDOM"}, word)
	})
	if r.Watermark != "" {
		column, err := find("watermark", r.Watermark)
		if err != nil {
			return err
		}
		r.incremental = &incrementalRead{
			watermarkOptions: r.watermarkOptions, connection: r.Connection, selection: &r.selection, column: column,
		}
		if isLimited {
			return components.InvalidPropertyf("watermark",
				"cannot go with a limit or a sample, since the mark would pass the rows that are left out")
		}
	}

	if r.SplitPK == "" || isLimited {
		return nil
	}

	key, err := find("split_pk", r.SplitPK)
	r.splitKey = &key
	if err == nil && key.Type.Kind == record.JSON {
		err = components.InvalidPropertyf("split_pk", "JSON has no order to split by; choose another column")
	}

	return err
}

// PickColumns applies the property columns to the rows that a test gives.
func (r *reader) PickColumns(available record.Schema) (picked []builtinapi.PickedColumn, err error) {
	if components.MeansAllColumns(r.Columns) {
		return nil, nil
	}

	places, err := components.FindColumns(available, "columns", r.Columns)
	for _, place := range places {
		picked = append(picked, builtinapi.PickedColumn{Place: place, Name: available[place].Name})
	}
	return picked, err
}

func oneStatement(sql string, dialect connectors.Dialect, lookup template.Lookup) (string, error) {
	statements, err := sqltext.Statements(sql, dialect, lookup)
	if len(statements) > 1 {
		return "", errcode.InvalidProperty.Errorf("takes one statement, with no semicolon inside it")
	}
	return strings.Join(statements, ""), err
}

var bareVariable = regexp.MustCompile(`\$[A-Za-z_]\w*\$?`)

// withBareVariables reads $name as ${name} where there is such a variable.
func withBareVariables(where string, lookup template.Lookup) string {
	return bareVariable.ReplaceAllStringFunc(where, func(bare string) string {
		if _, err := lookup(bare[1:]); err != nil {
			return bare
		}
		return "${" + bare[1:] + "}"
	})
}

// oneInteger is the schema of a query that only asks whether there is a row.
var oneInteger = record.Schema{{Name: "n", Type: record.Type{Kind: record.Integer}}}

func (s *selection) hasRow(ctx context.Context, source connectors.Reader, condition string) (found bool, err error) {
	query := s.selecting("1 AS n", condition) + " " + s.dialect.LimitClause("1")
	err = source.Read(ctx, query, oneInteger, func([][]byte) error {
		found = true
		return nil
	})
	return found, err
}
