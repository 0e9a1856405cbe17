package tablewriter

import (
	"bytes"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/locale"
)

// Converter turns input batches into batches of the table's columns, and rejects the rows that would not arrive unchanged.
// It is for one goroutine.
type Converter struct {
	Columns []connectors.Column
	Sources []int // the input column of each
	Key     []string

	reject     RejectFunc
	maySpecial []bool        // whether each column's source can have special values
	converted  *record.Batch // holds the columns that needed converting
	view       *record.Batch // shares its columns with the input or with converted
	faults     []rowError
	kept       []int
	expected   *totals     // what the table should hold, if it is to be read back
	keys       *upsertKeys // nil unless an upsert's keys are kept
	ignored    []ignoredColumn

	storesUnset bool // as a Destination's
}

type rowError struct {
	source int
	reason error
}

var errNull = errcode.NullNotAllowed.Errorf("is missing, and the column needs a value")

// withReject returns a converter for the same columns, which shares this one's memory and counts nothing.
func (c *Converter) withReject(reject RejectFunc) *Converter {
	other := *c
	other.reject = reject
	other.ignored = nil
	return &other
}

// Apply returns the rows that the table can take, which are valid until the next call.
// It drops the rejected rows from the input too, so that the result's rows line up with it.
func (c *Converter) Apply(input *record.Batch) (*record.Batch, error) {
	c.faults = append(c.faults[:0], make([]rowError, input.Len())...) // all zero, in the memory of the last batch
	c.converted.Truncate(0)
	for i := range c.Columns {
		values := &input.Columns[c.Sources[i]]
		if c.storesUnset {
			values.ClearUnset()
		}
		c.check(i, c.convert(i, values))
	}

	// A replayed row must not overwrite one that has been loaded since.
	if err := c.failSuperseded(input); err != nil {
		return nil, err
	}

	c.kept = c.kept[:0]
	for row, fault := range c.faults {
		if fault.reason == nil {
			c.kept = append(c.kept, row)
		} else if err := c.reject(input, row, input.Schema[fault.source].Name, fault.reason); err != nil {
			return nil, err
		}
	}

	input.Keep(c.kept)
	c.countIgnored(input)
	for i := range c.Columns {
		values := &c.converted.Columns[i]
		if values.Len() == 0 {
			values = &input.Columns[c.Sources[i]]
		} else if len(c.kept) < values.Len() {
			values.Keep(c.kept)
		}
		c.view.Columns[i] = *values
	}

	c.view.Origins = input.Origins
	c.view.Raw = input.Raw
	if c.expected != nil {
		c.expected.addBatch(c.view)
	}

	return c.view, c.keys.logSent(c.view)
}

func (c *Converter) convert(column int, values *record.Column) *record.Column {
	converted := &c.converted.Columns[column]
	from, to := values.Type, converted.Type
	fits := from == to || from.Kind == to.Kind && from.Scale == to.Scale && from.ConversionTo(to) == record.Always
	if fits && (!c.maySpecial[column] || c.Columns[column].TakesSpecialValues || !values.HasSpecial()) {
		return values
	}

	for row := range values.Len() {
		if err := c.appendConverted(column, values, row); err != nil {
			converted.AppendNull()
			c.fail(column, row, err)
		}
	}

	return converted
}

func (c *Converter) appendConverted(column int, values *record.Column, row int) error {
	converted := &c.converted.Columns[column]
	if c.maySpecial[column] && values.IsSpecial(row) {
		if !c.Columns[column].TakesSpecialValues || converted.AppendSpecial(values.Format(nil, row)) != nil {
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
	if values.Type.Kind != record.Text || !to.Kind.IsNumeric() || values.Nulls[row] {
		return nil
	}
	return locale.CheckPlainNumber(bytes.TrimSpace(values.Bytes(row)), to)
}

func (c *Converter) check(column int, values *record.Column) {
	notNull, check := c.Columns[column].NotNull, c.Columns[column].Check
	if bad := c.Columns[column].BadBytes; bad != "" && !values.HoldsAny(bad) {
		check = nil
	}
	if !notNull && check == nil {
		return
	}

	for row, null := range values.Nulls {
		if null && notNull && !c.keepsStored(column, values, row) {
			c.fail(column, row, errNull)
		} else if !null && check != nil {
			if err := check(values, row); err != nil {
				c.fail(column, row, err)
			}
		}
	}
}

// keepsStored is true where the source gave no value at all, not even NULL, so that an upsert leaves the table's own in place.
func (c *Converter) keepsStored(column int, values *record.Column, row int) bool {
	return len(c.Key) > 0 && values.IsUnset(row) && !slices.Contains(c.Key, c.Columns[column].Name)
}

// checkCanKeep stops an upsert that would blank stored values, on a database whose loader cannot keep them.
func (c *Converter) checkCanKeep(dialect connectors.Dialect, checked *record.Batch) error {
	if len(c.Key) == 0 || dialect.KeepsUnset {
		return nil
	}

	for i := range checked.Columns {
		for row, origin := range checked.Origins {
			if checked.Columns[i].IsUnset(row) {
				return errcode.ColumnMismatch.Errorf("%s, line %d, has no key for %q, "+
					"and this database's upsert cannot keep the stored value; set the reader's missing_keys to null to store NULL",
					origin.File, origin.Line, c.Columns[i].Name)
			}
		}
	}

	return nil
}

// fail keeps a row's first fault.
func (c *Converter) fail(column, row int, reason error) {
	if c.faults[row].reason == nil {
		c.faults[row] = rowError{c.Sources[column], reason}
	}
}

// Reject makes error data of an input row that the server refused.
func (c *Converter) Reject(input *record.Batch, refusal connectors.Refusal) error {
	if c.expected != nil {
		c.expected.subtractRow(c, input, refusal.Row)
	}

	if c.keys != nil {
		if err := c.keys.log.Refused(c.keyOfInput(input, refusal.Row), input.Origins[refusal.Row]); err != nil {
			return err
		}
	}

	field := refusal.Column
	if i := slices.IndexFunc(c.Columns, func(column connectors.Column) bool { return column.Name == field }); i >= 0 {
		field = input.Schema[c.Sources[i]].Name
	}

	return c.reject(input, refusal.Row, field, refusal.Err)
}
