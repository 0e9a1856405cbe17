package engine

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
)

func (r *Run) openStore(ctx context.Context, connection, path string) (store connectors.Store, err error) {
	if r.offline {
		return nil, errOffline
	}
	scheme, _, _ := strings.Cut(path, ":")
	driver, url := r.engine.Host.Driver(scheme), scheme+"://"
	if connection != "" {
		driver, url, err = r.engine.Host.Connection(ctx, connection)
		if err != nil {
			return nil, err
		}
	}
	if driver == nil || driver.OpenStore == nil {
		return nil, errcode.InvalidProperty.Errorf("files can be reached by a local path, or by s3://bucket/key with an S3 connection")
	}
	return driver.OpenStore(ctx, connectors.Endpoint{URL: url, ReadOnly: r.designing})
}

func (n *node) OpenStore(ctx context.Context, connection, path string) (connectors.Store, error) {
	n.execution.run.locked(func() { n.storeConnection = connection })
	return n.execution.run.openStore(ctx, connection, path)
}

func (n *node) CreateObject(store connectors.Store, path string) (io.Writer, error) {
	path = n.beside(path)
	if err := n.claimOutput(path); err != nil {
		return nil, err
	}
	return n.tx.createFile(n, path, func() (draftFile, error) {
		file, err := tempfile.New("upload")
		if err != nil {
			return nil, errcode.SpillFailed.Errorf("cannot keep %s in the temporary folder (set TMPDIR to use another): %w", path, err)
		}
		return &draftObject{File: file, store: store, connection: n.storeConnection, path: path}, nil
	})
}

// draftObject is uploaded before anything commits, and published afterwards. A store that cannot do that gets it all afterwards.
type draftObject struct {
	*tempfile.File
	store      connectors.Store
	connection string
	path       string
	upload     string // that is neither published nor abandoned
}

func (o *draftObject) Path() string          { return o.path }
func (o *draftObject) TemporaryPath() string { return o.Name() }
func (*draftObject) Flush() error            { return nil }

func (o *draftObject) contents() (*io.SectionReader, error) {
	size, err := o.Seek(0, io.SeekEnd)
	return io.NewSectionReader(o.File, 0, size), err
}

func (o *draftObject) send(ctx context.Context) error {
	uploader, able := o.store.(connectors.Uploader)
	contents, err := o.contents()
	if able && err == nil {
		o.upload, err = uploader.Upload(ctx, o.path, contents)
	}
	return err
}

// requestLimit bounds a request that must not be cancelled.
const requestLimit = 5 * time.Minute

func (o *draftObject) Commit() error {
	if o.upload == "" {
		contents, err := o.contents()
		if err != nil {
			return err
		}
		return o.store.Put(context.Background(), o.path, contents)
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestLimit)
	defer cancel()
	err := o.store.(connectors.Uploader).Publish(ctx, o.path, o.upload)
	if err == nil {
		o.upload = ""
	} else if errcode.Unreachable.Is(err) || ctx.Err() != nil {
		err = errcode.CommitUnknown.Errorf("the store's reply was lost; resume the run to finish the upload: %w", err)
	}
	return err
}

func (o *draftObject) Discard() {
	if o.upload != "" {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second) // a cancelled run must end soon, and its parts are not visible
		defer cancel()
		_, _ = o.store.(connectors.Uploader).Abandon(ctx, o.path, o.upload)
		o.upload = ""
	}
	_ = o.Close()
}

func (n *node) Offline() bool { return n.execution.run.offline }

func (n *node) OpenService(ctx context.Context, connection string) (connectors.Service, error) {
	if n.Offline() {
		return nil, errOffline
	}
	driver, url, err := n.execution.run.engine.Host.Connection(ctx, connection)
	if err != nil {
		return nil, err
	}
	if driver.OpenService == nil {
		return nil, invalid("the connection %s is to %s, which this component cannot use", connection, driver.Title)
	}
	service, err := driver.OpenService(ctx, connectors.Endpoint{URL: url, ReadOnly: n.execution.run.designing, Rehearsal: n.Rehearsing()})
	if err == nil {
		n.tx.onEnd(func() { _ = service.Close() })
	}
	return service, err
}

// checkConnection says why a property cannot take a connection.
func (e *Engine) checkConnection(property *components.Property, name string) error {
	kind, err := e.Host.ConnectionKind(name)
	if err != nil {
		return err
	}
	if kinds := property.ConnectionKinds(e.Host.Drivers()); kinds != nil && !slices.Contains(kinds, kind) {
		return invalid("%s is a %s connection, and this needs %s", name, kind, strings.Join(kinds, " or "))
	}
	return nil
}
