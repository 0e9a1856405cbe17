package connectors

import (
	"context"
	"hash"
	"io"
	"iter"
	"time"
)

// Store is a connection that holds files, not tables. Paths are whole, such as "s3://bucket/key".
// Several goroutines may use it at once. If it is an io.Closer, whoever opened it closes it.
type Store interface {
	// Check tries the connection, and says what it reached.
	Check(ctx context.Context) (string, error)
	// List returns the objects whose paths begin with a prefix, in order.
	List(ctx context.Context, prefix string) ([]Object, error)
	// Scan gives them one by one. Unless it descends, it leaves out those with a slash after the prefix.
	// A store that has real folders fails with errcode.FileNotFound if the prefix's folder is missing.
	Scan(ctx context.Context, prefix string, descends bool) iter.Seq2[Object, error]
	// Stat finds one object, with no need of a right to list.
	Stat(ctx context.Context, path string) (Object, error)
	// Open reads an object from an offset on. It fails if another version has taken its place.
	Open(ctx context.Context, object Object, offset int64) (io.ReadCloser, error)
	// Put stores an object whole, or not at all.
	Put(ctx context.Context, path string, contents io.Reader) error
	Delete(ctx context.Context, paths []string) error
}

// Object is one file in a Store.
type Object struct {
	Path     string
	Version  string // changes with the contents; empty if the store does not tell
	Size     int64
	Modified time.Time
}

// Checksummed is what Open returns if the store may keep a checksum of the whole object.
type Checksummed interface {
	// Checksum returns nil if it has none, or if the offset was not 0.
	Checksum() *Checksum
}

// Checksum is what a hash must give for an object's bytes.
type Checksum struct {
	New func() hash.Hash
	Sum []byte
}

// Creator is a Store that can store an object on condition that there is none.
type Creator interface {
	// Create is Put, but fails with errcode.FileExists if the path is taken.
	Create(ctx context.Context, path string, contents io.Reader) error
}

// Renamer is a Store that can give an object another path without copying it.
type Renamer interface {
	// Rename fails with errcode.FileExists if the path is taken, and with errors.ErrUnsupported if the object must be copied there.
	Rename(ctx context.Context, from, to string) error
}

// FolderLister is a Store in which a person can look for a file.
type FolderLister interface {
	// StartFolder is where to begin. It ends in a slash.
	StartFolder(ctx context.Context) (string, error)
	// ListFolder returns up to limit of a folder's entries, in order. The path of a subfolder ends in a slash.
	ListFolder(ctx context.Context, folder string, limit int) ([]Object, error)
}

// Uploader is a Store that can take an object's contents first, and make it visible later.
type Uploader interface {
	// Upload returns the name of the upload. After an error nothing of it is kept.
	Upload(ctx context.Context, path string, contents *io.SectionReader) (upload string, err error)
	// Publish makes an upload the object. It may be called again, also by another program, if its outcome is not known.
	Publish(ctx context.Context, path, upload string) error
	// Abandon drops an upload. It tells whether that had been published, and is left as it is.
	Abandon(ctx context.Context, path, upload string) (published bool, err error)
}

// Collect returns all that a Scan gives, as List does.
func Collect(scan iter.Seq2[Object, error]) (objects []Object, err error) {
	for object, err := range scan {
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}
