package connections_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/internal/workspace/connections"
	"stevedore/projectstore"
)

func TestAGivenConnectionWinsOverARecalledOneAndThatOverASubstitute(t *testing.T) {
	w := open(t, filepath.Join(t.TempDir(), "p.stv"))
	for _, name := range []string{"db", "test"} {
		require.NoError(t, w.Project.Connections.Save(projectstore.Connection{Name: name, URL: "sqlite:" + name + ".db"}))
	}

	var overrides connections.Overrides
	expect := func(file, overrideURL string) {
		t.Helper()
		resolver, err := w.Connections().Resolver(overrides)
		require.NoError(t, err)
		_, target, err := resolver.Connection(t.Context(), "db")
		require.NoError(t, err)
		require.Equal(t, "sqlite:"+filepath.Join(w.Dir(), file), target)
		require.Equal(t, overrideURL, resolver.OverrideURL("db"))
		require.Equal(t, "db", resolver.NameOfFile(filepath.Join(w.Dir(), file)))
	}

	expect("db.db", "")
	overrides.Substitutes = map[string]string{"db": "test"}
	expect("test.db", "")
	overrides.Recalled = []projectstore.Connection{{Name: "db", URL: "sqlite:recalled.db"}}
	expect("recalled.db", "sqlite:recalled.db")
	overrides.Given = map[string]string{"db": "sqlite:" + filepath.Join(w.Dir(), "given.db")}
	expect("given.db", "sqlite:given.db")
	overrides.Given["db"] = "sqlite:" + filepath.Join(w.Dir(), "test.db")
	expect("test.db", "") // it leads where the project has it
}

func TestTheURLsOfOneDatabaseHaveOneLocation(t *testing.T) {
	w := open(t, filepath.Join(t.TempDir(), "p.stv"))
	given := map[string]string{
		"a": "postgres://ann:sesame@127.0.0.1/shop",
		"b": "postgresql://LOCALHOST:5432/shop?sslmode=disable",
		"c": "postgres:///?host=::1&dbname=shop",
	}
	resolver, err := w.Connections().Resolver(connections.Overrides{Given: given})
	require.NoError(t, err)
	for name := range given {
		require.Equal(t, "postgres://localhost:5432/shop", resolver.Location(name).Address, name)
	}

	_, err = resolver.ConnectionKind("d")
	require.True(t, errcode.UnknownConnection.Is(err))
}
