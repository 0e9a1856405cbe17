package survey

import (
	"cmp"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/profile"
)

// Tally counts rows and rejects in bounded memory. It is for one goroutine.
type Tally struct {
	accepted, rejected int64
	reasons            []Reason
	reasonAt           map[cause]int
	first              []Row
}

type cause struct{ column, code string }

// AddRows counts rows that have no fault so far.
func (t *Tally) AddRows(batch *record.Batch) {
	for row := range min(batch.Len(), FirstRows-int(min(t.accepted, FirstRows))) {
		t.first = append(t.first, Row{Line: batch.Origins[row].Line, Values: batch.Row(row)})
	}
	t.accepted += int64(batch.Len())
}

// AddReject counts a row that AddRows was not given.
func (t *Tally) AddReject(reject record.Reject) {
	if t.rejected < FirstRows {
		t.first = append(t.first, Row{Line: reject.Line, Values: reject.Row, Reject: &reject})
	}
	t.addReason(reject)
}

// RejectLater turns a row that AddRows has counted into a reject.
func (t *Tally) RejectLater(reject record.Reject) {
	isOnLine := func(row Row) bool { return row.Line == reject.Line }
	i := slices.IndexFunc(t.first, isOnLine)
	if i >= 0 && !slices.ContainsFunc(t.first[i+1:], isOnLine) { // a line of JSON may have many rows
		t.first[i].Reject = &reject
	}
	t.accepted--
	t.addReason(reject)
}

func (t *Tally) addReason(reject record.Reject) {
	t.rejected++
	at, known := t.reasonAt[cause{reject.Field, reject.Code}]
	if !known {
		if t.reasonAt == nil {
			t.reasonAt = map[cause]int{}
		}
		at = len(t.reasons)
		t.reasonAt[cause{reject.Field, reject.Code}] = at
		t.reasons = append(t.reasons, Reason{Column: reject.Field, Code: reject.Code, Text: reject.Reason})
	}

	reason := &t.reasons[at]
	reason.Rows++
	if reason.Varied && len(reason.Examples) == MostExamples {
		return
	}

	value := reject.Value
	if reject.Field == "" {
		value = reject.Raw
	}

	example := Example{profile.Example{File: reject.File, Line: reject.Line, Value: formats.Excerpt([]byte(value), 200)}, reject.Reason}
	if len(reason.Examples) < MostExamples {
		reason.Examples = append(reason.Examples, example)
	}
	reason.Varied = reason.Varied || example.Value != reason.Examples[0].Value
}

// Rejected is the count so far.
func (t *Tally) Rejected() int64 { return t.rejected }

// Into copies the counts so far into a report, which another goroutine may then read.
func (t *Tally) Into(report *Report) {
	report.Rows = t.accepted + t.rejected
	report.Rejected = t.rejected
	report.Reasons = commonestFirst(t.reasons)
	for i, reason := range report.Reasons {
		report.Reasons[i].Examples = slices.SortedStableFunc(slices.Values(reason.Examples), func(a, b Example) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
		})
	}

	first := slices.SortedStableFunc(slices.Values(t.first), func(a, b Row) int { return cmp.Compare(a.Line, b.Line) })
	report.First = first[:min(len(first), FirstRows)]
}
