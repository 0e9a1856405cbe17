package postgres_test

import (
	"bytes"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testpg"
)

// throughPgBouncer returns a URL on which each transaction may get another session of the server.
func throughPgBouncer(t *testing.T, server string) string {
	address, err := url.Parse(server)
	require.NoError(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())

	dir := t.TempDir()
	password, _ := address.User.Password()
	settings := fmt.Sprintf(
		"[databases]\n* = host=%s port=%s user=%s password=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
			"unix_socket_dir =\nauth_type = any\npool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3\n",
		address.Hostname(), address.Port(), address.User.Username(), password, free.Addr().(*net.TCPAddr).Port)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(settings), 0o600))
	args := []string{"--quiet", filepath.Join(dir, "pgbouncer.ini")}
	if os.Getuid() == 0 { // it refuses to run as root
		args = append(args, "--user", "postgres")
	}

	pooler := exec.CommandContext(t.Context(), "/usr/sbin/pgbouncer", args...)
	require.NoError(t, pooler.Start())
	t.Cleanup(func() { _ = pooler.Wait() })

	address.Host = free.Addr().String()
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address.Host)
		return err == nil && conn.Close() == nil
	}, 30*time.Second, 20*time.Millisecond)
	return address.String()
}

func TestConformanceThroughPgBouncer(t *testing.T) {
	runConformance(t, throughPgBouncer(t, testpg.URL(t)))
}

// The relay alters the snapshot's name, so that the server knows it no more than another behind a balancer would.
func TestASplitReadGoesOnWhereTheSnapshotCannotBeShared(t *testing.T) {
	f := withSource(t)
	f.Exec("CREATE TABLE src AS SELECT generate_series(1, 1000) AS id; CREATE TABLE t (id int)")
	f.Connections["from"] = testpg.Relay(t, f.Connections["from"], func(toServer bool, data []byte) bool {
		if _, name, found := bytes.Cut(data, []byte("SET TRANSACTION SNAPSHOT '")); toServer && found {
			name[0] = 'F'
		}
		return false
	})
	result := f.MustRun(strings.Replace(copying(""), `"table": "src"`, `"table": "src", "split_pk": "id"`, 1))
	require.Contains(t, result.Log, "cannot share the snapshot")
	requireSameRows(t, f)
}
