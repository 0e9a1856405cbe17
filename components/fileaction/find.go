package fileaction

import (
	"context"
	"path"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/builtinapi"
	"stevedore/internal/stores/filelist"
)

// asPattern returns the wildcard that a place stands for, or false if it names one file.
func asPattern(at place) (pattern string, isPattern bool) { return filelist.Pattern(at.path) }

// each passes on the files of a place, as filelist.Each does.
func (s *stores) each(ctx context.Context, at place, use func(builtinapi.File) error) error {
	store, err := s.of(ctx, at)
	if err != nil {
		return err
	}

	pattern, isPattern := asPattern(at)
	root := wildcard.Parse(pattern).Root
	return filelist.Each(ctx, store, at.path, func(object connectors.Object) error {
		file := builtinapi.StoredFile(at.connection, object)
		if isPattern {
			file.Subfolder, _ = path.Split(strings.TrimPrefix(object.Path, root))
		}
		return use(file)
	})
}
