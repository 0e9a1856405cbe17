// Package receipt is the account of one run: what it read, and where every row went.
package receipt

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"stevedore/components"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// Receipt is a run's report, laid out for a person to check.
type Receipt struct {
	runreport.Report
	Kind        string `json:"kind"`
	Parent      int64  `json:"parent,omitempty"`
	Script      string `json:"script"`
	Revision    int    `json:"revision"` // 0 if the script was not saved as it ran
	Environment string `json:"environment"`
	Balanced    bool   `json:"balanced"`
	// IsInterim says that the run had not ended, so that rows may be on their way.
	IsInterim bool `json:"-"`

	Lines   []Line                     `json:"-"`
	Rejects []projectstore.RejectGroup `json:"reject_groups"`
	// Calls are the first ListedCalls of the run's loops, those that failed first.
	Calls []runreport.Call `json:"-"`
}

// Line is one node's part.
type Line struct {
	ID, Name, Type string
	runreport.NodeReport
}

// Taken returns the rows that the node read, was given or made.
func (l Line) Taken() int64 { return l.Read + l.In }

// Passed returns the rows that it sent on.
func (l Line) Passed() int64 { return l.Out }

// NotKept returns the rows that a failure or a limit left out.
func (l Line) NotKept() int64 { return l.RolledBack + l.Unattempted + l.InDoubt }

// Shortfall says of an incomplete run which loads stopped early, and how many rows were never attempted.
// For any other it is empty.
func Shortfall(report runreport.Report) string {
	if report.Status != runreport.Incomplete {
		return ""
	}

	var stopped []string
	for _, nodes := range []map[string]runreport.NodeReport{report.Nodes, report.Called} {
		for _, id := range slices.Sorted(maps.Keys(nodes)) {
			if nodes[id].StoppedEarly {
				stopped = append(stopped, runreport.NodeName(id))
			}
		}
	}

	loads := strings.Join(stopped, " and ")
	if report.Rehearsal != nil { // it reads on, to list every reject
		return fmt.Sprintf("In a run, %s would pass its max_errors and stop early, and never attempt the rows after that. "+
			"The counts here are those with no limit.", loads)
	}

	rows := humanize.Comma(report.Unattempted) + " rows were"
	if report.Unattempted == 1 {
		rows = "1 row was"
	}

	return fmt.Sprintf("%s never attempted, because %s passed its max_errors and stopped early.", rows, loads)
}

// Shortfall is that of the receipt's run.
func (r Receipt) Shortfall() string { return Shortfall(r.Report) }

// Omission is a line of an input file that was no row of data, or a count of such lines.
type Omission struct{ File, Line, Reason, Text string }

// Omissions lists what was left out of the files.
func (r Receipt) Omissions() (list []Omission) {
	for _, file := range r.Files {
		lines := slices.Clone(file.LeftOutLines)
		slices.SortStableFunc(lines, func(a, b components.LeftOutLine) int { return cmp.Compare(a.Line, b.Line) })
		for _, line := range lines {
			list = append(list, Omission{file.Name, strconv.FormatInt(line.Line, 10), line.Reason, line.Text})
		}
		if unlisted := file.LeftOut - int64(len(file.LeftOutLines)); unlisted > 0 {
			list = append(list, Omission{File: file.Name, Reason: "further lines: " + humanize.Comma(unlisted)})
		}
		if file.Blank > 0 {
			list = append(list, Omission{File: file.Name, Reason: "blank rows: " + humanize.Comma(file.Blank)})
		}
	}

	return list
}

// ReportOf returns a recorded run's report. One that never ended has only its number, start and status.
func ReportOf(run projectstore.Run) (runreport.Report, error) {
	report := runreport.Report{Run: &run.ID, Started: run.Started, Status: runreport.Status(run.Status)}
	if len(run.Report) == 0 {
		return report, nil
	}
	err := json.Unmarshal(run.Report, &report)
	return report, err
}

// Of returns a recorded run's receipt.
func Of(project *projectstore.Store, run projectstore.Run) (Receipt, error) {
	report, err := ReportOf(run)
	if err != nil {
		return Receipt{}, err
	}

	s, err := script.Parse(run.Document)
	if err != nil {
		return Receipt{}, err
	}

	r := layOut(run, s, report)
	hasEnded := len(run.Report) > 0
	lostRows := report.Error != nil && report.Error.Type == "rows_unaccounted"
	r.Balanced = hasEnded && report.Balanced() && !lostRows
	err = r.addRecords(project, run.ID)
	return r, err
}

// SoFar returns the receipt of a run that is going on. Without a project, which is then nil, it does not sum up the error data.
func SoFar(project *projectstore.Store, s *script.Script, report runreport.Report) (r Receipt, err error) {
	if project == nil {
		r = layOut(projectstore.Run{Kind: projectstore.Ordinary, Script: s.Name}, s, report)
		r.IsInterim = true
		return r, nil
	}

	run, err := project.Runs.Get(*report.Run)
	if err != nil {
		return r, err
	}

	r = layOut(run, s, report)
	r.IsInterim = true
	err = r.addRecords(project, run.ID)
	return r, err
}

// ListedCalls is how many calls a receipt lists.
const ListedCalls = 1000

// HasMoreCalls tells whether it may have left some out.
func (r Receipt) HasMoreCalls() bool { return len(r.Calls) == ListedCalls }

func (r *Receipt) addRecords(project *projectstore.Store, run int64) (err error) {
	r.Rejects, err = project.Rejects.Groups(projectstore.RejectQuery{Run: run})
	if err != nil {
		return err
	}
	r.Calls, err = Calls(project, run, false, ListedCalls)
	return err
}

// Calls returns how the calls of a run's loops ended. Those that succeeded come last, or are left out. A limit of -1 is all.
func Calls(project *projectstore.Store, run int64, onlyFailed bool, limit int) ([]runreport.Call, error) {
	recorded, err := project.Runs.Get(run)
	if err != nil {
		return nil, err
	}

	calls := []runreport.Call{}
	err = project.Runs.EachCall(run, onlyFailed, limit, func(document []byte) error {
		var call runreport.Call
		err := json.Unmarshal(document, &call)
		if call.Status == runreport.Running && recorded.Status != string(runreport.Running) {
			call.Status = runreport.Interrupted
		}
		calls = append(calls, call)
		return err
	})
	return calls, err
}

func layOut(run projectstore.Run, s *script.Script, report runreport.Report) Receipt {
	r := Receipt{
		Report:      report,
		Kind:        run.Kind,
		Parent:      run.Parent,
		Script:      run.Script,
		Revision:    run.Revision,
		Environment: run.Environment,
	}
	for _, node := range s.Nodes {
		if figures, known := report.Nodes[node.ID]; known {
			r.Lines = append(r.Lines, Line{ID: node.ID, Name: node.Name, Type: node.Type, NodeReport: figures})
		}
	}

	for _, nodePath := range slices.Sorted(maps.Keys(report.Called)) {
		r.Lines = append(r.Lines, Line{ID: nodePath, NodeReport: report.Called[nodePath]})
	}

	return r
}

//go:embed page.html
var pageText string

// WriteHTML writes it as one page that needs no other file.
func (r Receipt) WriteHTML(out io.Writer) error {
	page, err := template.New("receipt").Funcs(template.FuncMap{"comma": humanize.Comma}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(out, r)
}
