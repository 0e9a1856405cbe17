package fakevertica

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
)

// Database is a folder whose connection "db" is Vertica, with a schema of its own, so that tests can share a real server.
type Database struct {
	*scripttest.Folder
	Schema string
	url    string
	t      testing.TB
}

// Open makes the schema, and drops it when the test ends.
func Open(t testing.TB, url string) *Database {
	d := &Database{Folder: scripttest.New(t), Schema: uniqueName(), url: url, t: t}
	d.Connections["db"] = url
	d.SQL("CREATE SCHEMA $s")
	d.atEnd("DROP SCHEMA " + d.Schema + " CASCADE")
	return d
}

func uniqueName() string { return "test_" + strings.ToLower(rand.Text()[:10]) }

func (d *Database) atEnd(sql string) {
	d.t.Cleanup(func() {
		d.Connections["db"] = d.url
		tidy := d.Parse(`{"nodes": [{"id": "tidy", "type": "sql", "properties": {"connection": "db", "sql": ` +
			string(script.Text(sql)) + `}}]}`)
		require.Nil(d.t, d.Engine().NewRun(tidy, engine.RunOptions{}).Execute(context.WithoutCancel(d.t.Context())).Error)
	})
}

// In puts the schema's name in place of $s.
func (d *Database) In(text string) string { return strings.ReplaceAll(text, "$s", d.Schema) }

// SQL is Exec with $s for the schema, on the URL that was opened, wherever "db" points by now.
func (d *Database) SQL(sql string) string {
	d.t.Helper()
	defer func(current string) { d.Connections["db"] = current }(d.Connections["db"])
	d.Connections["db"] = d.url
	return d.Exec(d.In(sql))
}

// BecomeNewUser points "db" at a user with no privileges, and returns its name.
func (d *Database) BecomeNewUser() string {
	name := uniqueName()
	password := rand.Text()
	d.SQL("CREATE USER " + name + " IDENTIFIED BY '" + password + "'")
	d.atEnd("DROP USER " + name)
	address, err := url.Parse(d.url)
	require.NoError(d.t, err)
	address.User = url.UserPassword(name, password)
	d.Connections["db"] = address.String()
	return name
}

// Loading returns a script in which a node of the given type loads in.csv into $s.t, with more properties as JSON members.
func (d *Database) Loading(component string, members ...string) string {
	return strings.Replace(scripttest.Loading(append(members, `"schema": "`+d.Schema+`"`)...), "table.write", component, 1)
}

// Rows returns the rows of a query as Read table gives them, with | between the values.
func (d *Database) Rows(query string) (rows []string) {
	d.t.Helper()
	read := d.Parse(`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "query": ` +
		string(script.Text(d.In(query))) + `}}]}`)
	preview, err := d.Engine().Preview(d.t.Context(), read, "read", engine.PreviewOptions{Whole: true})
	require.NoError(d.t, err)
	require.Empty(d.t, preview.Rejects)
	for _, values := range scripttest.Texts(preview.Rows) {
		rows = append(rows, strings.Join(values, "|"))
	}
	return rows
}
