package api

import (
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// A reject keeps its record's text, so Read file's step can parse it again with no call to the API.

var (
	_ components.RejectParser = (*reader)(nil)
	_ components.RawSplitter  = (*reader)(nil)
)

func (r *reader) ReplaySchema(node components.Node, then record.Schema) (_ record.Schema, err error) {
	r.replay, err = newFileStep(node, &r.options, nil)
	if err != nil {
		return nil, err
	}
	return r.replay.ReplaySchema(replayNode(node), then)
}

func (r *reader) ParseReject(node components.Node, batch *record.Batch, reject record.Reject) error {
	return r.replay.ParseReject(withoutVariables{node}, batch, reject)
}

func (r *reader) SplitRaw(reject record.Reject, layout string) (record.Reject, error) {
	return r.replay.SplitRaw(reject, layout)
}

func (r *reader) RawLayouts() map[string]string {
	if r.parser == nil {
		return nil
	}
	return r.parser.step.RawLayouts()
}

func replayNode(node components.Node) *parserNode {
	return &parserNode{Node: builtinapi.Of(node), options: parserOptions{requested: node.RequestedColumns()}}
}

type withoutVariables struct{ components.Node }

func (withoutVariables) SetVariable(string, record.Value) {}
