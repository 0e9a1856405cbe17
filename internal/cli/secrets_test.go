package cli

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoCommandShowsOrKeepsASecret(t *testing.T) {
	s := newShell(t)
	s.write("s.json", `{"format": 1, "variables": [{"name": "db_password"}], "nodes": [
		{"id": "use", "type": "sql", "properties": {"connection": "db", "sql": "insert into t values (${db_password})"}}]}`)
	s.write("make.json", `{"format": 1, "nodes": [
		{"id": "make", "type": "sql", "properties": {"connection": "db", "sql": "create table t (v text)"}}]}`)
	s.write("typed.json", `{"format": 1, "variables": [{"name": "db_password", "default": "Zebra666"}]}`)
	const (
		db     = " --connection db=sqlite:a.db --project p.stv"
		secret = " --var db_password=Zebra666"
		path   = " https://ann:Zebra666@localhost/a.csv"
	)
	for _, step := range []struct {
		exitCode int
		words    string
	}{
		{exitFailed, "run s.json --break use --json" + db + secret},
		{exitUsage, "resume 1" + db},
		{exitSucceeded, "run make.json" + db},
		{exitSucceeded, "run s.json --rehearse --json" + db + secret},
		{exitSucceeded, "resume 1 --json" + db + secret},
		{exitSucceeded, "receipt 1 --json" + db},
		{exitSucceeded, "runs 1 --json" + db},
		{exitSucceeded, "validate typed.json --json"},
		{exitUsage, "import typed.json" + db},
		{exitUsage, "export typed.json"},
		{exitUsage, "load --to sqlite:a.db --table u --json --project p.stv" + path},
		{exitUsage, "preview --json" + path},
		{exitUsage, "run" + path},
	} {
		s.run(step.exitCode, step.words)
		require.NotContains(t, s.out+s.log, "Zebra666", step.words)
		require.NotContains(t, s.read("p.stv"), "Zebra666", step.words)
	}

	s.write("get.json", `{"format": 1, "nodes": [
		{"id": "get", "type": "sql", "properties": {"connection": "db", "sql": "select v from t"}}]}`)
	require.Contains(t, s.run(exitSucceeded, "run get.json --json --connection db=sqlite:a.db"), `"result":"Zebra666"`)
}
