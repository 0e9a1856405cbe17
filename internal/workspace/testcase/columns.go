package testcase

import (
	"context"
	"encoding/json"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/resolve"
)

// This file has a stand-in check, pick and rename columns as the step that it replaces would.

// checkInput returns the columns that the step would store, or nil for all.
func (s *standIn) checkInput(ctx context.Context, node components.Node, input record.Schema) (picks, error) {
	if checker, ok := s.originalStep().(builtinapi.OfflineChecker); ok {
		return checker.CheckOffline(ctx, node)
	}

	properties := s.properties()
	for _, p := range s.original.Properties {
		var names []string
		switch value := properties[p.Name]; {
		case p.Port != "":
		case p.Kind == components.InputColumn && resolve.String(value) != "":
			names = []string{resolve.String(value)}
		case p.Kind == components.InputColumns && value != nil:
			_ = json.Unmarshal(value, &names) // it has been resolved to a list
		}
		if _, err := components.FindColumns(input, p.Name, names); err != nil && !components.MeansAllColumns(names) {
			return nil, err
		}
	}
	return nil, nil
}

// picks are columns of a batch. If nil, they are all of them.
type picks []builtinapi.PickedColumn

func (p picks) schemaOf(all record.Schema) record.Schema {
	if p == nil {
		return all
	}

	schema := make(record.Schema, len(p))
	for i, pick := range p {
		schema[i] = all[pick.Place]
		schema[i].Name = pick.Name
	}
	return schema
}

// from returns a batch that shares the memory of the other.
func (p picks) from(batch *record.Batch) *record.Batch {
	if p == nil {
		return batch
	}

	picked := *batch
	picked.Schema = p.schemaOf(batch.Schema)
	picked.Columns = make([]record.Column, len(p))
	for i, pick := range p {
		picked.Columns[i] = batch.Columns[pick.Place]
	}
	return &picked
}

// pickingNode passes on only some of the columns that a source gives.
type pickingNode struct {
	builtinapi.Node
	picks picks
}

// Emit leaves the batch empty, as any Node does.
func (n pickingNode) Emit(ctx context.Context, port string, batch *record.Batch) error {
	picked := record.NewBatch(n.picks.schemaOf(batch.Schema))
	picked.AppendAll(n.picks.from(batch))
	batch.Truncate(0)
	return n.Node.Emit(ctx, port, picked)
}
