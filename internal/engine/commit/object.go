package commit

import (
	"context"
	"io"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
)

// object is an output in a store. It is uploaded before anything commits, and published afterwards.
// A store that cannot do that gets it all afterwards.
type object struct {
	*tempfile.File
	store      connectors.Store
	connection string
	path       string
	uploadID   string // of an upload that is neither published nor abandoned
	// stashed has the contents once File is closed.
	stashed *io.SectionReader
}

func newObject(store connectors.Store, connection, path string) (Output, error) {
	file, err := tempfile.New("upload")
	if err != nil {
		return nil, errCannotKeep(path, err)
	}
	return &object{File: file, store: store, connection: connection, path: path}, nil
}

func errCannotKeep(path string, cause error) error {
	return errcode.SpillFailed.Errorf("cannot keep %s in the temporary folder (set TMPDIR to use another): %w", path, cause)
}

func (o *object) Path() string          { return o.path }
func (o *object) TemporaryPath() string { return o.Name() }
func (*object) Flush() error            { return nil }

func (o *object) contents() (*io.SectionReader, error) {
	if o.stashed != nil {
		return io.NewSectionReader(o.stashed, 0, o.stashed.Size()), nil
	}
	size, err := o.Seek(0, io.SeekEnd)
	return io.NewSectionReader(o.File, 0, size), err
}

// moveTo ends the writing, and gives up the object's own file.
func (o *object) moveTo(shared *stash) error {
	contents, err := o.contents()
	if err == nil {
		o.stashed, err = shared.add(contents)
	}
	if err != nil {
		return errCannotKeep(o.path, err)
	}
	return o.Close()
}

func (o *object) upload(ctx context.Context) error {
	uploader, canUpload := o.store.(connectors.Uploader)
	contents, err := o.contents()
	if err != nil || !canUpload {
		return err
	}
	o.uploadID, err = uploader.Upload(ctx, o.path, contents)
	return err
}

// publishTimeout bounds a request that must not be cancelled.
const publishTimeout = 5 * time.Minute

func (o *object) Commit() error {
	if o.uploadID == "" {
		contents, err := o.contents()
		if err != nil {
			return err
		}
		return o.store.Put(context.Background(), o.path, contents)
	}

	ctx, cancel := context.WithTimeout(context.Background(), publishTimeout)
	defer cancel()
	err := o.store.(connectors.Uploader).Publish(ctx, o.path, o.uploadID)
	if err == nil {
		o.uploadID = ""
	} else if errcode.Unreachable.Is(err) || errcode.ConnectionLost.Is(err) || ctx.Err() != nil {
		err = errcode.CommitUnknown.Errorf("the store's reply was lost; resume the run to finish the upload: %w", err)
	}

	return err
}

func (o *object) Discard() {
	if o.uploadID != "" {
		// A cancelled run must end soon, and the parts of an upload are not visible.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = o.store.(connectors.Uploader).Abandon(ctx, o.path, o.uploadID)
		o.uploadID = ""
	}
	_ = o.Close()
}
