package file

import (
	"stevedore/components"
	"stevedore/components/internal/splitpath"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
)

var _, _ builtinapi.PathUser = (*reader)(nil), (*writer)(nil)

var _ builtinapi.FileTarget = (*writer)(nil)

func (r *reader) Paths(components.Node) []builtinapi.PathUse {
	uses := []builtinapi.PathUse{{Property: "path", Path: r.Path, Connection: r.Connection}}
	for _, path := range r.MorePaths {
		uses = append(uses, builtinapi.PathUse{Property: "more_paths", Path: path, Connection: r.Connection})
	}
	return uses
}

func (w *writer) Paths(components.Node) []builtinapi.PathUse {
	return []builtinapi.PathUse{w.Output()}
}

// Output gives split files the path with their placeholders, so that a wildcard which would find them is refused before the run.
// Prepare reports a path that is at fault.
func (w *writer) Output() builtinapi.PathUse {
	use := builtinapi.PathUse{Property: "path", Path: w.Path, Connection: w.Connection, Writes: true, IsSplit: len(w.SplitBy) > 0}
	if format, _ := w.format(); format == formats.Excel {
		use.Sheet = w.sheetName()
	}

	if use.IsSplit && w.Path != "" {
		if template, err := splitpath.Parse(w.Path, w.SplitBy); err == nil {
			use.Path = template.String()
		}
	}

	return use
}
