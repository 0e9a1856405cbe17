package transform

import (
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// This file deals with a file's columns whose types could not be found.

// isAllNull tells a file's column that has no value, and so suits any type.
func isAllNull(field record.Field) bool { return field.Source.Untyped == record.AllNull }

// resultField is for a function of a column, which may be noColumn. One that picks from no values has no type either.
func resultField(name string, result record.Type, input record.Schema, column int) record.Field {
	field := record.Field{Name: name, Type: result}
	if column != noColumn && result.Kind == record.Text && isAllNull(input[column]) {
		field.Source.Untyped = record.AllNull
	}
	return field
}

// checkCanOrder refuses a file's column of numbers or dates that is read as text, in which 900 comes after 1,000.
func checkCanOrder(field record.Field) error {
	if field.Source.Untyped == 0 || isAllNull(field) {
		return nil
	}
	return errcode.IncompatibleTypes.Errorf("%s may hold numbers or dates, but would be ordered as text; "+
		"give it a type where it is read, which may be text", field.Name)
}
