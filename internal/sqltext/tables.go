package sqltext

import (
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors"
)

var (
	anyComment = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/`)
	emptying   = regexp.MustCompile(`(?i)^\s*(?:delete\s+(?:from\s+)?(\S+)\s*$|(?:truncate\s+(?:table\s+)?|drop\s+table\s+(?:if\s+exists\s+)?)(?:only\s+)?([^\s,]+(?:\s*,\s*[^\s,]+)*))`)
	deleting   = regexp.MustCompile(`(?i)\bdelete\s+(?:from\s+)?([^\s,();]+)`)
	reading    = regexp.MustCompile(`(?i)(?:\b(?:from|join|using)\s|,)\s*([^\s,();]+)`)
)

func roughStatements(sql string) []string {
	return strings.Split(strings.ReplaceAll(anyComment.ReplaceAllString(sql, " "), `"`, ""), ";")
}

// Emptied returns the tables that SQL drops, truncates, or deletes from with no WHERE. A name includes its schema, if it has one.
func Emptied(sql string) (tables []connectors.TableName) {
	for _, statement := range roughStatements(sql) {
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

// Deletes tells whether SQL has a DELETE for a table, with or without a WHERE.
func Deletes(sql string, table connectors.TableName) bool {
	return slices.ContainsFunc(roughStatements(sql), func(statement string) bool {
		found := deleting.FindStringSubmatch(statement)
		return found != nil && IsSameTable(connectors.TableName{Name: found[1]}, table)
	})
}

// Reads tells whether SQL names a table as one that it takes rows from.
func Reads(sql string, table connectors.TableName) bool {
	for _, statement := range roughStatements(sql) {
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
