package history

import (
	"encoding/json"

	"stevedore/connectors/record"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
)

// RejectContext is what the rejects of one node have in common: all that a replay needs in order to send them again.
type RejectContext struct {
	Node   string        `json:"Node"`
	Port   string        `json:"Port"`   // "in", or empty if the rows came through another inlet
	Schema record.Schema `json:"Schema"` // of each reject's Row
	Stage  string        `json:"Stage"`  // its key

	// KeyPrefix starts the keys of the script's stages, and NodePrefix the paths of its nodes.
	KeyPrefix  string `json:"Path"`
	NodePrefix string `json:"Prefix"`
	// Item names the call of a loop, if it was one.
	Item string `json:"Item,omitempty"`
	// Call is set if another script called this one. CallerDir is that script's folder, from the run's.
	Call      *script.Call `json:"Call,omitempty"`
	CallerDir string       `json:"CallerDir,omitempty"`

	Variables resolve.Saved `json:"Variables"` // those that did not come from a default
	// Targets are the nodes that a watermark read the rows for. Any other gets them by its own mark.
	Targets []string `json:"Targets,omitempty"`
	// Source is the node that read the rows, if it can make them again from their raw text. Its Checkpoint has a RawSource.
	Source string `json:"Source,omitempty"`
	// Toward is a later node, for which alone the rows are meant. They have been down the branches that leave the way there.
	Toward string `json:"Toward,omitempty"`
}

// RejectSchema returns the columns of the Row of the rejects of a stored RejectContext.
func RejectSchema(encoded []byte) (record.Schema, error) {
	var context RejectContext
	err := json.Unmarshal(encoded, &context)
	return context.Schema, err
}
