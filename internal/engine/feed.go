package engine

import (
	"context"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/locale"
	"stevedore/internal/script"
)

// feed is the step that turns a node's rejects back into rows: in a source's place, or just before any other node.
type feed struct {
	owner    *node // that rejected them
	rereader components.RejectParser
	schema   record.Schema
}

func (n *node) Replaying() bool { return n.execution.replaying }

func (f *feed) Prepare(_ context.Context, own components.Node) (_ record.Schema, err error) {
	then := f.owner.replays[0].context.Schema
	if upstream := own.Input(script.In); upstream != nil {
		f.schema = upstream.Schema()
	} else if f.rereader != nil {
		f.schema, err = f.rereader.ReplaySchema(own, then)
	} else {
		f.schema = slices.Clone(then)
		for i := range f.schema { // the sizes came from a table that may since have been widened, and that checks them itself
			f.schema[i].Type = record.Type{Kind: f.schema[i].Type.Kind}
		}
	}
	for _, group := range f.owner.replays {
		for _, field := range f.schema {
			if group.context.Schema.Index(field.Name) < 0 {
				return nil, refuseReplay("%s now takes the column %q, which its rejects do not have", f.owner.ID, field.Name)
			}
		}
	}
	return f.schema, err
}

func (*feed) TakesSpecialValues(string, record.Schema, int) bool { return true }

func (f *feed) Run(ctx context.Context, own components.Node) error {
	const batchBytes = 256 << 10
	batch := record.NewBatch(f.schema)
	for _, group := range f.owner.replays {
		err := group.Each(func(reject record.Reject) error {
			if err := f.add(own.(*node), batch, f.realigned(reject, group.context.Schema)); err != nil || batch.Size() < batchBytes {
				return err
			}
			return own.Emit(ctx, script.Out, batch)
		})
		if err != nil {
			return err
		}
	}
	if err := own.Emit(ctx, script.Out, batch); err != nil || own.Input(script.In) == nil {
		return err
	}
	return own.Input(script.In).Each(ctx, func(batch *record.Batch) error { return own.Emit(ctx, script.Out, batch) })
}

// realigned puts a reject's values in the order of the present columns.
func (f *feed) realigned(reject record.Reject, then record.Schema) record.Reject {
	if reject.Row == nil {
		return reject
	}
	row := make([]*string, len(f.schema))
	var asWritten, unset []int
	for i, field := range f.schema {
		at := then.Index(field.Name)
		row[i] = reject.Row[at]
		if slices.Contains(reject.AsWritten, at) {
			asWritten = append(asWritten, i)
		}
		if slices.Contains(reject.Unset, at) {
			unset = append(unset, i)
		}
	}
	reject.Row = row
	reject.AsWritten = asWritten
	reject.Unset = unset
	return reject
}

func (f *feed) add(own *node, batch *record.Batch, reject record.Reject) error {
	if err := checkRejectKept(reject); err != nil {
		return err
	}
	if f.rereader != nil {
		return f.rereader.ParseReject(own, batch, reject)
	}
	field, fault := f.appendValues(batch, reject)
	if own != f.owner {
		own.execution.run.locked(func() {
			own.tally.Read++
			if fault != nil {
				own.tally.Out, f.owner.tally.In = own.tally.Out+1, f.owner.tally.In+1
			}
		})
	}
	if fault == nil {
		batch.EndRow(record.Origin{File: reject.File, Line: reject.Line}, []byte(reject.Raw))
		return nil
	}
	batch.Truncate(batch.Len())
	if field >= 0 {
		reject.Field = f.schema[field].Name
		reject.Value = *reject.Row[field]
		reject.Mark = [2]int{}
	}
	return f.owner.reject(reject, f.schema, fault)
}

func (f *feed) appendValues(batch *record.Batch, reject record.Reject) (field int, fault error) {
	if reject.Row == nil {
		return -1, errcode.InvalidValue.Errorf("has no values that could be sent again")
	}
	for i, text := range reject.Row {
		values := &batch.Columns[i]
		isTyped := slices.Contains(reject.AsWritten, i) && values.Type.Kind != record.Text && values.Type.Kind != record.JSON
		switch {
		case text == nil && slices.Contains(reject.Unset, i):
			values.AppendUnset()
		case text == nil, isTyped && strings.TrimSpace(*text) == "":
			values.AppendNull()
		case values.AppendText([]byte(*text)) == nil:
		case f.schema[i].Source.SpecialValues && values.AppendSpecial([]byte(*text)) == nil:
		case isTyped:
			parser := locale.Parser{Options: locale.Options{IsNumber: true}, Whole: func() (none locale.Habits) { return none }}
			fault = parser.Append(values, []byte(strings.TrimSpace(*text)))
		default:
			fault = values.AppendText([]byte(*text))
		}
		if fault != nil {
			return i, fault
		}
	}
	return -1, nil
}
