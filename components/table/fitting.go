package table

import (
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// fitting turns input batches into batches of the table's columns, and rejects the rows that would not arrive unchanged.
type fitting struct {
	columns []connectors.Column
	sources []int // the input column of each
	key     []string

	converted *record.Batch // holds the columns that needed converting
	view      *record.Batch // shares its columns with the input or with converted
	faults    []fault
	kept      []int
}

type fault struct {
	source int
	reason error
}

var errNull = message.NullNotAllowed.Errorf("is missing, and the column needs a value")

// apply drops the rejected rows from the input too, so that the result's rows line up with it.
func (f *fitting) apply(node components.Node, input *record.Batch) (*record.Batch, error) {
	f.faults = append(f.faults[:0], make([]fault, input.Len())...)
	f.converted.Truncate(0)
	for i := range f.columns {
		f.check(i, f.convert(i, &input.Columns[f.sources[i]]))
	}
	f.kept = f.kept[:0]
	for row, fault := range f.faults {
		if fault.reason == nil {
			f.kept = append(f.kept, row)
		} else if err := node.RejectRow(input, row, input.Schema[fault.source].Name, fault.reason); err != nil {
			return nil, err
		}
	}
	input.Keep(f.kept)
	for i := range f.columns {
		values := &f.converted.Columns[i]
		if values.Len() == 0 {
			values = &input.Columns[f.sources[i]]
		} else if len(f.kept) < values.Len() {
			values.Keep(f.kept)
		}
		f.view.Columns[i] = *values
	}
	f.view.Origins, f.view.Raw = input.Origins, input.Raw
	return f.view, nil
}

func (f *fitting) convert(column int, values *record.Column) *record.Column {
	converted := &f.converted.Columns[column]
	from, to := values.Type, converted.Type
	if from == to || from.Kind == to.Kind && from.Scale == to.Scale && from.ConversionTo(to) == record.Always {
		return values
	}
	for row := range values.Len() {
		if err := converted.AppendConverted(values, row); err != nil {
			converted.AppendNull()
			f.fail(column, row, err)
		}
	}
	return converted
}

func (f *fitting) check(column int, values *record.Column) {
	notNull, check := f.columns[column].NotNull, f.columns[column].Check
	if !notNull && check == nil {
		return
	}
	for row, null := range values.Nulls {
		if null && notNull {
			f.fail(column, row, errNull)
		} else if !null && check != nil {
			if err := check(values, row); err != nil {
				f.fail(column, row, err)
			}
		}
	}
}

// fail keeps a row's first fault.
func (f *fitting) fail(column, row int, reason error) {
	if f.faults[row].reason == nil {
		f.faults[row] = fault{f.sources[column], reason}
	}
}

// inputName returns the input column that fills one of the table's, if any does.
func (f *fitting) inputName(input record.Schema, column string) string {
	if i := slices.IndexFunc(f.columns, func(c connectors.Column) bool { return c.Name == column }); i >= 0 {
		return input[f.sources[i]].Name
	}
	return column
}
