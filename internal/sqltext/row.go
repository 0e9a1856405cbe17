package sqltext

import (
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/expr/template"
)

// RowSQL is a user's SQL that runs for each row of an input. ${row.id} in it is that row's column id.
type RowSQL struct {
	// Columns and Variables are the names that it refers to, as they are written.
	Columns, Variables []string

	parts []template.Part
}

// ParseRowSQL refuses SQL into which a row's value would be pasted.
func ParseRowSQL(text string) (*RowSQL, error) {
	parts, err := template.Parse(text)
	if err != nil {
		return nil, err
	}

	sql := &RowSQL{parts: parts}
	for _, part := range parts {
		column, isOfRow := part.RowColumn()
		switch {
		case isOfRow && part.Style == template.AsRaw:
			return nil, errcode.InvalidVariable.Errorf(
				"${%s:raw} would run a row's text as SQL; write ${%[1]s} for a value, or ${%[1]s:ident} for a name", part.Name)
		case isOfRow:
			sql.Columns = append(sql.Columns, column)
		case part.Name != "":
			sql.Variables = append(sql.Variables, part.Name)
		}
	}

	return sql, nil
}

// Statements binds the variables and one row, whose values are looked up by the names in Columns.
func (s *RowSQL) Statements(dialect connectors.Dialect, variables, row template.Lookup) ([]string, error) {
	bound, err := bind(s.parts, dialect, variables, row)
	if err != nil {
		return nil, err
	}
	return split(bound, dialect)
}
