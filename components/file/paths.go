package file

import (
	"stevedore/components"
	"stevedore/internal/builtinapi"
)

var _, _ builtinapi.PathUser = (*reader)(nil), (*writer)(nil)

func (r *reader) Paths(components.Node) []builtinapi.PathUse {
	uses := []builtinapi.PathUse{{Property: "path", Path: r.Path, Connection: r.Connection}}
	for _, path := range r.MorePaths {
		uses = append(uses, builtinapi.PathUse{Property: "more_paths", Path: path, Connection: r.Connection})
	}
	return uses
}

func (w *writer) Paths(components.Node) []builtinapi.PathUse {
	return []builtinapi.PathUse{{Property: "path", Path: w.Path, Connection: w.Connection, Writes: true}}
}
