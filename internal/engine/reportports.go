package engine

import (
	"context"
	"slices"
	"strconv"

	"stevedore/connectors/record"
)

// This file fills the errors and totals ports, whose rows the engine makes.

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

func (v *vertex) reportSchema(e *edge) (schema record.Schema) {
	switch {
	case e.kind == ErrorLink && v.spec != nil && v.spec.ErrorSchema != nil:
		return v.spec.ErrorSchema
	case e.kind == ErrorLink:
		return ErrorSchema()
	}
	for _, variable := range v.spec.Variables {
		if variable.CountsLoaded {
			schema = append(schema, record.Field{Name: variable.Name, Type: variable.Type})
		}
	}
	return schema
}

func (n *node) addErrorRow(reject record.Reject) error {
	first := slices.IndexFunc(n.outlets, func(in *inlet) bool { return in.edge.kind == ErrorLink })
	if first < 0 {
		return nil
	}
	if n.errorRows == nil {
		n.errorRows = record.NewBatch(n.outlets[first].schema)
	}
	if n.spec.ErrorSchema == nil {
		AppendErrorRow(n.errorRows, reject)
	} else if err := appendOwnErrorRow(n.errorRows, reject); err != nil {
		return err
	}
	const rowsPerBatch = 1000
	if n.errorRows.Len() < rowsPerBatch {
		return nil
	}
	return n.flushErrors()
}

func appendOwnErrorRow(batch *record.Batch, reject record.Reject) error {
	for i, text := range reject.Row {
		if text == nil {
			batch.Columns[i].AppendNull()
		} else if err := batch.Columns[i].AppendText([]byte(legible(*text))); err != nil {
			batch.Truncate(batch.Len())
			return err
		}
	}
	batch.EndRow(record.Origin{File: reject.File, Line: reject.Line}, []byte(reject.Raw))
	return nil
}

func (n *node) flushErrors() error {
	if n.errorRows == nil {
		return nil
	}
	defer n.errorRows.Truncate(0)
	for _, in := range n.outlets {
		if in.edge.kind == ErrorLink {
			if err := n.report(in, n.errorRows); err != nil {
				return err
			}
		}
	}
	return nil
}

// sendTotals gives the totals port its row, once the variables are final.
func (n *node) sendTotals() error {
	if n.sentTotals {
		return nil
	}
	n.sentTotals = true
	for _, in := range n.outlets {
		if in.edge.kind == ErrorLink || !in.edge.reports() {
			continue
		}
		totals := record.NewBatch(in.schema)
		for i, field := range in.schema {
			value, _ := n.Variable(n.ID + "." + field.Name)
			_ = totals.Columns[i].AppendValue(value) // the column has the variable's type
		}
		totals.EndRow(record.Origin{File: n.ID, Line: 1}, nil)
		if err := n.report(in, totals); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) report(in *inlet, batch *record.Batch) error {
	if in.edge.idle() {
		return nil
	}
	n.execution.run.locked(func() { in.count(int64(batch.Len())) })
	if err := in.push(context.Background(), batch, false); err != nil { // a held link never waits
		return &nodeError{node: n, err: err}
	}
	return nil
}
