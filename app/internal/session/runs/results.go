package runs

import (
	"context"
	"log/slog"
	"strings"

	"stevedore/app/internal/background"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

// Result is how a script's last ordinary run ended.
type Result struct {
	runreport.Report
	ID int64
	// OpenRejects are those that have been neither replayed nor dismissed.
	OpenRejects int64
}

// Results holds the last result of each of a project's scripts.
type Results struct {
	OnChange func()
	ByScript map[string]Result

	job background.Job
}

// Read reads them again. If that fails they are left out, since showing any run would report the same error.
func (r *Results) Read(store *projectstore.Store) {
	background.Run(&r.job, func(context.Context) (map[string]Result, error) {
		return readResults(store)
	}, func(results map[string]Result, _ error) {
		r.ByScript = results
		r.OnChange()
	})
}

func readResults(store *projectstore.Store) (map[string]Result, error) {
	latest, err := store.Runs.Latest()
	if err != nil {
		return nil, err
	}

	results := map[string]Result{}
	for _, run := range latest {
		result := Result{ID: run.ID}
		result.Report, _ = receipt.ReportOf(run) // a damaged report still has its status
		result.Started = run.Started
		if result.Rejected > 0 {
			open, err := store.Rejects.Count(projectstore.RejectQuery{Run: run.ID, State: projectstore.StateOpen})
			if err != nil {
				return nil, err
			}
			result.OpenRejects = int64(open)
		}
		results[run.Script] = result
	}
	return results, nil
}

// Warnings are those of the run's log. One from a called script goes to the node that called it.
func (r *Run) Warnings() (warnings []runreport.Problem) {
	for _, entry := range r.Log {
		if entry.Level == slog.LevelWarn.String() {
			node, _, _ := strings.Cut(entry.Node, "/")
			warnings = append(warnings, runreport.Problem{Warning: true, Node: node, Message: entry.Message})
		}
	}
	return warnings
}
