package connectors

import "context"

// Service is a connection that is neither a database nor a store, such as a web API or a mail server.
// The components that use it assert an interface of their own, with the methods that do the work.
type Service interface {
	// Check tries the connection, and says what it reached.
	Check(ctx context.Context) (string, error)
	Close() error
}
