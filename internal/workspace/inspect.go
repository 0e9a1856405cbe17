package workspace

import (
	"context"
	"maps"
	"path"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace/connections"
	"stevedore/internal/workspace/connurl"
	"stevedore/internal/workspace/verify"
)

// This file looks at servers and files without running a script. It finds each connection as a run with that Setup would.

// Resolver returns the connections of a run with this setup.
func (w *Workspace) Resolver(setup Setup) (*connections.Resolver, error) {
	h, err := w.newHost(setup)
	if err != nil {
		return nil, err
	}
	return h.Resolver, nil
}

// TestNamedConnection connects, and returns the server's version.
func (w *Workspace) TestNamedConnection(ctx context.Context, setup Setup, name string) (version string, err error) {
	resolver, err := w.Resolver(setup)
	if err != nil {
		return "", err
	}
	return resolver.Test(ctx, name)
}

// Browse passes a read-only session to use, for lists of schemas and tables.
func (w *Workspace) Browse(ctx context.Context, setup Setup, connection string, use func(connectors.Browser) error) error {
	resolver, err := w.Resolver(setup)
	if err != nil {
		return err
	}
	return resolver.Browse(ctx, connection, use)
}

// ListFolder returns up to limit of the entries of a folder in a store. With no folder it lists the store's own, and says which that is.
func (w *Workspace) ListFolder(
	ctx context.Context, setup Setup, connection, folder string, limit int,
) (listed string, entries []connectors.Object, err error) {
	h, err := w.newHost(setup)
	if err != nil {
		return "", nil, err
	}
	listed, entries, err = h.ListFolder(ctx, connection, folder, limit)
	return listed, entries, w.Secrets.Error(err)
}

// NewVerifier connects to a named connection. The store is the name of an S3 connection, and may be empty.
func (w *Workspace) NewVerifier(ctx context.Context, setup Setup, connection, store string) (*verify.Verifier, error) {
	e, err := w.Engine(setup)
	if err != nil {
		return nil, err
	}
	return verify.New(ctx, e, connection, store)
}

// NewAddressVerifier does the same for an address, saved or not.
func (w *Workspace) NewAddressVerifier(ctx context.Context, setup Setup, address connurl.Address, store string) (*verify.Verifier, error) {
	manager := w.Connections()
	address = manager.WithSavedPassword(address)
	if address.Path != "" {
		address = manager.Portable(address, w.Dir())
	}

	const name = "(form)"
	given := map[string]string{name: address.URL()}
	maps.Copy(given, setup.Connections)
	setup.Connections = given
	return w.NewVerifier(ctx, setup, name, store)
}

// SampleFields proposes a data schema's fields, from its table or from a sample of its files.
func (w *Workspace) SampleFields(
	ctx context.Context, setup Setup, source script.Source, schema script.DataSchema,
) ([]script.SourceField, error) {
	e, err := w.Engine(setup)
	if err != nil {
		return nil, err
	}

	node := sampleNode(source, schema)
	s := script.New("Sample")
	s.Nodes = []script.Node{node}
	sample, err := e.Preview(ctx, s, node.ID, engine.PreviewOptions{Limit: 1})
	if err != nil {
		return nil, err
	}

	var fields []script.SourceField
	for _, field := range sample.Rows.Schema {
		if schema.Table == "" { // the next file's numbers may be larger than the sample's
			field.Type.Precision = 0
			field.Type.Scale = 0
		}
		fields = append(fields, script.SourceField{Name: field.Name, Type: field.Type})
	}

	return fields, nil
}

func sampleNode(source script.Source, schema script.DataSchema) script.Node {
	node := script.Node{ID: "sample", Type: "file.read", Properties: maps.Clone(schema.Options)}
	switch {
	case schema.Table != "":
		node.Type = "table.read"
		node.Set("schema", script.Plain(source.Location))
		node.Set("table", script.Plain(schema.Table))
	case strings.Contains(source.Location, "://"):
		node.Set("path", script.Plain(strings.TrimSuffix(source.Location, "/")+"/"+schema.Files))
	default:
		node.Set("path", script.Plain(path.Join(source.Location, schema.Files)))
	}

	node.Set("connection", script.Plain(source.Connection))
	return node
}
