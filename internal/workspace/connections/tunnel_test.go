package connections_test

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"

	"stevedore/connectors"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/fakevertica"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testmysql"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/testkit/testssh"
	"stevedore/internal/workspace"
)

func throughBastion(database string) string {
	if strings.Contains(database, "?") {
		return database + "&ssh=bastion"
	}
	return database + "?ssh=bastion"
}

func tunnelled(t *testing.T, database string, server *testssh.Server) *scripttest.Folder {
	f := scripttest.New(t)
	f.Connections["bastion"] = strings.Replace(server.URL(), "sftp:", "ssh:", 1)
	f.Connections["db"] = throughBastion(database)
	return f
}

func TestEachServerIsLoadedThroughATunnelAndNeverPastIt(t *testing.T) {
	for name, start := range map[string]func(testing.TB) string{
		"postgres": testpg.URL,
		"mysql":    testmysql.URL,
		"redshift": func(t testing.TB) string { return fakeredshift.Start(t, fakeredshift.Options{}).URL },
		"vertica":  func(t testing.TB) string { return fakevertica.Start(t, fakevertica.Options{}).URL() },
	} {
		t.Run(name, func(t *testing.T) {
			database := start(t)
			f := tunnelled(t, database, testssh.Start(t))
			require.Nil(t, f.Load("id\n1\n2\n", `"create": true`).Error)
			assert.Equal(t, "2", f.Exec("SELECT count(*) FROM t"))

			f = tunnelled(t, database, testssh.Start(t, "AllowTcpForwarding no"))
			_, err := f.Workspace.TestNamedConnection(t.Context(), f.Setup, "db")
			assert.ErrorContains(t, err, "allows this user no tunnel")
		})
	}
}

func TestCancelStopsTheStatementBehindATunnel(t *testing.T) {
	for name, c := range map[string]struct {
		start          func(testing.TB) string
		sleep, running string
	}{
		"postgres": {testpg.URL, "SELECT pg_sleep(3599)", "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query = '%s'"},
		"mysql":    {testmysql.URL, "SELECT SLEEP(3599)", "SELECT count(*) FROM information_schema.processlist WHERE info = '%s'"},
	} {
		t.Run(name, func(t *testing.T) {
			server := testssh.Start(t)
			f, watcher := tunnelled(t, c.start(t), server), scripttest.New(t)
			watcher.Connections["db"], _, _ = strings.Cut(f.Connections["db"], "ssh=")
			waitForSleepers := func(count string) {
				isReached := func() bool { return watcher.Exec(fmt.Sprintf(c.running, c.sleep)) == count }
				require.Eventually(t, isReached, time.Minute, 20*time.Millisecond)
			}

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s := f.Parse(`{"nodes": [{"id": "sql", "type": "sql", "properties": {"connection": "db", "sql": "` + c.sleep + `"}}]}`)
			ended := make(chan runreport.Report)
			run := f.Engine().NewRun(s, engine.RunOptions{})
			go func() { ended <- run.Execute(ctx) }()

			waitForSleepers("1")
			cancel()
			assert.Equal(t, runreport.Cancelled, (<-ended).Status)
			waitForSleepers("0")
			assert.EqualValues(t, 1, server.Logins(), "the statement and its cancelling share one login")
		})
	}
}

func TestALoadWhoseTunnelIsCutIsTriedAgain(t *testing.T) {
	var csv strings.Builder
	csv.WriteString("id\n")
	for id := range 50_000 {
		fmt.Fprintln(&csv, id)
	}

	for name, start := range map[string]func(testing.TB) string{"postgres": testpg.URL, "mysql": testmysql.URL} {
		t.Run(name, func(t *testing.T) {
			server := testssh.Start(t)
			f := tunnelled(t, start(t), server)
			f.Exec("CREATE TABLE t (id integer)")

			server.CutNextAfter(150_000)
			f.Write("in.csv", csv.String())
			result := f.Run(`{"retries": 1, ` + scripttest.Loading()[1:])
			require.Nil(t, result.Error)
			assert.Contains(t, result.Log, "trying again")
			assert.Equal(t, "50000", f.Exec("SELECT count(*) FROM t"))
		})
	}
}

func TestAFaultOfTheTunnelIsNamedAsItsOwn(t *testing.T) {
	server := testssh.Start(t)
	f := tunnelled(t, testpg.URL(t), server)
	unknown := server.URLWith(url.Values{"key_file": {server.KeyFile}, "known_hosts": {"none"}})
	for tunnel, message := range map[string]string{
		unknown:             "its tunnel bastion: " + server.Address + " is not in",
		"sqlite:other.db":   "the connection bastion is to SQLite; name one to an SSH server",
		f.Connections["db"]: "the connection bastion is to PostgreSQL",
	} {
		f.Connections["bastion"] = tunnel
		result := f.Load("id\n1\n", `"create": true`)
		require.NotNil(t, result.Error)
		assert.Contains(t, result.Error.Message, message)
	}
}

func TestAPasswordIsKeptForOneTunnelAndFollowsItsNewName(t *testing.T) {
	keyring.MockInit()
	path := filepath.Join(t.TempDir(), "p.stv")
	w := open(t, path)
	save := func(name, text string) {
		address, err := w.ParseAddress(text)
		require.NoError(t, err)
		_, err = w.Connections().Save(name, address)
		require.NoError(t, err)
	}
	test := func() error {
		_, err := open(t, path).TestNamedConnection(t.Context(), workspace.Setup{}, "dw")
		return err
	}

	server := testssh.Start(t)
	save("bastion", server.URL())
	save("dw", throughBastion(testpg.URL(t)))
	require.NoError(t, test())

	save("gateway", server.URL())
	require.NoError(t, w.Connections().RenameTunnel("bastion", "gateway"))
	require.NoError(t, w.Connections().Delete("bastion"))
	require.NoError(t, test())

	save("gateway", testssh.Start(t).URL())
	assert.ErrorContains(t, test(), "the password of connection dw is not in a keyring", "another server is behind another tunnel")
}

func TestTheSameAddressBehindTwoTunnelsIsTwoDatabases(t *testing.T) {
	f := scripttest.New(t)
	f.Connections = map[string]string{
		"east": "sftp://east.test", "west": "sftp://west.test",
		"a": "postgres://localhost/dw?ssh=east", "b": "postgres://localhost/dw?ssh=west",
	}
	assert.NotEqual(t, f.Engine().Host.Location("a").Address, f.Engine().Host.Location("b").Address)
}

func TestAPathFindsTheOneConnectionToItsServer(t *testing.T) {
	f := scripttest.New(t)
	f.Connections = map[string]string{"ann": "sftp://ann@one.test", "bob": "sftp://bob@one.test:2222", "two": "sftp://two.test"}
	for path, want := range map[string]string{
		"sftp://TWO.test/a": "two", "sftp://one.test/a": "ann bob", "sftp://one.test:22/a": "ann", "sftp://bob@one.test/a": "bob",
		"sftp://three.test/a": "", "s3://two.test/a": "",
	} {
		assert.Equal(t, want, strings.Join(f.Engine().Host.ConnectionsFor(path), " "), path)
	}

	result := f.Run(`{"nodes": [{"id": "list", "type": "files.delete", "properties": {"path": "sftp://one.test/a"}}]}`)
	assert.Contains(t, result.Error.Message, "the connections ann, bob are all to the path's server")
}

func TestEveryBuiltInServerTakesATunnel(t *testing.T) {
	for _, driver := range scripttest.Toolbox(t).Drivers {
		assert.Equal(t, driver.Offers(connectors.Database) && !driver.File, driver.Offers(connectors.Tunnelling), driver.Kind)
	}
}
