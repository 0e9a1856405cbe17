package componenttest

import (
	"fmt"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/testkit/scripttest"
)

// Result is what a run gave.
type Result struct {
	Status string // such as "succeeded", "failed" or "cancelled"
	// Failure is empty unless the run failed. It is then the error's type, a colon and its message.
	Failure string
	Counts  Counts
	Rejects []record.Reject
	// Variables has each node's, by names such as "load.insert_count".
	Variables map[string]record.Value
	Log       string

	// Only Kit.Run sets the rest.

	// Outputs has what left the component, by outlet.
	Outputs map[string]Output
	// Requested is the columns that the component asked its inputs for.
	Requested []connectors.Column
}

// Output is the rows that left by one outlet.
type Output struct {
	Columns string // such as "id integer|name text"
	Rows    []string
	Lines   []int64 // the line of its input from which each row came, counted from 1
}

// Counts says what became of a run's rows. Read and Copied add up to the others.
// In Kit.Run, the rows that leave the component count as Loaded.
type Counts struct {
	Read        int64
	Copied      int64
	Loaded      int64
	Rejected    int64
	Filtered    int64
	Consumed    int64
	RolledBack  int64
	Unattempted int64
	InDoubt     int64
}

// RejectSummary returns each reject's line, field and code, such as "2 amount invalid_decimal".
func (r Result) RejectSummary() (summary []string) {
	for _, reject := range r.Rejects {
		summary = append(summary, fmt.Sprintf("%d %s %s", reject.Line, reject.Field, reject.Code))
	}
	return summary
}

func resultOf(run scripttest.Result) Result {
	result := Result{
		Status: string(run.Status), Counts: Counts(run.Counts), Rejects: run.Rejects, Log: run.Log, Variables: map[string]record.Value{},
	}
	if run.Error != nil {
		result.Failure = run.Error.Type + ": " + run.Error.Message
	}
	for id, node := range run.Nodes {
		for name, value := range node.Variables {
			result.Variables[id+"."+name] = value
		}
	}
	return result
}

func outputOf(batch *record.Batch) (output Output) {
	columns := make([]string, len(batch.Schema))
	for i, field := range batch.Schema {
		columns[i] = field.Name + " " + field.Type.String()
	}
	output.Columns = strings.Join(columns, "|")
	for row, values := range scripttest.Texts(batch) {
		output.Rows = append(output.Rows, strings.Join(values, "|"))
		output.Lines = append(output.Lines, batch.Origins[row].Line)
	}
	return output
}
