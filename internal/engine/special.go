package engine

import (
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// refusedSpecials lists the columns that may hold special values, and in which the receiver takes none.
func (in *inlet) refusedSpecials() (columns []int) {
	taker, isTaker := in.receiver.step.(builtinapi.SpecialValueTaker)
	for i, field := range in.schema {
		if field.Source.SpecialValues && (!isTaker || !taker.TakesSpecialValues(in.edge.toPort, in.schema, i)) {
			columns = append(columns, i)
		}
	}
	return columns
}

// rejectSpecials takes out the rows that have a special value in any of some columns.
func (in *inlet) rejectSpecials(batch *record.Batch, columns []int) error {
	if len(columns) == 0 {
		return nil
	}
	kept := make([]int, 0, batch.Len())
	for row := range batch.Len() {
		at := slices.IndexFunc(columns, func(column int) bool { return batch.Columns[column].IsSpecial(row) })
		if at < 0 {
			kept = append(kept, row)
		} else if err := in.receiver.RejectRow(batch, row, in.schema[columns[at]].Name, record.ErrSpecial); err != nil {
			return err
		}
	}
	batch.Keep(kept)
	return nil
}
