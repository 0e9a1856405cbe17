package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"stevedore/internal/engine/runreport"
)

// monitor is what a server knows of its own health, and of the runs that it has ended.
type monitor struct {
	mu       sync.Mutex
	lastTick time.Time
	tickErr  error
	totals   map[runKind]runTotals
}

type runKind struct {
	schedule string
	status   runreport.Status
}

type runTotals struct{ runs, loaded, rejected, seconds float64 }

func (m *monitor) noteTick(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastTick = time.Now()
	m.tickErr = err
}

func (m *monitor) noteRun(name string, report runreport.Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.totals == nil {
		m.totals = map[runKind]runTotals{}
	}

	kind := runKind{name, report.Status}
	totals := m.totals[kind]
	totals.runs++
	totals.loaded += float64(report.Loaded)
	totals.rejected += float64(report.Rejected)
	totals.seconds += report.Seconds
	m.totals[kind] = totals
}

func (m *monitor) health() error {
	const stalledAfter = 2 * time.Minute
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.lastTick) > stalledAfter {
		return errors.New("the server is not looking at its schedules")
	}
	return m.tickErr
}

func (m *monitor) snapshot() map[runKind]runTotals {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.totals)
}

// Handler answers GET /healthz and GET /metrics, the latter in Prometheus's text format.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if s.monitor.health() != nil {
			http.Error(w, "the server cannot use its project; see its log", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		families, err := s.metrics()
		if err != nil {
			http.Error(w, "the server cannot use its project; see its log", http.StatusServiceUnavailable)
			return
		}

		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		for _, family := range families {
			family.writeTo(w)
		}
	})
	return mux
}

// family is one metric, with a sample for each set of labels.
type family struct {
	name, kind, help string
	samples          []string
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string {
	return name + `="` + labelEscapes.Replace(strings.ToValidUTF8(value, "\uFFFD")) + `"`
}

func (f *family) add(value float64, labels ...string) {
	number := strconv.FormatFloat(value, 'f', -1, 64)
	f.samples = append(f.samples, fmt.Sprintf("%s{%s} %s\n", f.name, strings.Join(labels, ","), number))
}

func (f *family) writeTo(out io.Writer) {
	fmt.Fprintf(out, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n%[4]s", f.name, f.help, f.kind, strings.Join(f.samples, ""))
}

func (s *Server) metrics() ([]*family, error) {
	gauges, err := s.scheduleGauges()
	return append(gauges, s.runCounters()...), err
}

func (m Manager) scheduleGauges() ([]*family, error) {
	gauge := func(name, help string) *family {
		return &family{name: "stevedore_schedule_" + name, kind: "gauge", help: help}
	}
	paused := gauge("paused", "1 if the schedule is paused.")
	problem := gauge("problem", "1 if the schedule cannot run, list its files or notify.")
	running := gauge("running", "1 if the schedule's newest run is going on.")
	queued := gauge("queued", "The slots, files and successes that wait for their runs.")
	next := gauge("next_timestamp_seconds", "The time of the next slot.")
	success := gauge("last_success_timestamp_seconds", "When the newest run that succeeded was due.")

	statuses, err := m.Statuses()
	if err != nil {
		return nil, err
	}

	oneIf := map[bool]float64{true: 1}
	for _, status := range statuses {
		name := label("schedule", status.Name)
		paused.add(oneIf[status.Paused], name)
		problem.add(oneIf[status.Problem != ""], name)
		running.add(oneIf[status.Last != nil && isOpen(*status.Last)], name)
		queued.add(float64(status.Queued), name)
		if status.Next != nil {
			next.add(float64(status.Next.Unix()), name)
		}

		last, err := m.project.Occurrences.LatestWith(status.Name, outcomeOf(runreport.Succeeded))
		if err != nil {
			return nil, err
		}
		if last != nil {
			success.add(float64(last.Due.Unix()), name)
		}
	}
	return []*family{paused, problem, running, queued, next, success}, nil
}

func (s *Server) runCounters() []*family {
	counter := func(name, help string) *family {
		return &family{name: "stevedore_" + name, kind: "counter", help: help}
	}
	runs := counter("runs_total", "The runs that this server has ended.")
	loaded := counter("rows_loaded_total", "The rows that they loaded.")
	rejected := counter("rows_rejected_total", "The rows that they rejected.")
	seconds := counter("run_seconds_total", "The time that they took.")

	totals := s.monitor.snapshot()
	byName := func(a, b runKind) int {
		return cmp.Or(cmp.Compare(a.schedule, b.schedule), cmp.Compare(a.status, b.status))
	}
	for _, kind := range slices.SortedFunc(maps.Keys(totals), byName) {
		labels := []string{label("schedule", kind.schedule), label("status", string(kind.status))}
		runs.add(totals[kind].runs, labels...)
		loaded.add(totals[kind].loaded, labels...)
		rejected.add(totals[kind].rejected, labels...)
		seconds.add(totals[kind].seconds, labels...)
	}
	return []*family{runs, loaded, rejected, seconds}
}
