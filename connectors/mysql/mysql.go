// Package mysql connects to MySQL and MariaDB, and loads them with LOAD DATA. It uses only public packages.
package mysql

import (
	"context"

	"stevedore/connectors"
)

// Driver returns the driver of mysql:// and mariadb:// URLs.
func Driver() connectors.Driver {
	snapshots := &snapshotRegistry{}
	return connectors.Driver{
		Kind: "mysql", Title: "MySQL/MariaDB", Aliases: []string{"mariadb"}, DefaultPort: defaultPort,
		Capabilities: []connectors.Capability{connectors.BatchWrites, connectors.Tunnelling},
		Options:      options,
		Traits:       connectors.Traits{Timestamp: "datetime(6)", LargeText: "longtext CHARACTER SET utf8mb4"},
		Probes:       probes,
		Open: func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
			return open(ctx, endpoint, snapshots)
		},
	}
}

var (
	_ connectors.Reader              = (*session)(nil)
	_ connectors.Browser             = (*session)(nil)
	_ connectors.Snapshotter         = (*session)(nil)
	_ connectors.SnapshotReserver    = (*session)(nil)
	_ connectors.BatchWriter         = (*session)(nil)
	_ connectors.CommitVerifier      = (*session)(nil)
	_ connectors.InstanceIdentifier  = (*session)(nil)
	_ connectors.TransactionLister   = (*session)(nil)
	_ connectors.LockInspector       = (*session)(nil)
	_ connectors.StructureReader     = (*session)(nil)
	_ connectors.TableDefiner        = (*session)(nil)
	_ connectors.ForeignKeySuspender = (*session)(nil)
	_ connectors.Normalizer          = (*session)(nil)
	_ connectors.Rehearser           = (*session)(nil)
	_ connectors.DryRunSession       = (*dryRunSession)(nil)
	_ connectors.InsertCounter       = (*loader)(nil)
)
