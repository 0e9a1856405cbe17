// Package download finds the objects of a store, and keeps them in the temporary folder while they are read.
package download

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
)

// ToFile downloads a whole object.
func ToFile(ctx context.Context, store connectors.Store, object connectors.Object) (*tempfile.File, error) {
	contents, err := store.Open(ctx, object, 0)
	if err != nil {
		return nil, err
	}
	defer contents.Close()

	file, err := tempfile.New("download")
	if err != nil {
		return nil, spillError(object, err)
	}

	_, err = io.Copy(file, contents)
	if err == nil {
		return file, nil
	}

	_ = file.Close()
	if failure, ok := errors.AsType[*fs.PathError](err); ok && errcode.Unexpected.Is(err) {
		return nil, spillError(object, failure.Err)
	}

	return nil, err
}

func spillError(object connectors.Object, cause error) error {
	return errcode.SpillFailed.Errorf("cannot keep %s in the temporary folder (set TMPDIR to use another): %w", object.Path, cause)
}
