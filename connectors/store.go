package connectors

import (
	"context"
	"io"
	"time"
)

// Store is a connection that holds files, not tables. Paths are whole, such as "s3://bucket/key".
// Several goroutines may use it at once.
type Store interface {
	// Check tries the connection, and says what it reached.
	Check(ctx context.Context) (string, error)
	// List returns the objects whose paths begin with a prefix, in order.
	List(ctx context.Context, prefix string) ([]Object, error)
	Open(ctx context.Context, path string) (io.ReadCloser, error)
	// Put stores an object whole, or not at all.
	Put(ctx context.Context, path string, contents io.Reader) error
	Delete(ctx context.Context, paths []string) error
}

// Object is one file in a Store.
type Object struct {
	Path     string
	Size     int64
	Modified time.Time
}

// Versioned is what Open returns if the store tells one version of an object from another.
type Versioned interface {
	Version() string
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
