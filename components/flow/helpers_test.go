package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testmysql"
)

// onEachDatabase runs a test in a folder with a project, with SQLite, PostgreSQL and MariaDB in turn as "db".
func onEachDatabase(t *testing.T, test func(t *testing.T, f *scripttest.Folder)) {
	scripttest.OnBoth(t, test)
	t.Run("mariadb", func(t *testing.T) {
		f := scripttest.New(t).WithProject()
		f.Connections["db"] = testmysql.URL(t)
		test(t, f)
	})
}

// scriptOf takes settings as JSON members, and links written as "from > to", with >> for a held one.
func scriptOf(settings string, nodes []string, links ...string) string {
	written := make([]string, len(links))
	for i, link := range links {
		parts := strings.Fields(link)
		written[i] = fmt.Sprintf(`{"from": %q, "to": %q, "held": %t}`, parts[0], parts[2], parts[1] == ">>")
	}

	members := []string{`"nodes": [` + strings.Join(nodes, ", ") + `]`, `"links": [` + strings.Join(written, ", ") + `]`}
	if settings != "" {
		members = append(members, settings)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func node(id, componentType string, properties ...string) string {
	return fmt.Sprintf(`{"id": %q, "type": %q, "properties": {%s}}`, id, componentType, strings.Join(properties, ", "))
}

func sqlNode(id, sql string, more ...string) string {
	return node(id, "sql", append(more, `"connection": "db", "sql": `+string(script.Text(sql)))...)
}

// readCSV reads in.csv, whose column id is an integer.
var readCSV = node("read", "file.read", `"path": "in.csv", "columns": [{"name": "id", "type": "integer"}]`)

// problemsOf returns what `stevedore validate` and the window would show.
func problemsOf(t *testing.T, f *scripttest.Folder, document string) (text string) {
	for _, problem := range f.Engine().Describe(t.Context(), f.Parse(document), true).Problems {
		level := "error"
		if problem.Warning {
			level = "warning"
		}
		text += fmt.Sprintf("%s in %s.%s: %s\n", level, problem.Node, problem.Property, problem.Message)
	}
	return text
}
