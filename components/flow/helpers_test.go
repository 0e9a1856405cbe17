package flow_test

import (
	"fmt"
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

var scriptOf, node = scripttest.Script, scripttest.Node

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
