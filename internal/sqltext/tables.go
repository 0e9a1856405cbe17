package sqltext

import (
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors"
)

// This file is asked before any session is open, so it knows no dialect. It matches patterns in plain statements.

const (
	deleteAll      = `delete\s+(?:from\s+)?(\S+)\s*$`
	truncateOrDrop = `(?:truncate\s+(?:table\s+)?|drop\s+table\s+(?:if\s+exists\s+)?)(?:only\s+)?([^\s,]+(?:\s*,\s*[^\s,]+)*)`
)

var (
	emptying = regexp.MustCompile(`(?i)^\s*(?:` + deleteAll + `|` + truncateOrDrop + `)`)
	deleting = regexp.MustCompile(`(?i)\bdelete\s+(?:from\s+)?([^\s,();]+)`)
	reading  = regexp.MustCompile(`(?i)(?:\b(?:from|join|using)\s|,)\s*([^\s,();]+)`)
)

// anyDialect has no dollar quotes, so that the statements inside a DO block are seen too.
var anyDialect = connectors.Dialect{BacktickNames: true, CommentsEndAtLF: true}

// plainStatements splits SQL at every semicolon, and drops its comments and the quotes around its names.
func plainStatements(sql string) []string {
	var plain strings.Builder
	for sql != "" {
		token := firstToken(sql, anyDialect)
		if token.unclosed && token.Kind != Comment { // the real dialect may have escaped this quote
			token = Token{Kind: Symbol, Text: sql[:1]}
		}

		sql = sql[len(token.Text):]

		switch token.Kind {
		case Comment:
			plain.WriteByte(' ')
		case Identifier:
			plain.WriteString(token.Name())
		default:
			plain.WriteString(token.Text)
		}
	}

	return strings.Split(plain.String(), ";")
}

// Emptied returns the tables that SQL drops, truncates, or deletes from with no WHERE. A name includes its schema, if it has one.
func Emptied(sql string) (tables []connectors.TableName) {
	for _, statement := range plainStatements(sql) {
		found := emptying.FindStringSubmatch(statement)
		if found == nil {
			continue
		}
		for name := range strings.SplitSeq(found[1]+found[2], ",") {
			tables = append(tables, connectors.TableName{Name: strings.TrimSpace(name)})
		}
	}
	return tables
}

// Empties tells whether a table is one of those.
func Empties(sql string, table connectors.TableName) bool {
	return slices.ContainsFunc(Emptied(sql), func(emptied connectors.TableName) bool { return IsSameTable(emptied, table) })
}

// OnlyEmpties tells whether SQL has no other kind of statement. That is true of SQL with none at all.
func OnlyEmpties(sql string) bool {
	return !slices.ContainsFunc(plainStatements(sql), func(statement string) bool {
		return strings.TrimSpace(statement) != "" && !emptying.MatchString(statement)
	})
}

// Deletes tells whether SQL has a DELETE for a table, with or without a WHERE.
func Deletes(sql string, table connectors.TableName) bool {
	return slices.ContainsFunc(plainStatements(sql), func(statement string) bool {
		found := deleting.FindStringSubmatch(statement)
		return found != nil && IsSameTable(connectors.TableName{Name: found[1]}, table)
	})
}

// Deletions returns each DELETE statement, with single spaces.
func Deletions(sql string) (statements []string) {
	for _, statement := range plainStatements(sql) {
		if words := strings.Fields(statement); len(words) > 0 && strings.EqualFold(words[0], "delete") {
			statements = append(statements, strings.Join(words, " "))
		}
	}
	return statements
}

// Reads tells whether SQL names a table as one that it takes rows from.
func Reads(sql string, table connectors.TableName) bool {
	for _, statement := range plainStatements(sql) {
		if emptying.MatchString(statement) {
			continue
		}
		for _, found := range reading.FindAllStringSubmatch(statement, -1) {
			if IsSameTable(connectors.TableName{Name: found[1]}, table) {
				return true
			}
		}
	}
	return false
}

// IsSameTable ignores case, and takes a name with no schema to be in any.
func IsSameTable(one, other connectors.TableName) bool {
	a := strings.ToLower(one.String())
	b := strings.ToLower(other.String())
	return a == b || strings.HasSuffix(a, "."+b) || strings.HasSuffix(b, "."+a)
}
