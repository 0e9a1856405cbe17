package workers_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testpg"
)

var programDir string

var program = sync.OnceValues(func() (string, error) {
	path := filepath.Join(programDir, "stevedore")
	return path, testbinary.BuildAt(context.Background(), path, "headless")
})

func TestMain(m *testing.M) {
	var err error
	programDir, err = os.MkdirTemp("", "stevedore-test-")
	if err != nil {
		panic(err)
	}

	defer os.RemoveAll(programDir)
	m.Run()
}

// process is the built program, which a test may kill or pause.
type process struct {
	command *exec.Cmd
	ended   chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *process) signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) } // it may have ended

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.ended
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) wait(t *testing.T) (exitCode int) {
	t.Helper()
	waitFor(t, fmt.Sprint("the end of ", p.command.Args[1]), p.hasEnded)
	return p.command.ProcessState.ExitCode()
}

// start starts the program in the site's folder.
func (s site) start(connections map[string]string, args ...string) *process {
	path, err := program()
	require.NoError(s.t, err)
	for name, url := range connections {
		args = append(args, "--connection", name+"="+url)
	}

	p := &process{command: exec.CommandContext(s.t.Context(), path, args...), ended: make(chan struct{})}
	p.command.Dir = s.Dir
	p.command.Env = append(os.Environ(), "TMPDIR="+s.t.TempDir()) // a process that is killed leaves its folder
	p.command.Stdout = p
	p.command.Stderr = p
	require.NoError(s.t, p.command.Start())
	go func() {
		_ = p.command.Wait() // the exit code tells
		close(p.ended)
	}()

	s.t.Cleanup(func() {
		p.kill()
		if s.t.Failed() {
			s.t.Logf("%s: %.6000s", args[0], p)
		}
	})
	return p
}

// inProject starts a command on the site's project.
func (s site) inProject(args ...string) *process {
	return s.start(s.Connections, append(args, "--project", scripttest.ProjectName)...)
}

// startScript starts a run of a script, which is run 1 if it is the project's first.
func (s site) startScript(document string) *process {
	s.Write("all.json", string(s.Parse(document).JSON()))
	return s.inProject("run", "all.json")
}

// point is a moment in a worker's talk with its target.
type point struct {
	name     string
	toServer bool
	text     string
}

var points = []point{
	{"while the rows are sent", true, "COPY "},
	{"before the guard", true, `."stevedore_guards" ("id", "committed")`},
	{"before the commit", true, "COMMIT\x00"},
	{"after the commit", false, "COMMIT\x00"},
}

// startWorkerThat starts a worker, and interrupts it when it comes to a point for the nth time.
// The packet is passed on once interrupt has returned, unless the worker has ended.
func (s site) startWorkerThat(at point, nth int64, interrupt func(*process)) *process {
	var worker atomic.Pointer[process]
	var seen atomic.Int64
	connections := maps.Clone(s.Connections)
	connections["db"] = testpg.Relay(s.t, connections["db"], func(toServer bool, data []byte) bool {
		if toServer != at.toServer || !bytes.Contains(data, []byte(at.text)) || seen.Add(1) != nth {
			return false
		}
		interrupt(worker.Load())
		return worker.Load().hasEnded()
	})

	worker.Store(s.start(connections, "worker", "pool", "--folder", ".", "--same-as-run", "db"))
	return worker.Load()
}
