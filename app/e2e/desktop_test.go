package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"

	"stevedore/app/internal/uitest/screen"
	"stevedore/internal/base/atomicfile"
)

// waitTimeout bounds every wait. It is long, so that only a bug ends one, never a slow machine.
const waitTimeout = 2 * time.Minute

// desktop is an X server, a folder to work in, and the designer once it has been started.
type desktop struct {
	t testing.TB
	// program is the real one, with the probe that reads out its window.
	program   string
	dir, home string
	env       []string

	designer *exec.Cmd
	// firstFrame is how long it took to start and paint.
	firstFrame time.Duration
	stderr     bytes.Buffer
	requests   io.Writer
	answers    chan []screen.Item
}

var (
	buildDir string
	// probeProgram is built once, because linking it takes longer than most tests.
	probeProgram = sync.OnceValues(func() (string, error) {
		path := filepath.Join(buildDir, "stevedore")
		build := exec.Command("go", "build", "-buildvcs=false", "-tags", "probe", "-o", path, "stevedore")
		if out, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, out)
		}
		return path, nil
	})
)

func TestMain(m *testing.M) {
	var err error
	buildDir, err = os.MkdirTemp("", "stevedore-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// skipOutsideCI fails the test if CI is set, where a skip would pass unnoticed.
func skipOutsideCI(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func newDesktop(t testing.TB) *desktop { return newScreen(t, "1440x900") }

func newScreen(t testing.TB, size string) *desktop {
	for _, tool := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(tool); err != nil {
			skipOutsideCI(t, tool+" is not installed: run `make test`")
		}
	}

	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", size+"x24", "-nolisten", "tcp", "-noreset")
	out, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	display, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err, "Xvfb did not start")
	program, err := probeProgram()
	require.NoError(t, err)
	home := t.TempDir()
	// A blinking cursor would have software OpenGL repaint the window all the time.
	require.NoError(t, atomicfile.WriteFile(filepath.Join(home, ".config/fyne/settings.json"), []byte(`{"no_animations": true}`)))
	// The bus is one that does not exist, so that the user's own keyring is never reached.
	return &desktop{t: t, program: program, home: home, dir: t.TempDir(), env: []string{
		"DISPLAY=:" + strings.TrimSpace(display), "PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "LANG=C.UTF-8",
		"FYNE_SCALE=1", "FYNE_THEME=light", "FYNE_DISABLE_DPI_DETECTION=1",
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"),
	}}
}

// start opens the designer, and waits until it answers the mouse.
func (d *desktop) start(args ...string) {
	d.t.Helper()
	designer := exec.Command(d.program, args...)
	answers := make(chan []screen.Item, 1)
	designer.Dir = d.dir
	designer.Env = d.env
	designer.Stderr = &d.stderr
	requests, err := designer.StdinPipe()
	require.NoError(d.t, err)
	out, err := designer.StdoutPipe()
	require.NoError(d.t, err)
	began := time.Now()
	require.NoError(d.t, designer.Start())
	d.designer = designer
	d.requests = requests
	d.answers = answers
	d.t.Cleanup(func() {
		_, _ = designer.Process.Kill(), designer.Wait()
		if d.t.Failed() {
			d.t.Log("standard error:", d.stderr.String())
		}
	})
	go func() {
		defer close(answers)
		for decoder := json.NewDecoder(out); ; {
			var items []screen.Item
			if decoder.Decode(&items) != nil {
				return
			}
			answers <- items
		}
	}()
	d.read()
	d.firstFrame = time.Since(began)
	d.xdotool("search", "--sync", "--onlyvisible", "--name", "Stevedore", "windowfocus", "--sync")
}

// quit closes the designer, which must then end well and have said nothing.
func (d *desktop) quit() {
	d.t.Helper()
	d.xdotool("key", "ctrl+q")
	select {
	case <-d.answers:
	case <-time.After(waitTimeout):
		d.t.Fatalf("the designer did not quit; it shows: %s", d.text())
	}
	require.NoError(d.t, d.designer.Wait())
	require.Empty(d.t, d.stderr.String())
}

func (d *desktop) read() []screen.Item {
	d.t.Helper()
	_, _ = io.WriteString(d.requests, "\n") // a designer that has ended shows below
	select {
	case items, running := <-d.answers:
		require.True(d.t, running, "the designer has ended")
		return items
	case <-time.After(waitTimeout):
		d.dumpStacks()
		d.t.Fatal("the designer does not answer")
		return nil
	}
}

// dumpStacks ends a designer that hangs in the way that makes Go print what each goroutine waits for.
func (d *desktop) dumpStacks() {
	if d.designer.Process.Signal(syscall.SIGQUIT) == nil {
		_ = d.designer.Wait() // the exit status is that of the signal
	}
}

func (d *desktop) text() string {
	var all []string
	for _, item := range d.read() {
		if item.Text != "" {
			all = append(all, item.Text)
		}
	}
	return strings.Join(all, " ")
}

func (d *desktop) until(what string, condition func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(waitTimeout); !condition(); {
		if time.Now().After(deadline) {
			d.t.Fatalf("gave up waiting for %s; the window shows: %s", what, d.text())
		}
	}
}

// expect waits until each text can be read.
func (d *desktop) expect(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		d.until(strconv.Quote(text), func() bool { return strings.Contains(d.text(), text) })
	}
}

// locate returns the middle of the frontmost text that is exactly this, among those that lie where accepted.
func (d *desktop) locate(text string, accept func(fyne.Position) bool) (fyne.Position, bool) {
	for _, item := range slices.Backward(d.read()) {
		if item.Text == text && accept(item.Area.Center()) {
			return item.Area.Center(), true
		}
	}
	return fyne.Position{}, false
}

// findIn waits until a text can be seen and has stopped moving. Meanwhile it does whatever may bring it into view.
func (d *desktop) findIn(text string, accept func(fyne.Position) bool, meanwhile func()) (at fyne.Position) {
	d.t.Helper()
	d.until(strconv.Quote(text), func() bool {
		last := at
		found := false
		at, found = d.locate(text, accept)
		if !found {
			meanwhile()
		}
		return found && at == last
	})
	return at
}

func (d *desktop) find(text string) fyne.Position {
	d.t.Helper()
	return d.findIn(text, func(fyne.Position) bool { return true }, func() {})
}

func (d *desktop) xdotool(args ...string) {
	d.t.Helper()
	command := exec.CommandContext(d.t.Context(), "xdotool", args...)
	command.Env = d.env
	out, err := command.CombinedOutput()
	require.NoError(d.t, err, "xdotool %v: %s", args, out)
}

// act sends input, and returns once the designer has taken it in: the probe answers only after a turn of its event loop.
func (d *desktop) act(args ...string) {
	d.t.Helper()
	d.xdotool(args...)
	d.read()
}

func (d *desktop) point(at fyne.Position) {
	d.act("mousemove", strconv.Itoa(int(at.X)), strconv.Itoa(int(at.Y)))
}

func (d *desktop) clickAt(at fyne.Position) {
	d.point(at)
	d.act("click", "1")
}

// click clicks each text in turn.
func (d *desktop) click(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		d.clickAt(d.find(text))
	}
}

func (d *desktop) drag(from, to fyne.Position) {
	d.point(from)
	d.act("mousedown", "1")
	d.point(from.AddXY(8, 0))
	d.point(to.SubtractXY(8, 0))
	d.point(to)
	d.act("mouseup", "1")
}

// keys presses each key in turn.
func (d *desktop) keys(keys ...string) {
	for _, key := range keys {
		d.act("key", key)
	}
}

// enter types a text, and presses Enter.
func (d *desktop) enter(text string) {
	d.act("type", "--", text)
	d.keys("Return")
}

// pick takes something from the command palette.
func (d *desktop) pick(query string) {
	d.keys("ctrl+k")
	d.enter(query)
}

// fill replaces the text of the field under a label.
func (d *desktop) fill(label fyne.Position, text string) {
	d.clickAt(label.AddXY(0, 28))
	d.act("key", "ctrl+a")
	d.act("type", "--", text)
}
