package fakeoracle_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/cli"
	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/scripttest"
)

// The connector's checks are tested against these changes. On a real server, this test also checks the fake.
func TestTheServerChangesValuesSilently(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		for _, c := range []struct{ column, given, stored string }{
			{"NUMBER(5,2)", "1.005", "1.01"},
			{"NUMBER(4,-2)", "1250", "1300"},
			{"FLOAT(10)", "12345", "12350"},
			{"VARCHAR2(5)", "''", "NULL"},
			{"CHAR(3)", "'a'", "a  "},
			{"DATE", "TIMESTAMP '2026-01-31 10:00:00.25'", "2026-01-31 10:00:00"},
			{"TIMESTAMP(1)", "TIMESTAMP '2026-01-31 10:00:00.26'", "2026-01-31 10:00:00.3"},
		} {
			sql := "CREATE TABLE @ (v " + c.column + "); INSERT INTO @ VALUES (" + c.given + "); SELECT v FROM @"
			require.Equal(t, c.stored, f.Exec(strings.ReplaceAll(sql, "@", fakeoracle.NewName(t, f))), c.column)
		}
	})
}

func TestTheLoadCommand(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		table := strings.ToLower(fakeoracle.NewName(t, f))
		load := func(csv string, flags ...string) int {
			f.Write("in.csv", csv)
			return cli.Main(f.Workspace.Toolbox, cli.Window{},
				append([]string{"load", f.Path("in.csv"), "--to", f.Connections["db"], "--table", table, "--quiet"}, flags...))
		}
		require.Equal(t, 0, load("id,paid\n1,true\n2,false\n"))
		require.Equal(t, 1, load("id,paid\n3,true\nfour,true\n"))
		require.Equal(t, 3, load("id,paid\n3,true\nfour,true\n", "--max-errors", "1"))
		require.Equal(t, "2", f.Exec("SELECT count(*) FROM "+table+" WHERE paid = 1"))
	})
}
