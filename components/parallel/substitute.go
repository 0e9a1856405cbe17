package parallel

import (
	"stevedore/components"
	"stevedore/components/internal/target"
)

func (l *load) Substitute() components.Step {
	plain := &target.Writer{Destination: l.Destination, AllowEmpty: true, BatchSize: l.BatchSize}
	if l.Truncate {
		plain.Mode = target.Replace
	}
	return plain
}
