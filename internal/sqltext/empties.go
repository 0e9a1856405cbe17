package sqltext

import (
	"regexp"
	"strings"

	"stevedore/connectors"
)

var (
	anyComment = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/`)
	emptying   = regexp.MustCompile(`(?i)^\s*(?:delete\s+(?:from\s+)?(\S+)\s*$|truncate\s+(?:table\s+)?(?:only\s+)?([^\s,]+(?:\s*,\s*[^\s,]+)*))`)
)

// Empties tells whether SQL has a TRUNCATE of a table, or a DELETE with no WHERE.
func Empties(sql string, table connectors.TableName) bool {
	for statement := range strings.SplitSeq(anyComment.ReplaceAllString(sql, " "), ";") {
		found := emptying.FindStringSubmatch(statement)
		if found == nil {
			continue
		}
		for name := range strings.SplitSeq(found[1]+found[2], ",") {
			if isSameTable(strings.ReplaceAll(strings.TrimSpace(name), `"`, ""), table.String()) {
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
