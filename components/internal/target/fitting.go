package target

import (
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// Fitting turns input batches into batches of the table's columns, and rejects the rows that would not arrive unchanged.
// It is for one goroutine.
type Fitting struct {
	Columns []connectors.Column
	Sources []int // the input column of each
	Key     []string

	converted *record.Batch // holds the columns that needed converting
	view      *record.Batch // shares its columns with the input or with converted
	faults    []fault
	kept      []int
	expected  *totals // what the table should hold, if it is to be read back
}

type fault struct {
	source int
	reason error
}

var errNull = message.NullNotAllowed.Errorf("is missing, and the column needs a value")

// Apply drops the rejected rows from the input too, so that the result's rows line up with it.
func (f *Fitting) Apply(node components.Node, input *record.Batch) (*record.Batch, error) {
	f.faults = append(f.faults[:0], make([]fault, input.Len())...)
	f.converted.Truncate(0)
	for i := range f.Columns {
		f.check(i, f.convert(i, &input.Columns[f.Sources[i]]))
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
	for i := range f.Columns {
		values := &f.converted.Columns[i]
		if values.Len() == 0 {
			values = &input.Columns[f.Sources[i]]
		} else if len(f.kept) < values.Len() {
			values.Keep(f.kept)
		}
		f.view.Columns[i] = *values
	}
	f.view.Origins, f.view.Raw = input.Origins, input.Raw
	if f.expected != nil {
		f.expected.addBatch(f.view)
	}
	return f.view, nil
}

func (f *Fitting) convert(column int, values *record.Column) *record.Column {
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

func (f *Fitting) check(column int, values *record.Column) {
	notNull, check := f.Columns[column].NotNull, f.Columns[column].Check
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
func (f *Fitting) fail(column, row int, reason error) {
	if f.faults[row].reason == nil {
		f.faults[row] = fault{f.Sources[column], reason}
	}
}

// Reject makes error data of an input row that the server refused.
func (f *Fitting) Reject(node components.Node, input *record.Batch, refusal connectors.Refusal) error {
	if f.expected != nil {
		f.expected.takeBack(f, input, refusal.Row)
	}
	field := refusal.Column
	if i := slices.IndexFunc(f.Columns, func(c connectors.Column) bool { return c.Name == field }); i >= 0 {
		field = input.Schema[f.Sources[i]].Name
	}
	return node.RejectRow(input, refusal.Row, field, refusal.Err)
}
