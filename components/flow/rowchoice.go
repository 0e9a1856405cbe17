package flow

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// The choices of on_no_rows and on_many_rows.
const (
	stop       = "stop"
	keepValues = "keep"
	nullRow    = "nulls"
	firstRow   = "first"
	lastRow    = "last"
)

var (
	errNoRows = errcode.WithAnswers(
		errcode.NotOneRow.Errorf("no row came to take the values from; set on_no_rows to keep or nulls if that may happen"),
		errcode.PropertyAnswer("Leave the variables as they are", "on_no_rows", keepValues),
		errcode.PropertyAnswer("Take each column as NULL", "on_no_rows", nullRow))

	errManyRows = errcode.WithAnswers(
		errcode.NotOneRow.Errorf("this is a second row, and a variable has one value; "+
			"reduce the rows to one with an Aggregate or a Filter, or set on_many_rows to first or last"),
		errcode.PropertyAnswer("Use the first row", "on_many_rows", firstRow),
		errcode.PropertyAnswer("Use the last row", "on_many_rows", lastRow))
)

// rowChoice picks the one row from which Set variables takes its values.
type rowChoice struct {
	OnNoRows   string `json:"on_no_rows"`
	OnManyRows string `json:"on_many_rows"`
}

// choose reads the whole input. It returns the chosen row, if any, and how many came.
func (c rowChoice) choose(ctx context.Context, in components.Inlet) (chosen *record.Batch, count int, err error) {
	chosen = record.NewBatch(in.Schema())
	err = in.Each(ctx, func(batch *record.Batch) error {
		switch {
		case c.OnManyRows == stop && count+batch.Len() > 1:
			return builtinapi.ErrorForRow(batch.Origins[1-count], errManyRows)
		case c.OnManyRows == lastRow:
			chosen.Truncate(0)
			chosen.AppendRow(batch, batch.Len()-1)
		case count == 0:
			chosen.AppendRow(batch, 0)
		}

		count += batch.Len()
		return nil
	})

	if err == nil && count == 0 && c.OnNoRows == stop {
		err = errNoRows
	}
	return chosen, count, err
}

func rowOfNulls(schema record.Schema) *record.Batch {
	row := record.NewBatch(schema)
	for i := range row.Columns {
		row.Columns[i].AppendNull()
	}
	row.EndRow(record.Origin{}, nil)
	return row
}
