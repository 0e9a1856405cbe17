package file

import (
	"stevedore/components"
	"stevedore/internal/privileged"
)

var _, _ privileged.PathUser = (*reader)(nil), (*writer)(nil)

func (r *reader) Paths(components.Node) []privileged.PathUse {
	uses := []privileged.PathUse{{Property: "path", Path: r.Path, Connection: r.Connection}}
	for _, path := range r.MorePaths {
		uses = append(uses, privileged.PathUse{Property: "more_paths", Path: path, Connection: r.Connection})
	}
	return uses
}

func (w *writer) Paths(components.Node) []privileged.PathUse {
	return []privileged.PathUse{{Property: "path", Path: w.Path, Connection: w.Connection, Writes: true}}
}
