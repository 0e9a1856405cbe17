package builtinapi

import (
	"context"

	"stevedore/internal/script"
)

// ScriptRunner is the part of a Node that knows the scripts of its run.
type ScriptRunner interface {
	// RunScript runs another script as part of this run: its log, rejects and counts join the caller's.
	RunScript(ctx context.Context, call script.Call) error
	// NodePath names the node uniquely among all that its run can reach.
	NodePath() string
	// DataSource finds one of the script's data sources, or else the project's.
	DataSource(name string) (script.Source, error)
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
