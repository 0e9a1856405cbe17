package connectortest

import (
	"crypto/rand"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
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
	t.Run("an object round trips", func(t *testing.T) { objectRoundTrips(t, store, folder+rand.Text()) })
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

func objectRoundTrips(t *testing.T, store connectors.Store, path string) {
	const contents, offset = "id\n1\n", 3
	ctx := t.Context()
	require.NoError(t, store.Put(ctx, path, strings.NewReader(contents)))

	object, err := store.Stat(ctx, path)
	require.NoError(t, err)
	require.EqualValues(t, len(contents), object.Size)

	listed, err := store.List(ctx, path)
	require.NoError(t, err)
	require.Len(t, listed, 1)
	require.Equal(t, path, listed[0].Path)

	reader, err := store.Open(ctx, object, offset)
	require.NoError(t, err)
	rest, err := io.ReadAll(reader)
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	require.Equal(t, contents[offset:], string(rest))

	require.NoError(t, store.Delete(ctx, []string{path}))
	_, err = store.Stat(ctx, path)
	require.True(t, errcode.FileNotFound.Is(err), "a missing object must give FileNotFound, and gave %v", err)
}
