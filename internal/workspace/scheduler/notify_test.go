package scheduler

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/testsmtp"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

const toHook = `, "notify": {"connection": "hook"}`

func TestHowARunEndedIsToldOnce(t *testing.T) {
	for name, c := range map[string]struct {
		script, notify string
		want           []string
	}{
		"success":       {logging, toHook, nil},
		"failure":       {failing, toHook, []string{"no luck, ${today}"}},
		"rejects":       {loading(`"max_errors": 5`), toHook, []string{"rejected 1 row"}},
		"task":          {loading(`"over_limit": "ask"`), toHook, []string{"waits for the answer to task 1"}},
		"not asked for": {failing, `, "notify": {"connection": "hook", "on": ["task"]}`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLoadingSite(t)
			s.saveScript("Load", c.script)
			s.add(inboxOfLoad + c.notify)
			s.Write("in/a.csv", "id\n1\nx\n")
			s.serveFor(s.start(), time.Minute)
			s.serveFor(s.start(), time.Minute)
			require.NotNil(t, s.status().Last)
			s.requireTold(c.want...)
		})
	}
}

func TestAMailGoesToItsRecipients(t *testing.T) {
	s := newSite(t)
	mail := testsmtp.Start(t, testsmtp.Options{})
	s.connect("mail", mail.URL())
	s.saveScript("Log", failing)
	require.ErrorContains(t, s.save(hourly+`, "notify": {"connection": "mail"}`), "notify: ")
	require.ErrorContains(t, s.save(hourly+`, "notify": {"connection": "db"}`), "notify: ")
	s.add(hourly + `, "notify": {"connection": "mail", "to": ["ann@example.com"]}`)

	s.pass(time.Hour)
	s.start().settle()
	sent := mail.TakeOne()
	require.Equal(t, []string{"ann@example.com"}, sent.To)
	require.Regexp(t, `^Schedule s of \S+ has a run that ended as failed$`, sent.Subject)
	require.Contains(t, sent.Text, "for the slot of 2020-06-01 13:00 UTC")
}

func TestAMessageOutlastsItsReceiversOutageAndARestart(t *testing.T) {
	s := newSite(t)
	s.saveScript("Log", failing)
	s.add(hourly + toHook)
	s.hookDown.Store(true)
	s.pass(time.Hour)
	first := s.start()
	first.settle()
	require.Contains(t, s.status().Problem, "could not be sent")

	first.die()
	s.hookDown.Store(false)
	s.serveFor(s.start(), 5*time.Minute)
	s.requireTold("ended as failed")
	require.Empty(t, s.status().Problem)
}

func TestAMissingEnvironmentVariableCanBeToldOf(t *testing.T) {
	s := newSite(t)
	environment := projectstore.Environment{
		Name: "live", Variables: map[string]string{"x": "${env:SCHEDULER_UNSET}"}, Connections: map[string]string{"chat": "hook"},
	}
	require.NoError(t, s.project.Environments.Save(environment))
	s.add(hourly + `, "environment": "live", "notify": {"connection": "chat"}`)
	s.pass(time.Hour)
	s.start().settle()
	s.requireTold("SCHEDULER_UNSET is not set")
}

func TestLateRuns(t *testing.T) {
	s := newSite(t)
	s.add(hourly + `, "notify": {"connection": "hook", "late_after": "2m"}`)
	server := s.start()
	s.pass(time.Hour)
	s.serveFor(server, 3*time.Minute)
	s.requireTold()

	finish := s.byHand("Log", workspace.Setup{}, engine.RunOptions{})
	s.pass(57 * time.Minute)
	s.serveFor(server, 110*time.Second)
	s.requireTold()
	s.serveFor(server, time.Minute)
	s.requireTold("the slot of 2020-06-01 14:00 UTC has not ended within 2m")

	finish()
	s.pass(5 * time.Hour)
	server.settle()
	s.requireTold("4 more are late too")
}

func TestAFileThatHasNotCome(t *testing.T) {
	s := newSite(t)
	s.add(`"files": "in/", "notify": {"connection": "hook", "file_by": "@hourly"}`)
	s.Write("in/a.csv", "")
	s.pass(61 * time.Minute) // it came in time, while no server ran
	server := s.start()
	s.serveFor(server, time.Minute)
	s.requireTold()

	s.pass(time.Hour)
	s.serveFor(server, time.Minute)
	s.serveFor(s.start(), time.Minute)
	s.requireTold("A file was expected by 2020-06-01 14:00 UTC")
	require.Equal(t, "in/a.csv succeeded, 14:00 no_file", s.record())
}

func TestAFolderThatCannotBeListed(t *testing.T) {
	s := newSite(t)
	s.add(`"files": "later/*.csv"` + toHook)
	server := s.start()
	s.serveFor(server, 2*time.Minute)
	s.requireTold("cannot list later/*.csv")
	require.Contains(t, s.status().Problem, "does not exist")

	require.NoError(t, os.Mkdir(s.Path("later"), 0o700))
	s.serveFor(server, 10*time.Second)
	require.Empty(t, s.status().Problem)
}

func TestHealthAndMetrics(t *testing.T) {
	s := newSite(t)
	s.add(hourly + `, "name": "a \"b\"\\\n"`)
	server := s.start()
	get := func(path string) *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		server.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		return reply
	}

	s.pass(2 * time.Hour)
	server.settle()
	require.Equal(t, http.StatusOK, get("/healthz").Code)
	metrics := get("/metrics").Body.String()
	require.Contains(t, metrics, "\n"+`stevedore_runs_total{schedule="a \"b\"\\\n",status="succeeded"} 2`+"\n")
	require.Contains(t, metrics, `stevedore_schedule_last_success_timestamp_seconds{schedule="a \"b\"\\\n"} 1591020000`+"\n")

	require.NoError(t, s.project.Close())
	server.step()
	require.Equal(t, http.StatusServiceUnavailable, get("/healthz").Code)
}
