package connectors

import "slices"

// Capability is something that a component needs of a connection, whoever the vendor is.
type Capability string

// These follow from the Open function that a Driver has.
const (
	Database  Capability = "database"
	FileStore Capability = "file_store"
)

// These are listed in a Driver's Capabilities. A connector may define more, for components of its own.
const (
	BatchWrites  Capability = "batch_writes"  // its sessions are BatchWriters
	BulkTransfer Capability = "bulk_transfer" // its stores are TransferStores
	Tunnelling   Capability = "tunnelling"    // it connects through Endpoint.Tunnel
)

// Offers tells whether the driver's connections have a capability.
func (d *Driver) Offers(capability Capability) bool {
	switch capability {
	case Database:
		return d.Open != nil
	case FileStore:
		return d.OpenStore != nil
	}
	return slices.Contains(d.Capabilities, capability)
}
