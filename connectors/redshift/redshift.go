// Package redshift connects to Amazon Redshift, and loads it by multi-row INSERT or by COPY from S3.
package redshift

import (
	"context"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi/copyreport"
)

const defaultPort = 5439

// Driver returns the driver of redshift:// URLs.
func Driver() connectors.Driver {
	return connectors.Driver{
		Kind: "redshift", Title: "Amazon Redshift", DefaultPort: defaultPort, Options: slices.Clone(options), Probes: probes,
		Capabilities: []connectors.Capability{connectors.Tunnelling},
		Traits: connectors.Traits{
			Lacks: []record.Kind{record.TimeTZ}, UnenforcedKeys: true, FoldsNames: true,
			LargeText: "varchar(65535)", LargeTextBytes: longestVarchar,
		},
		Open: open,
	}
}

// session adds to a connection the transaction that the engine sees.
type session struct {
	*conn
	catalog
	tx transaction
	// hasState says that a statement may have left a setting or a temporary table, which a new connection would lack.
	hasState bool
}

var (
	_ connectors.Unloader = (*session)(nil)
	_ connectors.Reader   = (*session)(nil)
	_ connectors.Browser  = (*session)(nil)
	_ copyreport.Session  = (*session)(nil)
)

func open(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
	settings, err := readSettings(endpoint.URL)
	if err != nil {
		return nil, err
	}

	c := &conn{settings: settings, tunnel: endpoint.Tunnel, onNotice: endpoint.OnNotice}
	if err := c.logIn(ctx); err != nil {
		return nil, err
	}
	return &session{conn: c, catalog: catalog{c}}, nil
}

func (s *session) Describe(ctx context.Context, name connectors.TableName) (*connectors.Table, error) {
	s.tx.noteUse()
	return s.catalog.Describe(ctx, name)
}
