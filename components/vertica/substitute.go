package vertica

import (
	"stevedore/components"
	"stevedore/components/internal/target"
)

// Substitute leaves the log files as the last real run wrote them.
func (l *loader) Substitute() components.Step { return &target.Writer{Destination: l.Destination} }
