package builtinapi

import "stevedore/internal/incremental/watermark"

// ConnectionLocator is the part of a Node that says where connections lead.
type ConnectionLocator interface {
	// Location returns where a connection really leads. It knows more once the connection has been used.
	Location(connection string) watermark.Location
	// OverrideURL returns a connection's URL, with no secret in it, unless the connection is the project's own.
	OverrideURL(connection string) string
	// ConnectionSecrets returns the passwords and keys that the URLs of all connections hold or take from the environment.
	ConnectionSecrets() []string
}
