package notify_test

import (
	"fmt"
	"testing"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testsmtp"
)

// withMail returns a folder whose connection "tell" is a mail server, and whose in.csv has two bad rows.
func withMail(t *testing.T, options testsmtp.Options) (*scripttest.Folder, *testsmtp.Server) {
	f := scripttest.New(t)
	server := testsmtp.Start(t, options)
	f.Connections["tell"] = server.URL()
	f.Write("in.csv", "id\n1\nmany\n=1+1\n")
	return f, server
}

// withAndWithoutProject runs a test twice, since the rejects are kept in different places.
func withAndWithoutProject(t *testing.T, test func(t *testing.T, f *scripttest.Folder, server *testsmtp.Server)) {
	t.Run("no project", func(t *testing.T) {
		f, server := withMail(t, testsmtp.Options{})
		test(t, f, server)
	})
	t.Run("project", func(t *testing.T) {
		f, server := withMail(t, testsmtp.Options{})
		test(t, f.WithProject(), server)
	})
}

var scriptOf, node = scripttest.Script, scripttest.Node

func notify(properties string) string {
	return node("tell", "notify", `"connection": "tell", `+properties)
}
func mail(properties string) string { return notify(`"to": "ann@example.com", ` + properties) }

func sql(id, statement string) string {
	return node(id, "sql", fmt.Sprintf(`"connection": "db", "sql": %q`, statement))
}

var read = node("read", "file.read", `"path": "in.csv", "columns": [{"name": "id", "type": "integer"}]`)

func load(policy string) string {
	return node("load", "table.write", `"connection": "db", "table": "t", "create": true, `+policy)
}

// loadThen loads in.csv, and links one of the load's ports to the node tell.
func loadThen(policy, port, tell string) string {
	return scriptOf(`"name": "Nightly"`, []string{read, load(policy), tell}, "read > load", "load."+port+" > tell")
}

func alone(tell string) string { return scriptOf("", []string{tell}) }

const twoRejects = "node,file,line,field,value,code,reason,raw\n" +
	"read,in.csv,3,id,many,invalid_integer,is not a whole number,many\n" +
	"read,in.csv,4,id,'=1+1,invalid_integer,is not a whole number,'=1+1\n"
