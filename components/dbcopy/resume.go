package dbcopy

import (
	"context"
	"encoding/json"

	"stevedore/components/internal/tableset"
	"stevedore/internal/builtinapi"
)

// This file lets a later attempt know the parts that are done, even if the user has since changed an option or left a table out.

// The names of a table's parts. They are in the keys of a project's checkpoints.
const (
	createPart = "create"
	loadPart   = "load"
	keysPart   = "keys"

	scopeCheckPart, emptyCheckPart, computedCheckPart, keyCheckPart = "check_scope", "lock", "check_computed", "check_keys"
	suspendPart, emptyingPart, restorePart, alterPart               = "suspend_foreign_keys", "empty", "check_foreign_keys", "alter"
)

// groupPartNames are those of all the parts that loadGroup may run for a table.
var groupPartNames = []string{
	loadPart, createPart, keysPart, scopeCheckPart, emptyCheckPart, computedCheckPart, keyCheckPart,
	suspendPart, emptyingPart, restorePart, alterPart,
}

// identify names the table in full, since its label depends on which others are chosen.
func (r *runner) identify(pair tableset.Pair, partName string) builtinapi.PartID {
	settings, _ := json.Marshal([][]string{{r.From, r.To, pair.To.Schema, pair.To.Name, pair.Where}, pair.Columns}) // only strings
	return builtinapi.PartID{Name: partName + " " + r.sourceDialect.QuoteTable(pair.From), Settings: string(settings)}
}

// runParts takes parts whose Name tells them only from the others of their table.
func (r *runner) runParts(ctx context.Context, parts ...builtinapi.Part) error {
	for i, part := range parts {
		parts[i].PartID = r.identify(r.pairs[part.Item], part.Name)
	}
	return r.node.RunParts(ctx, parts...)
}

func (r *runner) earlierAttempt(pair tableset.Pair) (isCreated, isLoaded bool, err error) {
	isCreated, err = r.node.IsPartDone(r.identify(pair, createPart))
	if err != nil {
		return false, false, err
	}
	isLoaded, err = r.node.IsPartDone(r.identify(pair, loadPart))
	return isCreated, isLoaded, err
}
