package builtinapi

import (
	"context"

	"stevedore/connectors/record"
)

// RereadableSource is a source that may be able to read a row again, so that a target need not keep a copy.
type RereadableSource interface {
	// NewRereader returns nil if it cannot.
	NewRereader() Rereader
}

// Rereader reads rows again. It shares its source's state, so it may be asked only once that has given every row.
type Rereader interface {
	// Append adds a row as it was first given. It is quickest if the rows are asked for in that order.
	Append(ctx context.Context, batch *record.Batch, origin record.Origin) error
	Close()
}
