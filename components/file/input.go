package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/builtinapi"
	"stevedore/internal/spill/download"
)

// inputFile is one physical file of the input. It is one source of rows or, if it is an archive, has one for each member.
type inputFile struct {
	name       string      // as the user wrote it
	local      *localFile  // nil unless it is a file on this machine
	stored     *storedFile // nil unless it is an object in a store
	open       func() (io.ReadCloser, error)
	size       int64
	modified   time.Time
	partitions []wildcard.Partition
	// found is how the files outlet describes it. It has no Path unless this step has found it in a folder or a store.
	found builtinapi.File

	sources []*source
	archive io.ReaderAt // its contents, if its sources are members
	// fault is why it is set aside.
	fault error
	// transferFailed says that the disk or the network has failed, so that an error need not be the fault of its contents.
	transferFailed atomic.Bool
}

// storedFile is one version of an object in a store.
type storedFile struct {
	cache  *download.Cache
	object connectors.Object
}

func newLocalFile(node components.Node, name string) (*inputFile, error) {
	f, path := &inputFile{name: name}, node.Path(name)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errcode.FileNotFound.Errorf("the file %s does not exist; check the path", path)
	case err != nil:
		return nil, f.whole().explain(err)
	case !info.Mode().IsRegular():
		return nil, errcode.FileUnreadable.Errorf(
			"%s is a pipe or a device, and the input may be read more than once; pipe it to standard input, and read -", name)
	}

	f.local = &localFile{path: path, found: versionOf(info)}
	f.size = info.Size()
	f.modified = info.ModTime()
	f.found = builtinapi.LocalFile(path, info)
	f.open = f.local.open
	return f, nil
}

func newStoredFile(ctx context.Context, cache *download.Cache, object connectors.Object) *inputFile {
	f := &inputFile{name: object.Path, size: object.Size, modified: object.Modified, stored: &storedFile{cache, object}}
	f.open = func() (io.ReadCloser, error) {
		contents, err := cache.Open(ctx, object, 0)
		return watchedDownload{contents, f}, f.noteTransfer(err)
	}
	return f
}

// newSectionFile is for contents that are at hand, such as the copy of standard input, or the records that Read API has fetched.
func newSectionFile(name string, contents io.ReaderAt, size int64) *inputFile {
	open := func() (io.ReadCloser, error) { return section{io.NewSectionReader(contents, 0, size)}, nil }
	return &inputFile{name: name, size: size, open: open}
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

// whole returns the file as a source of rows.
func (f *inputFile) whole() *source {
	return &source{file: f, name: f.name, local: f.local, open: f.open, size: f.size, partitions: f.partitions}
}

func (f *inputFile) noteTransfer(err error) error {
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a download cut short.
		f.transferFailed.Store(true)
	}
	return err
}

type watchedDownload struct {
	io.ReadCloser
	file *inputFile
}

func (d watchedDownload) Read(buffer []byte) (int, error) {
	n, err := d.ReadCloser.Read(buffer)
	return n, d.file.noteTransfer(err)
}
