package builtinapi

import "stevedore/connectors/record"

// SpecialValueSource is a source that rejects special values, such as an infinite date, unless its rows go straight to the engine.
type SpecialValueSource interface {
	// AllowSpecialValues is called before Prepare.
	AllowSpecialValues()
}

// SpecialValueTaker is a step that can be given special values. The engine rejects each row that would bring one to any other.
type SpecialValueTaker interface {
	// TakesSpecialValues is asked after Prepare. A step that passes the column on must keep the SpecialValues of its Source.
	TakesSpecialValues(port string, input record.Schema, column int) bool
}
