package connectortest

import (
	"crypto/rand"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
)

// RunStore runs the suite for a store of files. The folder, such as "s3://bucket/tests/", is one in which it may
// create and delete objects.
func RunStore(t *testing.T, driver connectors.Driver, url, folder string) {
	require.NotNil(t, driver.OpenStore, "the driver opens no store; a database is tested with Run")
	store, err := driver.OpenStore(t.Context(), connectors.Endpoint{URL: url})
	require.NoError(t, err)
	if closer, ok := store.(io.Closer); ok {
		defer func() { require.NoError(t, closer.Close()) }()
	}

	t.Run("capabilities are as claimed", func(t *testing.T) { storeCapabilitiesAreAsClaimed(t, driver, store) })
	CheckStore(t, store, folder)
}

// CheckStore is RunStore for a store that is open already.
func CheckStore(t *testing.T, store connectors.Store, folder string) {
	for _, check := range storeChecks {
		t.Run(check.name, func(t *testing.T) { check.run(storeCase{T: t, store: store, folder: folder + rand.Text() + "/"}) })
	}
}

func storeCapabilitiesAreAsClaimed(t *testing.T, driver connectors.Driver, store connectors.Store) {
	require.False(t, driver.Offers(connectors.BatchWrites), "BatchWrites is a capability of databases")

	transfer, isTransferStore := store.(connectors.TransferStore)
	require.Equal(t, isTransferStore, driver.Offers(connectors.BulkTransfer),
		"Capabilities must list BulkTransfer if the stores are TransferStores, and only then")
	if !isTransferStore {
		return
	}

	folder, err := transfer.Folder()
	require.NoError(t, err)
	require.True(t, strings.HasSuffix(folder, "/"), "the folder %s must end in a slash", folder)

	credentials, err := transfer.Credentials(t.Context())
	require.NoError(t, err)
	require.True(t, credentials.Role != "" || credentials.KeyID != "", "a server needs a role or keys")
}
