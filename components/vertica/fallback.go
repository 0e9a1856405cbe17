package vertica

import (
	"stevedore/components"
	"stevedore/components/tablewriter"
)

// FallbackStep leaves the log files as the last real run wrote them.
func (l *loader) FallbackStep() components.Step {
	return &tablewriter.Writer{Destination: l.Destination}
}
