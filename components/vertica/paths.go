package vertica

import (
	"stevedore/components"
	"stevedore/internal/privileged"
)

var _ privileged.PathUser = (*loader)(nil)

func (l *loader) Paths(components.Node) []privileged.PathUse {
	if l.LogLocation == onServer {
		return nil
	}
	return []privileged.PathUse{
		{Property: "exceptions_file", Path: l.ExceptionsFile, Writes: true, ErrorData: true},
		{Property: "rejected_file", Path: l.RejectedFile, Writes: true, ErrorData: true},
	}
}
