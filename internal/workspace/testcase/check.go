package testcase

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/engine/runreport"
)

// Failure is one way in which a run differed from what its test expects.
type Failure struct {
	Node    string `json:"node,omitempty"` // its path
	Message string `json:"message"`
	// Columns and Rows are set where rows differ. Rows has only the first few.
	Columns []string        `json:"columns,omitempty"`
	Rows    []RowDifference `json:"rows,omitempty"`
}

func failuref(node, format string, args ...any) []Failure {
	return []Failure{{Node: node, Message: fmt.Sprintf(format, args...)}}
}

// check compares the run with its test. After an unexpected failure that is all it reports, since the rest would only follow from it.
func (o *outcome) check(ctx context.Context) ([]Failure, error) {
	failures := o.checkStatus()
	if failures != nil && o.report.Error != nil && o.test.status() == runreport.Succeeded {
		return failures, nil
	}

	for _, path := range slices.Sorted(maps.Keys(o.test.Expect)) {
		ofRows, err := o.checkRows(ctx, path)
		if err != nil {
			return nil, err
		}
		failures = append(failures, ofRows...)
	}

	ofVariables, err := o.checkVariables()
	return slices.Concat(failures, o.checkCalls(), o.checkRejects(), ofVariables), err
}

func (o *outcome) checkStatus() []Failure {
	want, got := o.test.status(), o.report.Status
	failure := o.report.Error
	switch {
	case failure != nil && failure.Invalid && o.test.Error == "": // or a mistyped script would pass for any failure
		return failuref("", "%s", failure.Message)
	case got != want && failure != nil:
		return failuref("", "the status is %s, and %s was expected: %s", got, want, failure.Message)
	case got != want:
		return failuref("", "the status is %s, and %s was expected", got, want)
	case o.test.Error == "":
	case failure == nil:
		return failuref("", "the run has no error, and %q was expected", o.test.Error)
	case failure.Type != o.test.Error && !strings.Contains(failure.Message, o.test.Error):
		return failuref("", "the error is %s (%s), and %q was expected", failure.Type, failure.Message, o.test.Error)
	}
	return nil
}

// checkCalls finds what the test has for a node of a called script that never ran, as happens if its path is mistyped.
func (o *outcome) checkCalls() (failures []Failure) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(o.test.Given)), maps.Keys(o.test.Expect))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		called, isKnown := o.report.Called[path]
		switch given := o.test.Given[path]; {
		case strings.Contains(path, "/") && !isKnown:
			failures = append(failures, failuref(path, "no script that the run called has this node")...)
		case called.Status == runreport.Succeeded && o.calls[path] == 0:
			failures = append(failures, failuref(path, "it runs as it is in a test, so it can neither be given nor expect anything")...)
		case o.calls[path] == 0 && slices.ContainsFunc(given.Entries, func(g Given) bool { return g.Fails != "" }):
			failures = append(failures, failuref(path, "it is given a failure, and never ran")...)
		case given.IsList && len(given.Entries) > o.calls[path]:
			failures = append(failures, failuref(path, "it ran %d times, and its list in given is for %d",
				o.calls[path], len(given.Entries))...)
		}
	}
	return failures
}

func (o *outcome) checkRejects() (failures []Failure) {
	const mostListed = 10
	want := o.test.Rejects
	if want == nil {
		return nil
	}

	count := int(o.report.Rejected) // it includes those that were only counted
	if count != want.Count {
		failures = failuref("", "%s rejected, and %d expected", runreport.Rows(int64(count)), want.Count)
	}
	if failures == nil && want.Each == nil {
		return nil
	}

	missing, unexpected := matchRejects(want.Each, o.rejects)
	for _, reject := range missing[:min(len(missing), mostListed)] {
		failures = append(failures, failuref(reject.Node, "no row was rejected as %s", rawjson.Encode(reject))...)
	}
	for _, reject := range unexpected[:min(len(unexpected), mostListed)] {
		failures = append(failures, failuref(reject.Node, "rejected %s (%s): %s", reject.Place(), reject.Code, describe(reject))...)
	}
	return failures
}

func describe(reject record.Reject) string {
	what := strings.TrimSpace(reject.Field + " " + quoteIfAny(reject.Value))
	return strings.TrimSpace(what + " " + reject.Reason)
}

func quoteIfAny(text string) string {
	if text == "" {
		return ""
	}
	return strconv.Quote(text)
}

// matchRejects pairs each expected reject with one that it fits. Those that say the most choose first.
func matchRejects(want []Reject, got []record.Reject) (missing []Reject, unexpected []record.Reject) {
	unexpected = slices.Clone(got)
	for _, expected := range slices.SortedStableFunc(slices.Values(want), func(a, b Reject) int { return b.detail() - a.detail() }) {
		if at := slices.IndexFunc(unexpected, expected.fits); at >= 0 {
			unexpected = slices.Delete(unexpected, at, at+1)
		} else {
			missing = append(missing, expected)
		}
	}
	return missing, unexpected
}

func (r Reject) detail() int { return len(rawjson.Members(rawjson.Encode(r))) }

func (r Reject) fits(got record.Reject) bool {
	isAny := func(want, text string) bool { return want == "" || want == text }
	return isAny(r.Node, got.Node) && isAny(r.Field, got.Field) && isAny(r.Code, got.Code) &&
		(r.Line == 0 || r.Line == got.Line) && (r.Value == nil || *r.Value == got.Value)
}

func (o *outcome) checkVariables() (failures []Failure, err error) {
	for _, name := range slices.Sorted(maps.Keys(o.test.FinalVariables)) {
		got, exists := o.report.Variables[name]
		if id, own, isOfNode := strings.Cut(name, "."); isOfNode {
			got, exists = o.report.Nodes[id].Variables[own]
		}
		if !exists {
			return nil, invalid("final_variables: %s has no variable %q", o.script.Name, name)
		}

		written := o.test.FinalVariables[name]
		want, err := record.Value{Null: written.Null, Text: written.Text}.Convert(record.Type{Kind: got.Type.Kind})
		if err != nil || keyOf(cellOf(want), got.Type) != keyOf(cellOf(got), got.Type) {
			expected := record.Value{Null: written.Null, Text: written.Text}
			failures = append(failures, failuref("", "${%s} is %s, and %s was expected",
				name, Show(cellOf(got)), Show(cellOf(expected)))...)
		}
	}
	return failures, nil
}

func cellOf(value record.Value) *string {
	if value.Null {
		return nil
	}
	return &value.Text
}

// Show spells a value so that NULL, the empty text and spaces at its ends can be told.
func Show(cell *string) string {
	switch {
	case cell == nil:
		return "NULL"
	case *cell == "" || *cell == "NULL" || strings.TrimSpace(*cell) != *cell || strconv.Quote(*cell) != `"`+*cell+`"`:
		return strconv.Quote(*cell)
	}
	return *cell
}
