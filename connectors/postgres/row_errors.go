package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/pgwire"
)

// This file finds the row and the column that an error is about.

// parseErrorCodes are the codes that some types give for a value which they cannot read, such as hstore, ltree and regclass.
var parseErrorCodes = []string{"42601", "42602", "42622", "42P01", "42704", "42883", "42725", "3F000", "0A000", "XX000"}

// rowError returns the reason for a reject if a row's values caused the error, or else nil.
func (s *sender) rowError(refusal *pgconn.PgError) error {
	if reason := pgwire.RowError(refusal); reason != nil {
		return reason
	}
	inCopiedValue := s.lineOf(refusal) > 0 && strings.Contains(refusal.Where, ", column ")
	inLiteral := s.valuesAt > 0 && int(refusal.Position) > s.valuesAt
	if (inCopiedValue || inLiteral) && slices.Contains(parseErrorCodes, refusal.Code) {
		return errcode.InvalidValue.Errorf("%s", pgwire.Describe(refusal))
	}
	return nil
}

// lineOf returns the row of the COPY that an error names, from 1, or 0.
// A foreign key, or a server in another language, names none.
func (s *sender) lineOf(refusal *pgconn.PgError) (line int) {
	if _, rest, found := strings.Cut("\n"+refusal.Where, "\nCOPY "+s.copied+", line "); found {
		_, _ = fmt.Sscanf(rest, "%d", &line)
	}
	return line
}

// columnOf finds the one column that an error is about, if there is one.
func (s *sender) columnOf(refusal *pgconn.PgError) string {
	for _, name := range s.columns {
		_, afterName, found := strings.Cut(refusal.Where, ", column "+name)
		inContext := found && (afterName == "" || afterName[0] == ':')
		isKey := strings.HasPrefix(refusal.Detail, "Key ("+name+")=") || strings.HasPrefix(refusal.Detail, `Key ("`+name+`")=`)
		isChecked := refusal.ConstraintName == refusal.TableName+"_"+name+"_check"
		if refusal.ColumnName == name || inContext || isKey || isChecked {
			return name
		}
	}
	return ""
}
