//go:build unix

// Package schedules_test tries `stevedore serve` as a process of its own, and the commands around it.
package schedules_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
)

// load loads its file, waits until the file "gate" is there, and archives its file.
const load = `{"format": 1, "name": "Load", "nodes": [
	{"id": "read", "type": "file.read", "properties": {"path": "${trigger_file}"}},
	{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true}},
	{"id": "wait", "type": "files.wait", "properties": {"path": "gate", "quiet_seconds": 0}},
	{"id": "move", "type": "files.move", "properties": {"path": "${trigger_file}", "to": "done/"}}],
	"links": [{"from": "read", "to": "load"}, {"from": "load.success", "to": "wait"}, {"from": "wait.success", "to": "move"}]}`

const count = `{"format": 1, "name": "Count", "nodes": [{"id": "log", "type": "log", "properties": {"message": "${today}"}}]}`

// site is a folder with a project.
type site struct {
	t            *testing.T
	dir, program string
}

func newSite(t *testing.T, program string) site {
	s := site{t: t, dir: t.TempDir(), program: program}
	s.write("load.json", load)
	s.write("count.json", count)
	s.run(0, "import load.json count.json --connection db=sqlite:db.sqlite")
	return s
}

func (s site) write(name, contents string) {
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(contents), 0o600))
}

func (s site) read(name string) string {
	contents, _ := os.ReadFile(filepath.Join(s.dir, name)) // a missing file is as good as an empty one
	return string(contents)
}

// run returns the standard output or, for a command that is to fail, the standard error.
func (s site) run(exitCode int, words string, more ...string) string {
	s.t.Helper()
	args := slices.Concat([]string{"--project", "p.stv"}, strings.Fields(words), more)
	outcome := testbinary.Run(s.t, s.dir, s.program, args...)
	require.Equal(s.t, exitCode, outcome.ExitCode, "%v\n%s%s", args, outcome.Stdout, outcome.Stderr)
	if exitCode != 0 {
		return outcome.Stderr
	}
	return outcome.Stdout
}

// outcomes returns those of a schedule, newest first.
func (s site) outcomes(name string) string {
	var history []struct{ Outcome string }
	require.NoError(s.t, json.Unmarshal([]byte(s.run(0, "schedules history --json", name)), &history))

	var outcomes []string
	for _, o := range history {
		outcomes = append(outcomes, o.Outcome)
	}
	return strings.Join(outcomes, " ")
}

func (s site) loaded() string {
	s.run(0, "unload --from db -o out.csv --query", "SELECT id FROM t ORDER BY id")
	return strings.Join(strings.Fields(s.read("out.csv"))[1:], " ")
}

// await has a limit only so that a fault does not hang the test.
func (s site) await(what string, isSo func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !isSo(); time.Sleep(100 * time.Millisecond) {
		require.True(s.t, time.Now().Before(deadline), "it never came to: %s\n%s", what, s.read("log"))
	}
}

func (s site) awaitOutcomes(name, want string) {
	s.t.Helper()
	s.await(want, func() bool { return s.outcomes(name) == want })
}

// serve starts a server, which adds to the file "log".
func (s site) serve(flags ...string) *exec.Cmd {
	log, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	require.NoError(s.t, err)
	defer log.Close()

	earlier := strings.Count(s.read("log"), "serving")
	server := exec.CommandContext(s.t.Context(), s.program, append([]string{"serve", "--project", "p.stv"}, flags...)...)
	server.Dir = s.dir
	server.Stderr = log
	require.NoError(s.t, server.Start())
	s.t.Cleanup(func() { _ = server.Wait() })

	s.await("serving", func() bool { return strings.Count(s.read("log"), "serving") > earlier })
	return server
}

func (s site) stop(server *exec.Cmd) {
	require.NoError(s.t, server.Process.Signal(syscall.SIGTERM))
	require.NoError(s.t, server.Wait())
}

const addInbox = "schedules add inbox --script Load --files in/*.csv --poll 1s --quiet-for 1ms"

// startBlockedRun returns once the run has loaded its file, and waits for the gate.
func (s site) startBlockedRun(flags ...string) *exec.Cmd {
	s.write("in/a.csv", "id\n1\n")
	server := s.serve(flags...)
	s.awaitOutcomes("inbox", "running")
	s.await("the wait", func() bool { return strings.Contains(s.run(0, "runs 1"), "waiting up to") })
	return server
}

func TestSchedules(t *testing.T) {
	program := testbinary.Build(t, "headless")
	for name, test := range map[string]func(site){
		"two servers share the files of a new schedule":   twoServersShareFiles,
		"SIGTERM lets a run end":                          sigtermLetsARunEnd,
		"SIGTERM cancels a run that outlasts the grace":   sigtermCancelsAfterTheGrace,
		"a killed run is not repeated":                    killedRunIsNotRepeated,
		"a killed run is resumed if that is asked for":    killedRunIsResumed,
		"the commands list, change and backfill":          commandsChangeAndBackfill,
		"a folder has the schedules, and not their state": folderHasSchedules,
		"the merge driver takes schedules":                driverMergesSchedules,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, program))
		})
	}
}

func twoServersShareFiles(s site) {
	first := s.serve("--listen", "127.0.0.1:0")
	second := s.serve()
	s.write("gate", "")
	s.run(0, addInbox)
	s.run(0, "schedules add after --script Count --after-script Load")
	for i := range 6 {
		s.write(fmt.Sprintf("in/%d.csv.part", i), fmt.Sprintf("id\n%d\n", i))
		require.NoError(s.t, os.Rename(fmt.Sprintf("%s/in/%d.csv.part", s.dir, i), fmt.Sprintf("%s/in/%d.csv", s.dir, i)))
	}

	s.awaitOutcomes("after", strings.TrimSpace(strings.Repeat("succeeded ", 6)))
	address := regexp.MustCompile(`http://[\d.:]+`).FindString(s.read("log"))
	require.Equal(s.t, "ok\n", get(s.t, address+"/healthz"))
	require.Contains(s.t, get(s.t, address+"/metrics"), `stevedore_schedule_queued{schedule="inbox"} 0`)

	s.stop(first)
	s.stop(second)
	require.Equal(s.t, "0 1 2 3 4 5", s.loaded())
	require.Equal(s.t, "id\n5\n", s.read("done/5.csv"))
	locks, _ := filepath.Glob(filepath.Join(s.dir, "p.stv-server*"))
	require.Empty(s.t, locks)

	s.write("by hand.csv", "id\n6\n")
	s.run(0, "run Load --var", "trigger_file=by hand.csv")
	require.Equal(s.t, "0 1 2 3 4 5 6", s.loaded())
}

func get(t *testing.T, url string) string {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil)
	require.NoError(t, err)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()

	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	return string(body)
}

func sigtermLetsARunEnd(s site) {
	s.run(0, addInbox)
	s.write("in/b.csv", "id\n2\n")
	s.write("in/a.csv", "id\n1\n")
	server := s.serve("--grace", "1h")
	s.awaitOutcomes("inbox", "queued running")

	require.NoError(s.t, server.Process.Signal(syscall.SIGTERM))
	s.await("the grace", func() bool { return strings.Contains(s.read("log"), "stopping") })
	s.write("gate", "")
	require.NoError(s.t, server.Wait())
	require.Equal(s.t, "queued succeeded", s.outcomes("inbox"))
}

func sigtermCancelsAfterTheGrace(s site) {
	s.run(0, addInbox)
	s.stop(s.startBlockedRun("--grace", "0s"))
	require.Regexp(s.t, `cancelled +1 +in/a.csv; the server was stopped`, s.run(0, "schedules history"))

	s.write("gate", "")
	s.run(0, "resume 1")
	require.Equal(s.t, "succeeded", s.outcomes("inbox"))
	require.Equal(s.t, "1", s.loaded())
}

func (s site) killMidRun() {
	server := s.startBlockedRun()
	require.NoError(s.t, server.Process.Kill())
	require.Error(s.t, server.Wait())
	s.write("gate", "")
}

func killedRunIsNotRepeated(s site) {
	s.run(0, addInbox)
	s.killMidRun()
	s.write("in/b.csv", "id\n2\n")
	s.serve()
	s.awaitOutcomes("inbox", "succeeded interrupted")
	require.Equal(s.t, "1 2", s.loaded())
}

func killedRunIsResumed(s site) {
	s.run(0, addInbox+" --resume-interrupted")
	s.killMidRun()
	s.serve()
	s.awaitOutcomes("inbox", "succeeded")
	require.Equal(s.t, "1", s.loaded())
	require.Equal(s.t, "id\n1\n", s.read("done/a.csv"))
}
