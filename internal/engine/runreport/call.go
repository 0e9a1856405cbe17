package runreport

// Call is how one call of a loop ended, or one table that a worker copied.
type Call struct {
	Node   string `json:"node"` // the path of the node that made it
	Item   string `json:"item"`
	Status Status `json:"status"`
	Counts
	Seconds float64  `json:"seconds"`
	Worker  string   `json:"worker,omitempty"`
	Error   *Failure `json:"error,omitempty"`
}

// CallCounts counts the calls of a node that have ended.
type CallCounts struct {
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
}

// Add counts one more. A call that was cancelled, or waits for a decision, is neither.
func (c *CallCounts) Add(status Status) {
	switch status {
	case Succeeded, Incomplete:
		c.Succeeded++
	case Failed, Partial, Unknown:
		c.Failed++
	}
}

// Worker is one worker's share of a node's calls.
type Worker struct {
	Name string `json:"name"`
	CallCounts
	Loaded int64 `json:"loaded"` // by the calls that have ended
	// Running is the calls that it is at, and Written the rows that they have written so far.
	Running int   `json:"running,omitempty"`
	Written int64 `json:"written,omitempty"`
}
