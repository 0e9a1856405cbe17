package connectors

import (
	"context"
	"log/slog"

	"stevedore/connectors/record"
)

// TransferStore is a Store in which a database server can read and write files by itself.
type TransferStore interface {
	// Folder returns the path under which files may be left for a while. It ends in a slash.
	Folder() (string, error)
	// Credentials returns what the server needs in order to reach them. It may expire, so ask just before it is used.
	Credentials(ctx context.Context) (StoreCredentials, error)
}

// StoreCredentials let a server use a Store: a role that it assumes, or else keys.
type StoreCredentials struct {
	Region               string
	Role                 string
	KeyID, Secret, Token string
	// UsesKMS says that new files must be encrypted with a managed key: KMSKey, or else the bucket's own.
	UsesKMS bool
	KMSKey  string
}

// Unloader is a Reader whose server can leave a query's rows in a Store, which is faster than sending many rows itself.
type Unloader interface {
	// Unload is Read by way of the store, in which it leaves nothing. It reads directly what the files could not hold exactly.
	Unload(ctx context.Context, unload Unload, use func(cells [][]byte) error) error
}

// Unload is a query, and the store to read it through.
type Unload struct {
	Query  string
	Schema record.Schema
	Store  Store
	Log    func(level slog.Level, text string)
}
