package tablewriter

import (
	"bytes"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/locale"
)

// Fitting turns input batches into batches of the table's columns, and rejects the rows that would not arrive unchanged.
// It is for one goroutine.
type Fitting struct {
	Columns []connectors.Column
	Sources []int // the input column of each
	Key     []string

	reject     RejectFunc
	maySpecial []bool        // whether each column's source can have special values
	converted  *record.Batch // holds the columns that needed converting
	view       *record.Batch // shares its columns with the input or with converted
	faults     []fault
	kept       []int
	expected   *totals    // what the table should hold, if it is to be read back
	keys       *keyKeeper // nil unless an upsert's keys are kept
}

type fault struct {
	source int
	reason error
}

var errNull = errcode.NullNotAllowed.Errorf("is missing, and the column needs a value")

// Apply drops the rejected rows from the input too, so that the result's rows line up with it.
func (f *Fitting) Apply(input *record.Batch) (*record.Batch, error) {
	f.faults = append(f.faults[:0], make([]fault, input.Len())...)
	f.converted.Truncate(0)
	for i := range f.Columns {
		f.check(i, f.convert(i, &input.Columns[f.Sources[i]]))
	}
	if err := f.failSuperseded(input); err != nil {
		return nil, err
	}
	f.kept = f.kept[:0]
	for row, fault := range f.faults {
		if fault.reason == nil {
			f.kept = append(f.kept, row)
		} else if err := f.reject(input, row, input.Schema[fault.source].Name, fault.reason); err != nil {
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
	return f.view, f.keys.logSent(f.view)
}

func (f *Fitting) convert(column int, values *record.Column) *record.Column {
	converted := &f.converted.Columns[column]
	from, to := values.Type, converted.Type
	fits := from == to || from.Kind == to.Kind && from.Scale == to.Scale && from.ConversionTo(to) == record.Always
	if fits && (!f.maySpecial[column] || f.Columns[column].TakesSpecialValues || !values.HasSpecial()) {
		return values
	}
	for row := range values.Len() {
		if err := f.appendConverted(column, values, row); err != nil {
			converted.AppendNull()
			f.fail(column, row, err)
		}
	}
	return converted
}

func (f *Fitting) appendConverted(column int, values *record.Column, row int) error {
	converted := &f.converted.Columns[column]
	if f.maySpecial[column] && values.IsSpecial(row) {
		if !f.Columns[column].TakesSpecialValues || converted.AppendSpecial(values.Format(nil, row)) != nil {
			return record.ErrSpecial
		}
		return nil
	}
	if err := checkKeepsSpelling(values, row, converted.Type); err != nil {
		return err
	}
	return converted.AppendConverted(values, row)
}

// checkKeepsSpelling refuses text that a column of numbers would take, but change: a code such as 01234, or 12.000 for a whole number.
func checkKeepsSpelling(values *record.Column, row int, to record.Type) error {
	isNumber := to.Kind == record.Integer || to.Kind == record.Decimal || to.Kind == record.Float
	if values.Type.Kind != record.Text || !isNumber || values.Nulls[row] {
		return nil
	}
	return locale.CheckPlainNumber(bytes.TrimSpace(values.Bytes(row)), to)
}

func (f *Fitting) check(column int, values *record.Column) {
	notNull, check := f.Columns[column].NotNull, f.Columns[column].Check
	if bad := f.Columns[column].BadBytes; bad != "" && !values.HoldsAny(bad) {
		check = nil
	}
	if !notNull && check == nil {
		return
	}
	for row, null := range values.Nulls {
		if null && notNull && !f.keepsStored(column, values, row) {
			f.fail(column, row, errNull)
		} else if !null && check != nil {
			if err := check(values, row); err != nil {
				f.fail(column, row, err)
			}
		}
	}
}

// keepsStored tells a value for which an upsert leaves the one that the table has.
func (f *Fitting) keepsStored(column int, values *record.Column, row int) bool {
	return len(f.Key) > 0 && values.IsUnset(row) && !slices.Contains(f.Key, f.Columns[column].Name)
}

// checkCanKeep stops an upsert that would blank stored values, on a database whose loader cannot keep them.
func (f *Fitting) checkCanKeep(dialect connectors.Dialect, fitted *record.Batch) error {
	if len(f.Key) == 0 || dialect.KeepsUnset {
		return nil
	}
	for i := range fitted.Columns {
		for row := 0; row < fitted.Len(); row++ {
			if origin := fitted.Origins[row]; fitted.Columns[i].IsUnset(row) {
				return errcode.ColumnMismatch.Errorf("%s, line %d, has no key for %q, and this database's upsert cannot keep the stored value; set the reader's missing_keys to null to store NULL",
					origin.File, origin.Line, f.Columns[i].Name)
			}
		}
	}
	return nil
}

// fail keeps a row's first fault.
func (f *Fitting) fail(column, row int, reason error) {
	if f.faults[row].reason == nil {
		f.faults[row] = fault{f.Sources[column], reason}
	}
}

// Reject makes error data of an input row that the server refused.
func (f *Fitting) Reject(input *record.Batch, refusal connectors.Refusal) error {
	if f.expected != nil {
		f.expected.takeBack(f, input, refusal.Row)
	}
	if f.keys != nil {
		if err := f.keys.log.Refused(f.keyOfInput(input, refusal.Row), input.Origins[refusal.Row]); err != nil {
			return err
		}
	}
	field := refusal.Column
	if i := slices.IndexFunc(f.Columns, func(c connectors.Column) bool { return c.Name == field }); i >= 0 {
		field = input.Schema[f.Sources[i]].Name
	}
	return f.reject(input, refusal.Row, field, refusal.Err)
}
