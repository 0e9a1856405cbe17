package builtinapi

import "stevedore/components"

// PathUser is a Step that says which files it reads and writes, so that the engine can keep them apart.
// It is asked once the properties are set, before Prepare. In validation, a property whose value is not yet known is left unset.
type PathUser interface {
	Paths(node components.Node) []PathUse
}

// PathUse is a file that a step writes, or a file, folder or wildcard that it reads. One with no Path is ignored.
type PathUse struct {
	Property   string
	Path       string
	Connection string // of a path in a store
	Writes     bool
	ErrorData  bool // it is written, and holds rejects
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
