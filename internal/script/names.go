package script

import (
	"regexp"
	"strings"
)

var qualifiedName = regexp.MustCompile(`^("(?:[^"]|"")*"|[^".]+)\.(.+)$`)

// SplitTableName reads a full name, such as sales.orders or "Big.Sales".orders.
func SplitTableName(full string) (schema, table string) {
	if parts := qualifiedName.FindStringSubmatch(strings.TrimSpace(full)); parts != nil {
		return UnquoteName(parts[1]), UnquoteName(parts[2])
	}
	return "", UnquoteName(full)
}

// UnquoteName takes the double quotes off an SQL name, if it has them.
func UnquoteName(name string) string {
	name = strings.TrimSpace(name)
	if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
		return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	}
	return name
}
