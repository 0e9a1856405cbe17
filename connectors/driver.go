package connectors

import (
	"context"
)

// Driver describes one kind of connection.
type Driver struct {
	Kind    string   // such as "postgres"; also the scheme of its URLs
	Title   string   // such as "PostgreSQL"
	Aliases []string // other schemes that it takes
	// File says that the URL is "kind:PATH". Otherwise it is "kind://user:password@host:port/database?option=value".
	File        bool
	DefaultPort int // 0 if it has no port
	Labels      Labels
	Options     []Option
	// A driver has one of these: Open for a database, OpenStore for a store of files, and OpenService for anything else.
	Open        func(ctx context.Context, endpoint Endpoint) (Session, error)
	OpenStore   func(ctx context.Context, endpoint Endpoint) (Store, error)
	OpenService func(ctx context.Context, endpoint Endpoint) (Service, error)
	// NewTunnel is set for a connection through which databases can be reached. It does no I/O on the network.
	NewTunnel func(endpoint Endpoint) (Tunnel, error)

	// Capabilities are those that a property can ask for before anything is opened. The conformance suite checks each claim.
	Capabilities []Capability

	// Traits and Probes are for `stevedore connections verify`.
	Traits Traits
	Probes func() []Probe // may be nil
}

// Labels give the parts of a URL other names in the connection form, such as "Bucket" for the host.
// The form leaves out a part whose label is Unused.
type Labels struct{ Host, Database, User, Password string }

// Unused is the label of a part that a driver's URLs do not have.
const Unused = "-"

// Option is a URL parameter that the connection form offers.
type Option struct {
	Name, Label, Help string
	Choices           []string // the first is the default; none means free text
	// ChoiceLabels are what the form shows in place of Choices.
	ChoiceLabels map[string]string
	Secret       bool // a project may hold it only as ${env:NAME}
	// Initial is what the form gives a new connection, where that is safer than the default of a URL.
	Initial string
	File    bool // it is a file's path, which the form offers to choose
	// FromProject says that the File's path, if it is relative, starts from the project's folder.
	FromProject bool
	// OnlyWith, if set, is the choice under which the form shows the option.
	OnlyWith OptionChoice
}

// OptionChoice is some of the Choices of another option.
type OptionChoice struct {
	Name   string
	Values []string
}

// Endpoint is where to connect.
type Endpoint struct {
	URL string // with its password; a file's path is absolute
	// ReadOnly is set for sessions that only describe and read. They must create nothing.
	ReadOnly bool
	// Rehearsal is set for a session that will never commit. It must create nothing that outlasts it.
	Rehearsal bool
	// OnWait may be nil. A session that waits for locks by itself calls it when a wait has lasted a second.
	OnWait func(text string)
	// OnNotice may be nil. It takes the server's notices and warnings about the statements given to Exec.
	OnNotice func(text string)
	// Tunnel, if set, makes every connection to the server. Only a driver that offers Tunnelling is given one.
	Tunnel Tunnel
	// TrustHost asks the user about a server that is met for the first time. If it is nil, such a server is refused.
	TrustHost func(ctx context.Context, key HostKey) bool
}
