// Package filelist lists the files that a path stands for, on this machine or in a store.
package filelist

import (
	"context"
	"crypto/sha256"
	"io"
	"os"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/spill/download"
	"stevedore/internal/stores/localstore"
	"stevedore/internal/stores/readiness"
)

// InStore tells a URL from a path on this machine.
func InStore(path string) bool { return strings.Contains(path, "://") }

// Pattern returns the wildcard that a path stands for, or false if it names one file. A folder stands for its own files.
func Pattern(path string) (pattern string, isPattern bool) {
	if strings.HasSuffix(path, "/") {
		return path + "*", true
	}
	if info, err := os.Stat(path); !InStore(path) && err == nil {
		return path + "/*", info.IsDir()
	}
	return path, wildcard.Has(path)
}

// Each passes on the files of an absolute path or a URL, in order, but for those whose names say that they are still being written.
// A missing folder is an error, and so is a missing file that is named outright.
func Each(ctx context.Context, store connectors.Store, path string, use func(connectors.Object) error) error {
	pattern, isPattern := Pattern(path)
	if !isPattern {
		object, err := store.Stat(ctx, path)
		if err != nil {
			return err
		}
		return use(object)
	}

	found := func(object connectors.Object) error {
		if readiness.IsTemporary(pattern, object.Path) {
			return nil
		}
		return use(object)
	}
	if !InStore(pattern) {
		return eachLocal(ctx, wildcard.Parse(pattern), found)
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

// SHA256 reads the whole of a file, and returns its digest.
func SHA256(ctx context.Context, store connectors.Store, file connectors.Object) ([]byte, error) {
	contents, err := store.Open(ctx, file, 0)
	if err != nil {
		return nil, err
	}
	defer contents.Close()

	hash := sha256.New()
	_, err = io.Copy(hash, contents)
	return hash.Sum(nil), err
}
