// Package connect opens a run's connections by their names: database sessions, stores and services.
// It also keeps idle sessions for reuse, holds the locks that last for a run, and watches for sessions that wait on locks.
package connect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/incremental/watermark"
)

// Host finds connections by name.
type Host interface {
	// ConnectionKind returns a connection's driver kind. It does no I/O.
	ConnectionKind(name string) (string, error)
	// Connection returns a connection's driver and its URL, with the password.
	Connection(ctx context.Context, name string) (*connectors.Driver, string, error)
	// Location returns where a connection leads, as far as its URL tells. It connects to nothing.
	Location(name string) watermark.Location
	// IsProject tells whether a connection is the open project's own file.
	IsProject(name string) bool
	// ConnectionsFor returns the connections that are to the server which a path names.
	ConnectionsFor(path string) []string
	// Driver returns the driver that takes a URL scheme, or nil.
	Driver(scheme string) *connectors.Driver
	// Lock keeps other runs on this machine from a key, which is hex digits, or fails if one has it.
	Lock(key string) (release func(), err error)
}

// Access is how much an Opener's connections may do.
type Access uint8

// The levels of access.
const (
	ReadWrite Access = iota
	ReadOnly         // for describing and previewing a script
	Offline          // every connection is refused with ErrOffline
)

// ErrOffline is the error of a connection that is asked for while a script is only being edited.
var ErrOffline = errors.New("it is not connected yet")

// RehearsalSession is a session that stays in one open transaction, which all the stages of a rehearsal share.
type RehearsalSession interface {
	connectors.Session
	HasBegun() bool
	IsClosed() bool
}

// Options configure an Opener. The zero value gives full access, and logs nothing.
type Options struct {
	Access Access
	// Rehearse, if set, wraps each session that may write, so that it changes nothing.
	Rehearse func(connectors.Session) RehearsalSession
	// Log, if set, takes the servers' notices, and news of waits for locks.
	Log func(level slog.Level, text string)
}

// Opener opens connections.
type Opener struct {
	Host      Host
	LockWatch *LockWatch

	options Options
	notices atomic.Int64 // that servers have sent

	mu        sync.Mutex
	instances map[string]connectors.Instance // what the server at each address has said of itself
}

// NewOpener returns an opener with nothing open.
func NewOpener(host Host, options Options) *Opener {
	if options.Log == nil {
		options.Log = func(slog.Level, string) {}
	}
	o := &Opener{Host: host, options: options, instances: map[string]connectors.Instance{}}
	o.LockWatch = &LockWatch{opener: o}
	return o
}

// Database is a connection that has tables.
type Database struct {
	Name   string
	Driver *connectors.Driver
	URL    string
}

func (o *Opener) find(ctx context.Context, connection string) (*connectors.Driver, string, error) {
	if o.options.Access == Offline {
		return nil, "", ErrOffline
	}
	return o.Host.Connection(ctx, connection)
}

// Database finds a connection that has tables.
func (o *Opener) Database(ctx context.Context, connection string) (Database, error) {
	driver, url, err := o.find(ctx, connection)
	if err != nil {
		return Database{}, err
	}

	if !driver.Offers(connectors.Database) {
		return Database{}, errcode.InvalidProperty.Errorf(
			"the connection %s is to %s, which has no tables; choose a database", connection, driver.Title)
	}

	if driver.File { // two sessions of one file would wait on each other, so its names must give one URL
		kind, path, _ := strings.Cut(url, ":")
		url = kind + ":" + fileid.Resolve(path)
	}

	return Database{Name: connection, Driver: driver, URL: url}, nil
}

// Open opens a plain session, which no run watches.
func (d Database) Open(ctx context.Context, readOnly bool) (connectors.Session, error) {
	return d.Driver.Open(ctx, connectors.Endpoint{URL: d.URL, ReadOnly: readOnly})
}

func (o *Opener) endpoint(url string) connectors.Endpoint {
	return connectors.Endpoint{URL: url, ReadOnly: o.options.Access != ReadWrite, Rehearsal: o.options.Rehearse != nil}
}

func (o *Opener) open(ctx context.Context, database Database, readOnly bool) (connectors.Session, error) {
	endpoint := o.endpoint(database.URL)
	endpoint.ReadOnly = endpoint.ReadOnly || readOnly
	endpoint.OnWait = func(text string) { o.options.Log(slog.LevelWarn, text) }
	endpoint.OnNotice = func(text string) { o.logNotice(database.Name, text) }
	return database.Driver.Open(ctx, endpoint)
}

// logNotice stops at a limit, since a procedure may raise a notice for each row.
func (o *Opener) logNotice(connection, text string) {
	const most = 10_000
	count := o.notices.Add(1)
	if count <= most {
		o.options.Log(slog.LevelInfo, fmt.Sprintf("connection %s: %.2000s", connection, text))
	} else if count == most+1 {
		o.options.Log(slog.LevelInfo, fmt.Sprintf("the servers have sent %d notices, and the log leaves out any more", most))
	}
}

// OpenSession opens a session outside any stage's transaction. The caller must close it.
func (o *Opener) OpenSession(ctx context.Context, connection string, readOnly bool) (connectors.Session, error) {
	database, err := o.Database(ctx, connection)
	if err != nil {
		return nil, err
	}

	session, err := o.open(ctx, database, readOnly)
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", connection, err)
	}

	o.LockWatch.add(session, database, false)

	if o.options.Rehearse == nil || readOnly {
		return session, nil
	}

	session = o.options.Rehearse(session)
	return session, session.Begin(ctx)
}

// OpenStore opens a connection that holds files. With none, the path's server picks it, or else its scheme picks a driver.
// The caller must pass the store to CloseStore.
func (o *Opener) OpenStore(ctx context.Context, connection, path string) (store connectors.Store, err error) {
	if o.options.Access == Offline {
		return nil, ErrOffline
	}

	scheme, rest, _ := strings.Cut(path, "://")
	ofPath := o.Host.Driver(scheme)
	driver, url := ofPath, scheme+"://"
	if driver != nil && driver.DefaultPort != 0 { // its paths name a server
		server, _, _ := strings.Cut(rest, "/")
		url += server
	}

	connection, err = StoreConnection(o.Host, connection, path)
	if err != nil {
		return nil, err
	}
	if connection != "" {
		driver, url, err = o.Host.Connection(ctx, connection)
		if err != nil {
			return nil, err
		}
	}

	if driver == nil || !driver.Offers(connectors.FileStore) {
		return nil, errcode.InvalidProperty.Errorf(
			"files can be reached by a local path, by s3://bucket/key with an S3 connection, or by sftp://host/path with an SFTP one")
	}
	if ofPath != nil && ofPath.Kind != driver.Kind {
		return nil, errcode.InvalidProperty.Errorf("the path is on %s, and the connection %s is to %s; choose another connection",
			ofPath.Title, connection, driver.Title)
	}

	return driver.OpenStore(ctx, o.endpoint(url))
}

// StoreConnection returns the connection that is named or, if none is, the one that is to a path's server; or nothing.
func StoreConnection(host Host, named, path string) (string, error) {
	if named != "" {
		return named, nil
	}

	found := host.ConnectionsFor(path)
	if len(found) > 1 {
		return "", errcode.InvalidProperty.Errorf("the connections %s are all to the path's server; name one in connection",
			strings.Join(found, ", "))
	}
	return strings.Join(found, ""), nil
}

// CloseStore closes a store that needs it.
func CloseStore(store connectors.Store) {
	if closer, ok := store.(io.Closer); ok {
		_ = closer.Close() // whatever it wrote has been confirmed already
	}
}

// OpenService opens a connection that is neither a database nor a store. The caller must close it.
func (o *Opener) OpenService(ctx context.Context, connection string) (connectors.Service, error) {
	driver, url, err := o.find(ctx, connection)
	if err != nil {
		return nil, err
	}
	if driver.OpenService == nil {
		return nil, errcode.InvalidProperty.Errorf("the connection %s is to %s, which this component cannot use", connection, driver.Title)
	}
	service, err := driver.OpenService(ctx, o.endpoint(url))
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", connection, err)
	}
	return service, nil
}

// identify asks a server which it is, so that it can be known under another address.
func (o *Opener) identify(ctx context.Context, connection string, session connectors.Session) {
	identifier, ok := session.(connectors.InstanceIdentifier)
	if !ok || o.options.Access != ReadWrite {
		return
	}
	address := o.Host.Location(connection).Address
	instance, _ := identifier.Instance(ctx) // a server that will not tell is known by its address

	o.mu.Lock()
	defer o.mu.Unlock()
	o.instances[address] = instance
}

// Location returns where a connection really leads. It knows more once the connection has been used.
func (o *Opener) Location(connection string) watermark.Location {
	location := o.Host.Location(connection)
	o.mu.Lock()
	defer o.mu.Unlock()
	location.Instance = o.instances[location.Address]
	return location
}

// LocateTable names a table in a way that does not depend on the connection's name.
func (o *Opener) LocateTable(connection string, table connectors.TableName) watermark.Dataset {
	located := watermark.Dataset{Location: o.Location(connection), Schema: table.Schema, Name: table.Name}
	if kind, err := o.Host.ConnectionKind(connection); err == nil && o.Host.Driver(kind).File {
		located.Schema = "" // a file is one schema
	}
	return located
}

// LocateWrite is LocateTable for the table that a step writes, spelled as the catalog does if that is known.
func (o *Opener) LocateWrite(write components.TableWrite) watermark.Dataset {
	if write.Found != nil {
		return o.LocateTable(write.Connection, write.Found.Name)
	}
	return o.LocateTable(write.Connection, write.Table)
}
