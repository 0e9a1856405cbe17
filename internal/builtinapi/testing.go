package builtinapi

// SelfContained is a source or an action that reaches nothing outside its run. A script's test runs it, and replaces all others.
type SelfContained interface {
	// StaysInRun only marks the step.
	StaysInRun()
}
