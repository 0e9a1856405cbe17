package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/receipt"
	"stevedore/internal/workspace/runlist"
	"stevedore/projectstore"
)

// printRuns has a column of reasons only if some run has one.
func (c *console) printRuns(runs ...runlist.Run) error {
	headings := []string{"RUN", "STARTED", "SCRIPT", "STATUS", "TOOK", "ROWS"}
	if slices.ContainsFunc(runs, func(run runlist.Run) bool { return run.Reason() != "" }) {
		headings = append(headings, "REASON")
	}

	// A table writes each cell by itself, which for a long list would be most of the time.
	var text bytes.Buffer
	list := newTable(&text, headings...)
	for _, run := range runs {
		started := run.Started.Local().Format(time.DateTime)
		cells := []string{strconv.FormatInt(run.ID, 10), started, titleOf(run), run.Status, timeTaken(run), rowsOf(run), run.Reason()}
		list.row(cells[:len(headings)]...)
	}
	if err := list.Flush(); err != nil {
		return err
	}

	_, err := text.WriteTo(c.out)
	return err
}

// printRun prints a list of one run.
func (inv *invocation) printRun(id int64) error {
	run, err := runlist.Get(inv.workspace.Project, id)
	if err != nil {
		return err
	}
	return inv.printRuns(run)
}

func titleOf(run runlist.Run) string {
	switch {
	case run.Parent != 0:
		return fmt.Sprintf("%s (replay of %d)", run.Script, run.Parent)
	case run.Kind == projectstore.Rehearsal:
		return run.Script + " (rehearsal)"
	}
	return run.Script
}

func timeTaken(run runlist.Run) string {
	seconds, isKnown := run.Took()
	switch {
	case !isKnown:
		return "?"
	case seconds < time.Minute.Seconds():
		return fmt.Sprintf("%.2f s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

func rowsOf(run runlist.Run) string {
	counts := describeCounts(runreport.Counts(run.Counts))
	switch {
	case run.Is(runreport.Running):
		return counts + " so far"
	case !run.HasReport:
		return "not counted; some stages may have committed"
	}
	return counts
}

// runFactsJSON is what the JSON of a run has beside the keys of its report.
type runFactsJSON struct {
	Kind        string `json:"kind"`
	Parent      int64  `json:"parent,omitempty"`
	Script      string `json:"script"`
	Environment string `json:"environment"`
	Reason      string `json:"reason"`
	OpenRejects int64  `json:"open_rejects"`
}

func factsOf(run runlist.Run) runFactsJSON {
	return runFactsJSON{
		Kind: run.Kind, Parent: run.Parent, Script: run.Script, Environment: run.Environment,
		Reason: run.Reason(), OpenRejects: run.OpenRejects,
	}
}

type briefRunJSON struct {
	Run    int64  `json:"run"`
	Status string `json:"status"`
	runreport.Counts
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	runFactsJSON
}

func describeBriefly(run runlist.Run) briefRunJSON {
	seconds, _ := run.Took()
	return briefRunJSON{
		Run: run.ID, Status: run.Status, Counts: runreport.Counts(run.Counts), Started: run.Started, Seconds: seconds,
		runFactsJSON: factsOf(run),
	}
}

type runJSON struct {
	runreport.Report
	runFactsJSON
	Log []runreport.LogEntry `json:"log,omitempty"`
}

// describeRun reads the run's report.
func (inv *invocation) describeRun(run runlist.Run) (runJSON, error) {
	described := runJSON{Report: run.Outline(), runFactsJSON: factsOf(run)}
	if !run.HasReport {
		return described, nil
	}

	stored, err := inv.workspace.Project.Runs.Get(run.ID)
	if err != nil {
		return described, err
	}
	described.Report, err = receipt.ReportOf(stored)
	return described, err
}

// printRunsAsJSON prints a list, and holds only one run's description at a time.
func printRunsAsJSON[T any](c *console, runs []runlist.Run, describe func(runlist.Run) (T, error)) error {
	text := bytes.NewBufferString("[")
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)

	const flushAt = 1 << 20
	for i, run := range runs {
		described, err := describe(run)
		if err != nil {
			return fmt.Errorf("run %d: %w", run.ID, err)
		}
		if i > 0 {
			text.WriteByte(',')
		}
		if err := encoder.Encode(described); err != nil {
			return err
		}
		if text.Len() < flushAt {
			continue
		}
		if _, err := text.WriteTo(c.out); err != nil {
			return err
		}
	}

	text.WriteString("]\n")
	_, err := text.WriteTo(c.out)
	return err
}
