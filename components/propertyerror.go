package components

import "fmt"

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
