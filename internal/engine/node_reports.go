package engine

import (
	"context"
	"slices"
	"strconv"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
)

// ErrorSchema is the schema of an errors port, unless its component has its own.
func ErrorSchema() record.Schema {
	return record.Schema{
		{Name: "node"}, {Name: "file"}, {Name: "line", Type: record.Type{Kind: record.Integer}},
		{Name: "field"}, {Name: "value"}, {Name: "code"}, {Name: "reason"}, {Name: "raw"},
	}
}

// AppendErrorRow adds a reject to a batch of the ErrorSchema.
func AppendErrorRow(batch *record.Batch, r record.Reject) {
	for i, text := range []string{r.Node, r.File, strconv.FormatInt(r.Line, 10), r.Field, r.Value, r.Code, r.Reason, r.Raw} {
		_ = batch.Columns[i].AppendValue(record.Value{Text: text, Null: text == ""}) // each fits its column
	}
	batch.EndRow(record.Origin{File: r.File, Line: r.Line}, []byte(r.Raw))
}

// appendOwnErrorRow adds a reject to a batch of its component's own ErrorSchema.
func appendOwnErrorRow(batch *record.Batch, reject record.Reject) error {
	for i, text := range reject.Row {
		if text == nil {
			batch.Columns[i].AppendNull()
			continue
		}
		if err := batch.Columns[i].AppendText([]byte(legible(*text))); err != nil {
			batch.DropPartialRow()
			return err
		}
	}
	batch.EndRow(record.Origin{File: reject.File, Line: reject.Line}, []byte(reject.Raw))
	return nil
}

// reportSchema returns the schema of a component's errors port, for an ErrorLink, and otherwise that of its totals port.
func reportSchema(spec *components.Spec, kind plan.LinkKind) (schema record.Schema) {
	switch {
	case kind == plan.ErrorLink && spec != nil && spec.ErrorSchema != nil:
		return spec.ErrorSchema
	case kind == plan.ErrorLink:
		return ErrorSchema()
	}
	for _, variable := range spec.Variables {
		if variable.CountsLoaded {
			schema = append(schema, record.Field{Name: variable.Name, Type: variable.Type})
		}
	}
	return schema
}

// nodeReports fills a node's errors, totals and calls ports, whose rows the engine makes.
type nodeReports struct {
	node       *node
	errorRows  *record.Batch // that are not yet sent
	sentTotals bool
}

func (r *nodeReports) addErrorRow(reject record.Reject) error {
	spec := r.node.Spec
	if !slices.ContainsFunc(r.node.ports.outlets, func(out *inlet) bool { return out.link.Kind == plan.ErrorLink }) {
		return nil
	}
	if r.errorRows == nil {
		r.errorRows = record.NewBatch(reportSchema(spec, plan.ErrorLink))
	}

	if spec.ErrorSchema == nil {
		AppendErrorRow(r.errorRows, reject)
	} else if err := appendOwnErrorRow(r.errorRows, reject); err != nil {
		return err
	}

	const rowsPerBatch = 1000
	if r.errorRows.Len() < rowsPerBatch {
		return nil
	}

	return r.flushErrors()
}

func (r *nodeReports) flushErrors() error {
	if r.errorRows == nil {
		return nil
	}
	defer r.errorRows.Truncate(0)

	for _, out := range r.node.ports.outlets {
		if out.link.Kind != plan.ErrorLink {
			continue
		}
		if err := r.send(out, r.errorRows); err != nil {
			return err
		}
	}

	return nil
}

// sendTotals gives the totals port its row, once the variables are final.
func (r *nodeReports) sendTotals() error {
	if r.sentTotals {
		return nil
	}

	r.sentTotals = true

	n := r.node
	for _, out := range n.ports.outlets {
		if !plan.IsTotalsPort(n.Spec, out.link.FromPort) {
			continue
		}
		totals := record.NewBatch(out.Schema())
		for i, field := range out.Schema() {
			value, _ := n.variables.Variable(n.ID + "." + field.Name)
			_ = totals.Columns[i].AppendValue(value) // the column has the variable's type
		}
		totals.EndRow(record.Origin{File: n.ID, Line: 1}, nil)
		if err := r.send(out, totals); err != nil {
			return err
		}
	}

	return nil
}

// sendCall gives the calls port a row, but not on the links to some stages.
func (r *nodeReports) sendCall(call runreport.Call, line int64, exceptTo []string) error {
	var failure runreport.Failure
	if call.Error != nil {
		failure = *call.Error
	}
	cells := []string{
		call.Item, string(call.Status),
		strconv.FormatInt(call.Read, 10), strconv.FormatInt(call.Loaded, 10), strconv.FormatInt(call.Rejected, 10),
		strconv.FormatFloat(call.Seconds, 'f', 3, 64), call.Worker, failure.Type, legible(failure.Message),
	}

	for _, out := range r.node.ports.outlets {
		if !out.link.IsCalls() || slices.Contains(exceptTo, out.receiver.Stage.Name) {
			continue
		}

		batch := record.NewBatch(out.Schema())
		for i, text := range cells {
			_ = batch.Columns[i].AppendValue(record.Value{Text: text, Null: text == ""}) // each fits its column
		}
		batch.EndRow(record.Origin{File: r.node.ID, Line: line}, nil)
		if err := r.send(out, batch); err != nil {
			return err
		}
	}

	return nil
}

func (r *nodeReports) send(out *inlet, batch *record.Batch) error {
	if out.link.SchemaOnly() {
		return nil
	}
	out.counts.Add(int64(batch.Len()))
	return r.node.ref.WrapError(out.queue.Push(context.Background(), batch)) // a held link never waits
}
