package vertica

import (
	"stevedore/components"
	"stevedore/internal/builtinapi"
)

var _ builtinapi.PathUser = (*loader)(nil)

func (l *loader) Paths(components.Node) []builtinapi.PathUse {
	if l.LogLocation == onServer {
		return nil
	}
	return []builtinapi.PathUse{
		{Property: "exceptions_file", Path: l.ExceptionsFile, Writes: true, ErrorData: true},
		{Property: "rejected_file", Path: l.RejectedFile, Writes: true, ErrorData: true},
	}
}
