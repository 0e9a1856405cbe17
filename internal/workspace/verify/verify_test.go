package verify_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/sqlite"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/verify"
)

// storeLoadingSession claims to load from a store.
type storeLoadingSession struct{ connectors.Session }

func (s storeLoadingSession) Dialect() connectors.Dialect {
	dialect := s.Session.Dialect()
	dialect.LoadsFromStore = true
	return dialect
}

// countedStore keeps the number of stores that are open.
type countedStore struct {
	connectors.Store
	open *int
}

func (s countedStore) Close() error {
	*s.open--
	return nil
}

func TestEveryStoreThatIsOpenedIsClosed(t *testing.T) {
	open := 0
	store := connectors.Driver{Kind: "counted"}
	store.OpenStore = func(context.Context, connectors.Endpoint) (connectors.Store, error) {
		open++
		return countedStore{open: &open}, nil
	}

	database := sqlite.Driver()
	database.Open = func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
		session, err := sqlite.Driver().Open(ctx, endpoint)
		return storeLoadingSession{session}, err
	}
	database.Probes = func() []connectors.Probe {
		return []connectors.Probe{{NeedsStore: true, Run: func(ctx context.Context, scratch connectors.Scratch) error {
			_, err := scratch.OpenStore(ctx)
			require.Equal(t, 1, open)
			return err
		}}}
	}

	f := scripttest.New(t)
	f.Workspace.Drivers = []connectors.Driver{database, store}
	f.Connections["store"] = "counted://bucket"
	verifier, err := verify.New(t.Context(), f.Engine(), "db", "store")
	require.NoError(t, err)
	require.Zero(t, open)

	checks := verifier.Checks()
	result, _ := verifier.Try(t.Context(), checks[len(checks)-1])
	require.Equal(t, verify.Held, result.Outcome, result.Detail)
	require.Zero(t, open)
}
