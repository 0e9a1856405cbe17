package builtinapi

import (
	"context"
	"fmt"
	"iter"

	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// ScriptRunner is the part of a Node that knows the scripts of its run.
type ScriptRunner interface {
	// RunLoop runs other scripts as part of this run: their logs, rejects and counts join the caller's.
	// It counts the input row of each call that succeeds, and returns the number of those calls.
	RunLoop(ctx context.Context, loop Loop, calls iter.Seq2[LoopCall, error]) (succeeded int64, err error)
	// NodePath names the node uniquely among all that its run can reach.
	NodePath() string
	// DataSource finds one of the script's data sources, or else the project's.
	DataSource(name string) (script.Source, error)
}

// Loop says how a node's calls are made.
type Loop struct {
	Script string // that they all call
	// Parallel is how many go on at once. 0 is one or, on workers, as many as they take.
	Parallel int
	// KeepGoing makes the other calls after one has failed.
	KeepGoing bool
	// Workers, if set, is the connection to the queue from which workers take them.
	Workers string
}

// LoopCall is one call of a Loop.
type LoopCall struct {
	script.Call
	// Row is the input row that it is made for, and Item its name. Neither is set for a node with no input.
	Row  *record.Origin
	Item string
	// Err, if set, is why it cannot be made. It then counts as failed.
	Err error
}

// LoopProperties say how a loop's calls are made, and not what they do. They may change between two attempts at a run.
func LoopProperties() []string { return []string{"parallel", "keep_going", "workers", "item"} }

// CallSchema is the schema of a calls outlet.
func CallSchema() record.Schema {
	count := record.Type{Kind: record.Integer}
	return record.Schema{
		{Name: "item"}, {Name: "status"},
		{Name: "read", Type: count}, {Name: "loaded", Type: count}, {Name: "rejected", Type: count},
		{Name: "seconds", Type: record.Type{Kind: record.Float}}, {Name: "worker"}, {Name: "code"}, {Name: "reason"},
	}
}

// Caller is a Step that runs another script, and lets validation look at that. It is asked as a PathUser is.
type Caller interface {
	PlannedCall() PlannedCall
}

// PlannedCall is a call whose values are still expressions.
type PlannedCall struct {
	Script    string
	Variables []PlannedVariable
	Inject    []PlannedInjection
}

// PlannedVariable sets a variable of the called script.
type PlannedVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// PlannedInjection sets a property in the called script. With no Value, it takes rows.
type PlannedInjection struct {
	Node     string `json:"node"`
	Property string `json:"property"`
	Value    string `json:"value"`
}

// ErrorForRow says for which input row an action has failed.
func ErrorForRow(origin record.Origin, err error) error {
	if origin.File == "" { // as with the totals of an empty input
		return err
	}
	return fmt.Errorf("for %s line %d: %w", origin.File, origin.Line, err)
}
