package fileaction

import (
	"context"
	"os"
	"path"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/builtinapi"
	"stevedore/internal/spill/download"
	"stevedore/internal/stores/localstore"
	"stevedore/internal/stores/readiness"
)

// asPattern returns the wildcard that a place stands for, or false if it names one file. A folder stands for its own files.
func asPattern(at place) (pattern string, isPattern bool) {
	if strings.HasSuffix(at.path, "/") {
		return at.path + "*", true
	}
	if info, err := os.Stat(at.path); !inStore(at.path) && err == nil {
		return at.path + "/*", info.IsDir()
	}
	return at.path, wildcard.Has(at.path)
}

// each passes on the files of a place, in order. A missing folder is an error, and so is a missing file that is named outright.
func (s *stores) each(ctx context.Context, at place, use func(builtinapi.File) error) error {
	store, err := s.of(ctx, at)
	if err != nil {
		return err
	}

	pattern, isPattern := asPattern(at)
	if !isPattern {
		object, err := store.Stat(ctx, at.path)
		if err != nil {
			return err
		}
		return use(builtinapi.StoredFile(at.connection, object))
	}

	parsed := wildcard.Parse(pattern)
	found := func(object connectors.Object) error {
		if readiness.IsTemporary(pattern, object.Path) {
			return nil
		}
		file := builtinapi.StoredFile(at.connection, object)
		file.Subfolder, _ = path.Split(strings.TrimPrefix(object.Path, parsed.Root))
		return use(file)
	}
	if !inStore(pattern) {
		return eachLocal(ctx, parsed, found)
	}

	for match, err := range download.Matches(ctx, store, "", pattern) {
		if err == nil {
			err = found(match.Object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eachLocal enters only the folders that can match, as Read file does.
func eachLocal(ctx context.Context, pattern wildcard.Pattern, use func(connectors.Object) error) error {
	if info, err := os.Stat(pattern.Root); err != nil || !info.IsDir() {
		return errcode.FileNotFound.Errorf("the folder %s does not exist; check the path", pattern.Root)
	}

	matches, err := pattern.Find(ctx, pattern.Root)
	if err != nil {
		return errcode.FileUnreadable.Errorf("cannot list the files of %s: %w", pattern.Root, err)
	}

	for _, match := range matches {
		object, err := localstore.Store{}.Stat(ctx, pattern.Root+match.Path)
		if errcode.FileNotFound.Is(err) { // it has gone meanwhile
			continue
		}
		if err == nil {
			err = use(object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
