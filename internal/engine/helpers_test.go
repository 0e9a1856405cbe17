package engine_test

import (
	"fmt"
	"strings"

	"stevedore/internal/testkit/scripttest"
)

var scriptOf, node = scripttest.Script, scripttest.Node

// with adds a member to a node.
func with(member, node string) string { return "{" + member + ", " + node[1:] }

func say(id, text string) string { return node(id, "log", fmt.Sprintf(`"message": %q`, text)) }

func mark(id string) string { return say(id, "ran") }

func read(id, path string) string { return node(id, "file.read", fmt.Sprintf(`"path": %q`, path)) }

func write(id, path string) string { return node(id, "file.write", fmt.Sprintf(`"path": %q`, path)) }

func load(id, table, more string) string {
	return node(id, "table.write", strings.TrimSuffix(fmt.Sprintf(`"connection": "db", "table": %q, %s`, table, more), ", "))
}

func sql(id, text string) string {
	return node(id, "sql", fmt.Sprintf(`"connection": "db", "sql": %q`, text))
}

// marks returns the ids of the mark nodes that ran, in order.
func marks(log string) string {
	var ids []string
	for line := range strings.Lines(log) {
		if id, ran := strings.CutSuffix(line, ": ran\n"); ran {
			ids = append(ids, id)
		}
	}
	return strings.Join(ids, " ")
}
