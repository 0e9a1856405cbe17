package sqltext

import (
	"regexp"
	"strings"

	"stevedore/connectors"
)

var (
	anyComment = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/`)
	emptying   = regexp.MustCompile(`(?i)^\s*(?:delete\s+(?:from\s+)?(\S+)\s*$|(?:truncate\s+(?:table\s+)?|drop\s+table\s+(?:if\s+exists\s+)?)(?:only\s+)?([^\s,]+(?:\s*,\s*[^\s,]+)*))`)
	reading    = regexp.MustCompile(`(?i)(?:\b(?:from|join|using)\s|,)\s*([^\s,();]+)`)
)

func roughStatements(sql string) []string {
	return strings.Split(strings.ReplaceAll(anyComment.ReplaceAllString(sql, " "), `"`, ""), ";")
}

// Empties tells whether SQL drops or truncates a table, or deletes from it with no WHERE.
func Empties(sql string, table connectors.TableName) bool {
	for _, statement := range roughStatements(sql) {
		found := emptying.FindStringSubmatch(statement)
		if found == nil {
			continue
		}
		for name := range strings.SplitSeq(found[1]+found[2], ",") {
			if isSameTable(strings.TrimSpace(name), table.String()) {
				return true
			}
		}
	}
	return false
}

// Reads tells whether SQL names a table as one that it takes rows from.
func Reads(sql string, table connectors.TableName) bool {
	for _, statement := range roughStatements(sql) {
		if emptying.MatchString(statement) {
			continue
		}
		for _, found := range reading.FindAllStringSubmatch(statement, -1) {
			if isSameTable(found[1], table.String()) {
				return true
			}
		}
	}
	return false
}

// isSameTable takes a name with no schema to be in any.
func isSameTable(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	return a == b || strings.HasSuffix(a, "."+b) || strings.HasSuffix(b, "."+a)
}
