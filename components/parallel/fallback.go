package parallel

import (
	"stevedore/components"
	"stevedore/components/tablewriter"
)

func (l *load) FallbackStep() components.Step {
	plain := &tablewriter.Writer{Destination: l.Destination, AllowEmpty: true, BatchSize: l.BatchSize}
	if l.Truncate {
		plain.Mode = tablewriter.Replace
	}
	return plain
}
