package connectors

import "context"

// Stager is a Store from which a database server can fetch files by itself.
type Stager interface {
	// Folder returns the path under which files may be left for a while. It ends in a slash.
	Folder() (string, error)
	// Grant returns what the server needs in order to read them. It may expire, so ask just before it is used.
	Grant(ctx context.Context) (Grant, error)
}

// Grant is a right to read a Store: a role that the server assumes, or else keys.
type Grant struct {
	Region               string
	Role                 string
	KeyID, Secret, Token string
}
