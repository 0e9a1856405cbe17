package vertica

import (
	"stevedore/components"
	"stevedore/components/tablewriter"
)

// Substitute leaves the log files as the last real run wrote them.
func (l *loader) Substitute() components.Step { return &tablewriter.Writer{Destination: l.Destination} }
