package components

import (
	"fmt"

	"stevedore/connectors/errcode"
)

// PropertyError is an error that belongs beside one property in the inspector.
type PropertyError struct {
	Property string
	Item     int // of a list, counted from 1; 0 is the whole property
	Err      error
}

func (e *PropertyError) Error() string {
	if e.Item > 0 {
		return fmt.Sprintf("%s, item %d: %v", e.Property, e.Item, e.Err)
	}
	return fmt.Sprintf("%s: %v", e.Property, e.Err)
}

func (e *PropertyError) Unwrap() error { return e.Err }

// ErrorIn puts an error beside a property.
func ErrorIn(property string, err error) error {
	return &PropertyError{Property: property, Err: err}
}

// ErrorInItem puts an error beside one item of a list property. Items are counted from 1.
func ErrorInItem(property string, item int, err error) error {
	return &PropertyError{Property: property, Item: item, Err: err}
}

// InvalidPropertyf returns an error of the kind errcode.InvalidProperty, beside that property.
func InvalidPropertyf(property, format string, args ...any) error {
	return ErrorIn(property, errcode.InvalidProperty.Errorf(format, args...))
}
