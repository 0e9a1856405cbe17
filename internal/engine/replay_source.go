package engine

import (
	"context"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/formats/locale"
	"stevedore/internal/script"
)

// replaySource is the step that turns a node's rejects back into rows. It takes a source's place, and stands just before any other node.
type replaySource struct {
	node   *node // whose step it is
	owner  *node // that rejected them
	groups []rejectGroup
	parser components.RejectParser // the source's own step, if it can parse them again
	schema record.Schema
}

func newReplaySource(n, owner *node, parser components.RejectParser) *replaySource {
	return &replaySource{node: n, owner: owner, groups: n.execution.replay.groups[owner.ID], parser: parser}
}

func (s *replaySource) Prepare(_ context.Context, api components.Node) (_ record.Schema, err error) {
	s.schema, err = s.findSchema(api)
	for _, group := range s.groups {
		for _, field := range s.schema {
			if group.Schema.Index(field.Name) < 0 {
				return nil, plan.RefuseReplay("%s now takes the column %q, which its rejects do not have", s.owner.ID, field.Name)
			}
		}
	}
	return s.schema, err
}

func (s *replaySource) findSchema(api components.Node) (record.Schema, error) {
	if upstream := api.Input(script.In); upstream != nil {
		return upstream.Schema(), nil
	}
	if s.parser != nil {
		return s.parser.ReplaySchema(api, s.groups[0].Schema)
	}

	// The sizes came from a table that may since have been widened, and that checks them itself.
	schema := slices.Clone(s.groups[0].Schema)
	for i := range schema {
		schema[i].Type = record.Type{Kind: schema[i].Type.Kind}
	}

	return schema, nil
}

func (*replaySource) TakesSpecialValues(string, record.Schema, int) bool { return true }

func (s *replaySource) Run(ctx context.Context, api components.Node) error {
	const batchBytes = 256 << 10
	emit := func(batch *record.Batch) error { return api.Emit(ctx, script.Out, batch) }

	batch := record.NewBatch(s.schema)
	for _, group := range s.groups {
		err := group.each(func(reject record.Reject) error {
			err := s.add(batch, s.realigned(reject, group.Schema))
			if err != nil || batch.Size() < batchBytes {
				return err
			}
			return emit(batch)
		})
		if err != nil {
			return err
		}
	}

	if err := emit(batch); err != nil {
		return err
	}

	if upstream := api.Input(script.In); upstream != nil {
		return upstream.Each(ctx, emit)
	}

	return nil
}

// realigned puts a reject's values in the order of the present columns.
func (s *replaySource) realigned(reject record.Reject, then record.Schema) record.Reject {
	if reject.Row == nil {
		return reject
	}

	now := reject
	now.Row = make([]*string, len(s.schema))
	now.AsWritten = nil
	now.Unset = nil
	for i, field := range s.schema {
		at := then.Index(field.Name)
		now.Row[i] = reject.Row[at]
		if slices.Contains(reject.AsWritten, at) {
			now.AsWritten = append(now.AsWritten, i)
		}
		if slices.Contains(reject.Unset, at) {
			now.Unset = append(now.Unset, i)
		}
	}

	return now
}

// add adds a reject's row to the batch, or rejects it again.
func (s *replaySource) add(batch *record.Batch, reject record.Reject) error {
	if err := resolve.CheckRejectWhole(reject); err != nil {
		return err
	}
	if s.parser != nil {
		return s.parser.ParseReject(s.node.api, batch, reject)
	}

	isFeeder := s.node != s.owner // a source counts its rows as read by itself
	field, fault := s.appendValues(batch, reject)
	if fault == nil {
		if isFeeder {
			s.node.counts.CountReplayed(nil)
		}
		batch.EndRow(record.Origin{File: reject.File, Line: reject.Line}, []byte(reject.Raw))
		return nil
	}

	if isFeeder {
		s.node.counts.CountReplayed(s.owner.counts)
	}

	batch.DropPartialRow()
	if field >= 0 {
		reject.Field = s.schema[field].Name
		reject.Value = *reject.Row[field]
		reject.Mark = [2]int{}
	}

	return s.owner.rejects.add(reject, s.schema, fault)
}

// appendValues returns the field that does not fit, or -1.
func (s *replaySource) appendValues(batch *record.Batch, reject record.Reject) (field int, fault error) {
	if reject.Row == nil {
		return -1, errcode.InvalidValue.Errorf("has no values that could be sent again")
	}

	for i, text := range reject.Row {
		values := &batch.Columns[i]
		switch {
		case text == nil && slices.Contains(reject.Unset, i):
			values.AppendUnset()
		case text == nil:
			values.AppendNull()
		default:
			fault = appendReplayed(values, s.schema[i], *text, slices.Contains(reject.AsWritten, i))
		}
		if fault != nil {
			return i, fault
		}
	}

	return -1, nil
}

// appendReplayed takes a value's canonical text or, if isAsWritten, text as a person wrote it.
func appendReplayed(values *record.Column, field record.Field, text string, isAsWritten bool) error {
	needsParsing := isAsWritten && values.Type.Kind != record.Text && values.Type.Kind != record.JSON
	if needsParsing && strings.TrimSpace(text) == "" {
		values.AppendNull()
		return nil
	}

	fault := values.AppendText([]byte(text))
	if fault == nil || field.Source.SpecialValues && values.AppendSpecial([]byte(text)) == nil {
		return nil
	}
	if !needsParsing {
		return fault
	}

	parser := locale.Parser{Options: locale.Options{IsNumber: true}, WholeColumn: func() (none locale.Conventions) { return none }}
	return parser.Append(values, []byte(strings.TrimSpace(text)))
}
