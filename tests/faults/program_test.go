package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/cli"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testmysql"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace"
)

// program is the real binary.
var program string

// killAt, in the environment, makes this test binary the program, killed at that commit boundary: 1 is before the first commit, 2 after it.
const killAt = "STEVEDORE_TEST_KILL_AT"

func TestMain(m *testing.M) {
	if boundary, err := strconv.Atoi(os.Getenv(killAt)); err == nil {
		mainUntil(boundary)
	}

	dir, err := os.MkdirTemp("", "faults")
	if err == nil {
		program = filepath.Join(dir, "stevedore")
		err = testbinary.BuildAt(context.Background(), program, "headless")
	}

	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)

	m.Run()
}

type fullSession interface {
	connectors.Session
	connectors.Reader
	connectors.CommitVerifier
}

type crashingSession struct {
	fullSession
	pass func()
}

func (s crashingSession) Commit(ctx context.Context) error {
	s.pass()
	defer s.pass()
	return s.fullSession.Commit(ctx)
}

type serverSession interface {
	connectors.InstanceIdentifier
	connectors.TransactionLister
}

// crashingServerSession keeps what else a server's sessions can do.
type crashingServerSession struct {
	crashingSession
	serverSession
}

func mainUntil(boundary int) {
	pass := func() {
		boundary--
		if boundary == 0 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}
	drivers := builtin.Drivers()
	for i, driver := range drivers {
		if driver.Open == nil {
			continue
		}
		drivers[i].Open = func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
			session, err := driver.Open(ctx, endpoint)
			if err != nil {
				return nil, err
			}
			mortal := crashingSession{session.(fullSession), pass}
			if server, ok := session.(serverSession); ok {
				return crashingServerSession{mortal, server}, nil
			}
			return mortal, nil
		}
	}

	registry, _ := components.NewRegistry(builtin.Specs()...)
	os.Exit(cli.Main(workspace.Toolbox{Components: registry, Drivers: drivers}, cli.Window{}, os.Args[1:]))
}

// site is a folder in which the program runs, with a project and the connection "db".
type site struct {
	*scripttest.Folder
	t   *testing.T
	url string // by which the program reaches "db"
}

func newSite(t *testing.T, database string) *site {
	s := &site{Folder: scripttest.New(t), t: t}
	switch database {
	case "postgres":
		s.Connections["db"] = testpg.URL(t)
	case "mysql":
		s.Connections["db"] = testmysql.URL(t)
	}
	s.url = s.Connections["db"]
	return s
}

// isSoak is true in `make soak`, which has time for more.
func isSoak() bool { return os.Getenv("STEVEDORE_SOAK") != "" }

func onEach(t *testing.T, test func(t *testing.T, database string)) {
	databases := []string{"sqlite", "postgres"}
	if isSoak() {
		databases = append(databases, "mysql")
	}

	for _, database := range databases {
		t.Run(database, func(t *testing.T) { test(t, database) })
	}
}

func (s *site) command(path string, args ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), path, append(args, "--project", "p.stv", "--json", "--connection", "db="+s.url)...)
	command.Dir = s.Dir
	return command
}

// result is how a command ended.
type result struct {
	testbinary.Outcome
	runreport.Report
}

func (s *site) start(command *exec.Cmd) (wait func() result) {
	ended := testbinary.Start(s.t, command)
	return func() result {
		r := result{Outcome: ended()}
		_ = json.Unmarshal([]byte(r.Stdout), &r.Report) // a killed program prints none
		if r.Stderr != "" || r.ExitCode != 0 {          // shown only if the test fails
			s.t.Logf("%.14s ended with %d\n%s", command.Args[1:], r.ExitCode, r.Stderr)
		}
		require.NotContains(s.t, r.Stderr, "goroutine")
		return r
	}
}

func (s *site) run(args ...string) result { return s.start(s.command(program, args...))() }

func (s *site) succeeds(args ...string) result {
	s.t.Helper()
	r := s.run(args...)
	require.Contains(s.t, []int{0, 3}, r.ExitCode, r.Stderr)
	return r
}

// killedAt tells whether the program reached that commit boundary.
func (s *site) killedAt(boundary int, args ...string) bool {
	command := s.command(os.Args[0], args...)
	command.Env = append(os.Environ(), killAt+"="+strconv.Itoa(boundary))
	r := s.start(command)()
	require.Contains(s.t, []int{-1, 0, 3}, r.ExitCode, r.Stderr)
	return r.ExitCode == -1
}

// statuses returns those of the project's runs, newest first.
func (s *site) statuses() (statuses []runreport.Status) {
	var runs []runreport.Report
	_ = json.Unmarshal([]byte(s.run("runs").Stdout), &runs) // there may be no project yet
	for _, run := range runs {
		statuses = append(statuses, run.Status)
	}
	return statuses
}

func (s *site) requireSoundProject() {
	project := scripttest.New(s.t)
	project.Connections["db"] = "sqlite:" + s.Path("p.stv")
	require.Equal(s.t, "ok", project.Exec("pragma integrity_check"))
}

func (s *site) script(name, document string) {
	parsed := s.Parse(document)
	parsed.Retries = nil
	s.Write(name, string(parsed.JSON()))
}
