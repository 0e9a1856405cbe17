package scheduler

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// site is a project with a clock that the test moves.
type site struct {
	*scripttest.Folder
	Manager
	t     *testing.T
	clock atomic.Int64

	mu       sync.Mutex
	messages []string // that the webhook "hook" has taken
	hookDown atomic.Bool
}

var (
	logging = scripttest.Script("", []string{scripttest.Node("log", "log", `"message": "${today}"`)})
	failing = scripttest.Script("", []string{scripttest.Node("fail", "fail", `"message": "no luck, $${today}"`)})
)

// loading returns a script that loads the trigger's file into the table t.
func loading(members ...string) string {
	return strings.Replace(scripttest.Loading(members...), "in.csv", "${trigger_file}", 1)
}

// newSite starts at noon UTC on 1 June 2020, with the script Log and the folder in.
func newSite(t *testing.T) *site {
	s := &site{Folder: scripttest.New(t).WithProject(), t: t}
	s.Manager = Of(s.Workspace)
	s.Now = func() time.Time { return time.Unix(s.clock.Load(), 0) }
	s.clock.Store(time.Date(2020, 6, 1, 12, 0, 0, 0, time.UTC).Unix())

	hook := httptest.NewServer(http.HandlerFunc(s.takeMessage))
	t.Cleanup(hook.Close)
	s.connect("hook", hook.URL)
	s.connect("db", s.Connections["db"])
	s.saveScript("Log", logging)
	require.NoError(t, os.Mkdir(s.Path("in"), 0o700))
	return s
}

func (s *site) takeMessage(w http.ResponseWriter, r *http.Request) {
	var body struct{ Text string }
	if s.hookDown.Load() || json.NewDecoder(r.Body).Decode(&body) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = append(s.messages, body.Text)
}

// requireTold takes the messages so far, of which each must have one of some texts.
func (s *site) requireTold(texts ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	require.Len(s.t, s.messages, len(texts))
	for i, text := range texts {
		require.Contains(s.t, s.messages[i], text)
	}
	s.messages = nil
}

func (s *site) connect(name, url string) {
	require.NoError(s.t, s.project.Connections.Save(projectstore.Connection{Name: name, URL: url}))
}

func (s *site) saveScript(name, document string) {
	parsed := s.Parse(document)
	parsed.Name = name
	_, err := s.Workspace.Scripts().Save(parsed)
	require.NoError(s.t, err)
}

// save takes a schedule's settings as JSON members. By default it is named s, and runs Log.
func (s *site) save(members string) error {
	parsed, err := schedule.Parse([]byte(`{"name": "s", "script": "Log", ` + members + "}"))
	require.NoError(s.t, err)
	return s.Save(parsed)
}

func (s *site) add(members string) {
	s.t.Helper()
	require.NoError(s.t, s.save(members))
}

func (s *site) pass(d time.Duration) { s.clock.Add(int64(d.Seconds())) }

// testServer is a server that the test ticks.
type testServer struct {
	*Server
	t *testing.T
	// die frees its lock, and tidies nothing up.
	die   func()
	ended atomic.Int64
}

func (s *site) start() *testServer { return s.startWith(ServerOptions{}) }

func (s *site) startWith(options ServerOptions) *testServer {
	server := &testServer{t: s.t}
	onEnd := options.OnEnd
	options.OnEnd = func(l Launch, report runreport.Report) {
		server.ended.Add(1)
		if onEnd != nil {
			onEnd(l, report)
		}
	}
	server.Server = s.NewServer(options)

	var err error
	server.id, server.die, err = s.project.Servers.Register(true, s.Now())
	require.NoError(s.t, err)
	s.t.Cleanup(server.die)
	return server
}

// step is one tick, with all that it starts.
func (s *testServer) step() {
	s.tick(s.t.Context(), s.t.Context())
	s.runs.Wait()
	s.chores.Wait()
}

// settle does all that can be done without the clock.
func (s *testServer) settle() {
	for idle := 0; idle < 2; idle++ {
		before := s.ended.Load()
		s.step()
		if s.ended.Load() > before {
			idle = -1
		}
	}
	require.NoError(s.t, s.monitor.health())
}

// serveFor settles every ten seconds for a time.
func (s *site) serveFor(server *testServer, d time.Duration) {
	server.settle()
	for ; d > 0; d -= 10 * time.Second {
		s.pass(10 * time.Second)
		server.settle()
	}
}

// record returns the occurrences of the schedule s, oldest first, each as its file or its time, and its outcome.
func (s *site) record() string {
	history, err := s.History("s", -1)
	require.NoError(s.t, err)

	var lines []string
	for _, o := range slices.Backward(history) {
		what := o.File
		if what == "" {
			what = o.Due.Format("15:04")
		}
		lines = append(lines, fmt.Sprintf("%s %s", what, o.Outcome))
	}
	return strings.Join(lines, ", ")
}

func (s *site) status() Status {
	statuses, err := s.Statuses()
	require.NoError(s.t, err)
	return statuses[0]
}

// byHand records a run as another program would. It counts as running until it is executed.
func (s *site) byHand(name string, setup workspace.Setup, options engine.RunOptions) (execute func() runreport.Report) {
	saved, err := s.Workspace.Scripts().Get(name)
	require.NoError(s.t, err)
	job, err := jobs.Of(s.Workspace).New(saved, setup, options)
	require.NoError(s.t, err)

	return func() runreport.Report {
		report, err := job.Execute(s.t.Context())
		require.NoError(s.t, err)
		return report
	}
}

// days returns the ${today} of each run of Log, oldest first.
func (s *site) days() string {
	runs, err := s.project.Runs.List("Log", -1)
	require.NoError(s.t, err)

	var days []string
	for _, run := range slices.Backward(runs) {
		var report runreport.Report
		require.NoError(s.t, json.Unmarshal(run.Report, &report))
		days = append(days, report.Variables["today"].Text)
	}
	return strings.Join(days, " ")
}
