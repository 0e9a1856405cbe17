// Package engine checks, describes and runs scripts. It owns the order of
// stages, the queues between nodes, the error policy, the counts and every commit.
//
// To follow a row: plan.go groups nodes into stages, run.go takes them in
// order, stage.go starts a stage's nodes, node.go carries a batch from one
// node into the next one's inlet.go, and commit.go commits it.
package engine

import (
	"context"
	"errors"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

// Engine runs scripts in one set of surroundings.
type Engine struct {
	Components *components.Registry
	Host       Host
	Secrets    *secret.Redactor
	Dir        string // where relative paths start
	// Variables give values to script variables, as text. Names that a script does not declare are ignored.
	Variables map[string]string

	// QueueBytes bounds each link's queue; 0 is the default. A queue always takes one batch.
	QueueBytes int
	// MemoryBytes, if set, takes the place of each node's share of the script's budget.
	MemoryBytes int
}

// Host finds what a script refers to by name.
type Host interface {
	// ConnectionKind returns a connection's driver kind. It does no I/O.
	ConnectionKind(name string) (string, error)
	// Connection returns a connection's driver and its URL, with the password.
	Connection(ctx context.Context, name string) (*connectors.Driver, string, error)
	// Location returns where a connection leads, as far as its URL tells. It connects to nothing.
	Location(name string) watermark.Location
	// FileAddress returns the same for a local path.
	FileAddress(path string) string
	// IsMissingFile tells whether there is no file at such an address.
	IsMissingFile(address string) bool
	// IsProject tells whether a connection is the open project's own file.
	IsProject(name string) bool
	// OverrideURL returns where a connection leads if that was given for this run, and is not where the project has it.
	OverrideURL(name string) string
	DataSource(name string) (script.Source, error)
	// Lock keeps other runs on this machine from a key, which is hex digits, or fails if one has it.
	Lock(key string) (release func(), err error)
	// Driver returns the driver that takes a URL scheme, or nil.
	Driver(scheme string) *connectors.Driver
	Drivers() []connectors.Driver
	// Script finds a script that a script in dir calls, and the folder where its own paths start.
	Script(name, dir string) (found *script.Script, itsDir string, err error)
	// PeekScript does the same for validation. It does not fix the version that the run will call.
	PeekScript(name, dir string) (found *script.Script, itsDir string, err error)
	// CheckOutput says why no output may go to a path on this machine, such as that of the project or a database.
	CheckOutput(path string) error
	// Store returns a text that is the same for all the connections that lead to one store. It does no I/O.
	Store(connection string) string
}

// Problem is something wrong with a script.
type Problem struct {
	Warning  bool   `json:"warning"` // the script can run all the same
	Node     string `json:"node,omitempty"`
	Property string `json:"property,omitempty"`
	Item     int    `json:"item,omitempty"` // of a list property, from 1
	Message  string `json:"message"`
	Err      error  `json:"-"` // the cause; it may hold an *expr.Error with a position
}

func (p Problem) String() string {
	text := p.Message
	if p.Property != "" {
		text = (&components.PropertyError{Property: p.Property, Item: p.Item, Err: errors.New(text)}).Error()
	}
	if p.Node != "" {
		text = p.Node + ": " + text
	}
	return text
}

func newProblem(node string, err error) Problem {
	problem := Problem{Node: node, Message: err.Error(), Err: err}
	if e, ok := errors.AsType[*components.PropertyError](err); ok {
		problem.Property = e.Property
		problem.Item = e.Item
		problem.Message = e.Err.Error()
	}
	return problem
}
