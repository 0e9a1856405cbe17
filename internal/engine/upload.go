package engine

import (
	"context"
	"io"
	"os"

	"stevedore/connectors"
	"stevedore/internal/message"
)

func (n *node) CreateObject(store connectors.Store, path string) (io.Writer, error) {
	path = n.beside(path)
	return n.tx.createFile(n, path, func() (draftFile, error) {
		file, err := os.CreateTemp("", "stevedore-upload-")
		if err != nil {
			return nil, message.SpillFailed.Errorf("cannot keep %s in the temporary folder (set TMPDIR to use another): %w", path, err)
		}
		_ = os.Remove(file.Name()) // so that it cannot outlive a killed process; Windows refuses, so Discard tries again
		return &draftObject{File: file, store: store, path: path}, nil
	})
}

// draftObject is uploaded when it commits, since a store has no rename.
type draftObject struct {
	*os.File
	store connectors.Store
	path  string
}

func (o *draftObject) Path() string          { return o.path }
func (o *draftObject) TemporaryPath() string { return o.Name() }

func (o *draftObject) Flush() error {
	_, err := o.Seek(0, io.SeekStart)
	return err
}

func (o *draftObject) Commit() error { return o.store.Put(context.Background(), o.path, o.File) }

func (o *draftObject) Discard() {
	_ = o.Close()
	_ = os.Remove(o.Name())
}
