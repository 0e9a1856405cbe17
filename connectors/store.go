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
