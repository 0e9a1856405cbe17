//go:build unix

package pgwire_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testenv"
	"stevedore/internal/testkit/testtls"
)

const password = "Zebra666"

// rules give each user the method that it is named for.
const rules = `local all postgres trust
local all all password
host all in_clear 127.0.0.1/32 password
host all by_md5 127.0.0.1/32 md5
host all by_scram 127.0.0.1/32 scram-sha-256
host all trusted 127.0.0.1/32 trust
`

// server is a PostgreSQL of the test's own, since these tests need other settings than the shared one has.
type server struct {
	dir  string // of its socket
	port int
}

// startServer starts one on loopback, with TLS if it is given a certificate.
func startServer(t *testing.T, issued *testtls.Issued) server {
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if os.Getenv("STEVEDORE_TEST_POSTGRES") == "" || len(programs) == 0 {
		testenv.Missing(t, "it needs PostgreSQL's programs: run `make test`, or `scripts/with-postgres go test ...`")
	}

	dir, err := os.MkdirTemp("", "pg") //nolint:usetesting // A socket's path must be short, and another user must reach it.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s := server{dir: dir, port: freePort(t)}
	owner := serverOwner(t)
	data := filepath.Join(dir, "data")
	give := func(path string) {
		if owner != nil {
			require.NoError(t, os.Chown(path, int(owner.Uid), int(owner.Gid)))
		}
	}
	write := func(name string, contents []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(data, name), contents, 0o600))
		give(filepath.Join(data, name))
	}
	command := func(program string, args ...string) *exec.Cmd {
		c := exec.Command(filepath.Join(programs[len(programs)-1], program), append(args, "-D", data)...)
		c.Dir = dir
		c.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
		return c
	}

	give(dir)
	output, err := command("initdb", "--no-sync", "-U", "postgres", "--locale", "C").CombinedOutput()
	require.NoError(t, err, "%s", output)
	write("pg_hba.conf", []byte(rules))
	if issued != nil {
		write("server.crt", issued.CertPEM)
		write("server.key", issued.KeyPEM)
	}

	postgres := command("postgres", "-F", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", dir, "-c", fmt.Sprint("ssl=", issued != nil))
	require.NoError(t, postgres.Start())
	t.Cleanup(func() {
		_ = postgres.Process.Signal(syscall.SIGINT)
		_ = postgres.Wait()
	})

	var admin *pgconn.PgConn
	require.Eventually(t, func() bool {
		admin, err = pgconn.Connect(t.Context(), fmt.Sprintf("host=%s port=%d user=postgres", dir, s.port))
		return err == nil
	}, time.Minute, 20*time.Millisecond)
	defer admin.Close(t.Context())
	require.NoError(t, admin.Exec(t.Context(),
		fmt.Sprintf(`create user trusted; create user in_clear password '%s'; create user by_scram password '%[1]s';
		set password_encryption = md5; create user by_md5 password '%[1]s'`, password)).Close())
	return s
}

// serverOwner is nil unless the test runs as root, which the server refuses to do.
func serverOwner(t *testing.T) *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	owner, err := user.Lookup("postgres")
	require.NoError(t, err)
	uid, _ := strconv.Atoi(owner.Uid)
	gid, _ := strconv.Atoi(owner.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (s server) url(user, options string) string {
	return fmt.Sprintf("postgres://%s@127.0.0.1:%d/postgres?%s", user, s.port, options)
}
