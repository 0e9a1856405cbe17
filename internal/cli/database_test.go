package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/projectstore"
)

func TestAConnectionFlagTakesASavedConnectionsName(t *testing.T) {
	s := newShell(t)
	s.write("a.csv", "id\n1\n")
	s.write("s.json", `{"format": 1, "name": "s", "links": [{"from": "r", "to": "w"}], "nodes": [
		{"id": "r", "type": "file.read", "properties": {"path": "a.csv"}},
		{"id": "w", "type": "table.write", "properties": {"connection": "dw", "table": "t", "create": true}}]}`)
	s.run(0, "connections add dw=sqlite:dw.db test=sqlite:test.db --project p.stv")

	s.run(0, "run s.json --connection dw=test --project p.stv")
	require.FileExists(t, "test.db")
	require.NoFileExists(t, "dw.db")

	s.run(2, "run s.json --connection dw=tset --project p.stv")
	require.Contains(t, s.log, `there is no connection "tset" in p.stv; use one of dw, test`)
	s.run(2, "connections test test.db")
	require.Contains(t, s.log, "write sqlite:test.db")
	s.run(2, "connections test me/hunter2@host/shop")
	require.NotContains(t, s.log, "hunter2")

	require.Contains(t, s.run(0, "__complete compare --project p.stv --from", ""), "dw\ntest\n")
	require.Regexp(t, `copy +sqlite:test.db`, s.run(0, "connections add copy=test --project p.stv"))
}

func TestAURLDoesNotHideTheSavedConnectionThatHasItsRolesName(t *testing.T) {
	s := newShell(t)
	s.run(0, "connections add source=sqlite:a.db live=sqlite:live.db --project p.stv")

	inv := newInvocation(scripttest.Toolbox(t), Window{}, console{})
	inv.projectPath = "p.stv"
	defer inv.closeProject()
	require.NoError(t, inv.openProject(projectstore.Open))
	require.NoError(t, inv.workspace.Project.Environments.Save(projectstore.Environment{
		Name: "prod", Connections: map[string]string{"dw": "live"},
	}))

	setup, err := inv.setup(".", variableFlags{environment: "prod"})
	require.NoError(t, err)
	for given, want := range map[string]string{"sqlite:b.db": "source_url", "source": "source", "dw": "dw"} {
		name, err := inv.useDatabase(&setup, "source", given)
		require.NoError(t, err)
		require.Equal(t, want, name)
	}
	require.Equal(t, map[string]string{"source_url": "sqlite:b.db"}, setup.Connections)
}

// The file is empty while another run is creating the project, and stays so if that run is killed.
func TestAnEmptyFileIsNoProjectYet(t *testing.T) {
	s := newShell(t)
	s.write("a.csv", "id\n1\n")
	for _, command := range []string{
		"load a.csv --to sqlite:a.db --table t",
		"unload --from sqlite:a.db --table t -o out.csv",
		"copy --from sqlite:a.db --to sqlite:b.db",
		"compare --from sqlite:a.db --to sqlite:b.db",
		"connections add dw=sqlite:a.db",
	} {
		s.write("p.stv", "")
		s.run(0, command+" --project p.stv")
	}

	s.write("p.stv", "")
	s.run(1, "runs --project p.stv")
	require.Contains(t, s.log, "there is no project")
}
