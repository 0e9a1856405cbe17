package engine

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/formats/locale"
	"stevedore/internal/script"
)

// replaySource is the step that turns a node's rejects back into rows. It takes a source's place, and stands just before any other node.
type replaySource struct {
	node   *node // whose step it is
	owner  *node // that rejected them
	groups []rejectGroup
	schema record.Schema

	// These are the source's own step, if it can do what they do.
	parser   components.RejectParser
	splitter components.RawSplitter
	// fixes are those that a user made at the owner to rows that now come from upstream.
	fixes pendingFixes
}

// newReplaySource takes the step of a source, and nil for a feeder.
func newReplaySource(n, owner *node, step components.Step) *replaySource {
	s := &replaySource{node: n, owner: owner, groups: n.execution.replay.groups[owner.ID], fixes: n.execution.replay.fixes[owner.ID]}
	s.parser, _ = step.(components.RejectParser)
	s.splitter, _ = step.(components.RawSplitter)
	return s
}

func (s *replaySource) Prepare(_ context.Context, api components.Node) (_ record.Schema, err error) {
	name := runreport.NodeName(s.owner.ID)
	s.schema, err = s.findSchema(api)
	for _, group := range s.groups {
		for _, field := range s.schema {
			if group.Schema.Index(field.Name) < 0 {
				return nil, plan.RefuseReplay("%s now takes the column %q, which its rejects do not have", name, field.Name)
			}
		}
	}

	for _, field := range s.fixes.fields() {
		if s.schema.Index(field) < 0 {
			return nil, plan.RefuseReplay(
				"their column %q was fixed by hand, and no longer reaches %s; undo those fixes first", field, name)
		}
	}

	if err == nil {
		err = s.markFilledColumns()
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
		err := group.Each(func(reject record.Reject) error {
			reject, err := s.rowOf(reject, group)
			if err != nil {
				return err
			}
			err = s.add(batch, s.realigned(reject, group.Schema))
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

	upstream := api.Input(script.In)
	switch {
	case upstream == nil:
		return nil
	case len(s.fixes) > 0:
		return s.passWithFixes(ctx, upstream, emit)
	}

	return upstream.Each(ctx, emit)
}

// rowOf returns a reject as it enters the script. One that starts again is made from its raw text, and the fixes to that.
func (s *replaySource) rowOf(stored record.Reject, group rejectGroup) (record.Reject, error) {
	if !group.startsAgain {
		return stored, nil
	}

	layout, _ := s.owner.rejects.raw.Layout(stored.File)
	reject, err := s.splitter.SplitRaw(record.Reject{File: stored.File, Line: stored.Line, Key: stored.Key, Raw: stored.Raw}, layout)
	if err != nil || reject.Row == nil {
		return reject, err
	}

	for _, fix := range stored.Fixes {
		if at := group.Schema.Index(fix.Field); fix.Node == s.owner.ref.Path() && at >= 0 {
			reject.SetWritten(at, fix.Text)
			reject.Fixes = append(reject.Fixes, fix)
		}
	}

	return reject, nil
}

// passWithFixes hands on the rows from upstream, with the user's values in the place of those that were just worked out.
func (s *replaySource) passWithFixes(ctx context.Context, upstream components.Inlet, emit func(*record.Batch) error) error {
	arrived := map[record.Origin]bool{}
	out := record.NewBatch(s.schema)
	err := upstream.Each(ctx, func(in *record.Batch) error {
		for row, origin := range in.Origins {
			if s.fixes[origin] == nil {
				out.AppendRow(in, row)
				continue
			}
			arrived[origin] = true
			if err := s.addFixed(out, rejectOf(in, row), s.fixes[origin]); err != nil {
				return err
			}
		}
		return emit(out)
	})

	if missing := len(s.fixes) - len(arrived); missing > 0 && err == nil {
		s.owner.log(slog.LevelWarn, runreport.Rows(int64(missing))+" with a fix made here did not come this far, so the fix was not used")
	}

	return err
}

func (s *replaySource) addFixed(batch *record.Batch, reject record.Reject, fixes []record.FieldFix) error {
	for _, fix := range fixes {
		reject.SetWritten(s.schema.Index(fix.Field), fix.Text)
	}

	field, fault := s.appendValues(batch, reject)
	if fault == nil {
		batch.EndRow(record.Origin{File: reject.File, Line: reject.Line}, []byte(reject.Raw))
		return nil
	}

	s.node.counts.Emit(1, s.node.ports.outlets[0].counts) // it is the owner that rejects it
	return s.rejectAgain(batch, reject, field, fault)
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
		return s.parse(batch, reject)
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

	return s.rejectAgain(batch, reject, field, fault)
}

// heldReject is a node that holds back the reject which it is given.
type heldReject struct {
	components.Node
	reject record.Reject
	reason error
}

func (h *heldReject) Reject(reject record.Reject, reason error) error {
	h.reject, h.reason = reject, reason
	return nil
}

// parse has the source read a reject. A fix that the source's spelling refuses may still be written as error data shows values.
func (s *replaySource) parse(batch *record.Batch, reject record.Reject) error {
	var canonical []int
	for {
		held := &heldReject{Node: s.node.api}
		if err := s.parser.ParseReject(held, batch, reject); err != nil || held.reason == nil {
			return err
		}

		at := s.schema.Index(held.reject.Field)
		if errcode.AmbiguousValue.Is(held.reason) || !s.isCanonicalFix(reject, at) {
			held.reject.AsWritten = append(held.reject.AsWritten, canonical...) // so that a new type does not undo them
			return s.node.api.Reject(held.reject, held.reason)
		}

		canonical = append(canonical, at)
		reject.AsWritten = slices.DeleteFunc(slices.Clone(reject.AsWritten), func(column int) bool { return column == at })
	}
}

// isCanonicalFix tells a column that a user has fixed to a value's canonical text.
func (s *replaySource) isCanonicalFix(reject record.Reject, at int) bool {
	if !slices.Contains(reject.AsWritten, at) || reject.Row[at] == nil {
		return false
	}

	field, text := s.schema[at], *reject.Row[at]
	isFixed := slices.ContainsFunc(reject.Fixes, func(fix record.FieldFix) bool { return fix.Field == field.Name && fix.Text == text })
	// A source reads a column of a new type again from its raw text, unless the value is marked as written.
	hasNewType := s.groups[0].Schema[s.groups[0].Schema.Index(field.Name)].Type != field.Type
	_, err := record.ParseValue(text, field.Type)
	return isFixed && !hasNewType && err == nil
}

func (s *replaySource) rejectAgain(batch *record.Batch, reject record.Reject, field int, fault error) error {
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
	fault = parser.Append(values, []byte(strings.TrimSpace(text)))
	if errcode.AmbiguousValue.Is(fault) { // the parser's advice names properties, which have no say here
		return errcode.AmbiguousValue.Errorf("could be read in more than one way; write a date as 2026-01-31, and a number as 1234.5")
	}

	return fault
}
