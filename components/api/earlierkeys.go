package api

import (
	"encoding/json"
	"fmt"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
)

// This file keeps a column that no record has tonight. Without it, a sync would take it for the table's own, and leave its old values.

// keysState is the columns of the last run that had records.
type keysState struct {
	Request string   `json:"request"` // a digest, since another request may give other keys
	Columns []string `json:"columns"`
	Keys    []string `json:"keys"` // of each column, as the records spell it
}

func (r *reader) keysStateName(node components.Node) string {
	return "http.read/keys/" + watermark.Digest(builtinapi.Of(node).NodePath(), r.Connection, r.Path, r.Records)
}

func (r *reader) keysRequest() string {
	undated := dateText.ReplaceAllString(r.origin, "")
	return watermark.Digest(undated, fmt.Sprint(r.Query, r.Rename, r.TidyNames), r.Body, string(r.forParser["flatten"]))
}

func (r *reader) rememberKeys(node components.Node) {
	if builtinapi.Of(node).Samples() != nil {
		return
	}
	state := keysState{Request: r.keysRequest(), Columns: r.parser.schema.Names(), Keys: r.parser.step.OwnNames()}
	encoded, _ := json.Marshal(state) // it holds only strings
	node.SaveState(r.keysStateName(node), encoded)
}

// recallKeys returns only those whose columns the table still has.
func (r *reader) recallKeys(node components.Node) (keys []string) {
	var state keysState
	encoded, _ := node.LoadState(r.keysStateName(node)) // there may be no project
	if json.Unmarshal(encoded, &state) != nil || state.Request != r.keysRequest() {
		return nil
	}

	inTable := connectors.SchemaOf(node.RequestedColumns())
	for i, column := range state.Columns {
		if inTable.Index(column) >= 0 {
			keys = append(keys, state.Keys[i])
		}
	}
	return keys
}
