package library_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/workspace/library"
	"stevedore/projectstore"
)

func stagingFrom(name, location string) *script.Script {
	s := script.New(name)
	s.Nodes = []script.Node{{ID: "stage"}}
	s.Nodes[0].Set("source", script.Text("shop"))
	s.Sources = []script.Source{{Name: "shop", Location: location}}
	return s
}

func TestACarriedSourceBecomesTheProjectsUnlessAnotherScriptUsesThat(t *testing.T) {
	store, err := projectstore.OpenOrCreate(filepath.Join(t.TempDir(), "p.stv"))
	require.NoError(t, err)
	defer store.Close()
	scripts := library.ScriptsOf(store)
	sources := library.SourcesOf(store)

	for _, location := range []string{"old", "new"} { // a script may change a source that only it uses
		_, err = scripts.Save(stagingFrom("First", location))
		require.NoError(t, err)
	}

	_, err = scripts.Save(stagingFrom("Second", "elsewhere"))
	require.ErrorContains(t, err, "which First uses")
	_, err = scripts.Save(stagingFrom("Second", "new"))
	require.NoError(t, err)

	stored, err := scripts.Get("Second")
	require.NoError(t, err)
	require.Empty(t, stored.Sources)
	require.Equal(t, []script.Source{{Name: "shop", Location: "new"}}, sources.EmbedIn(stored).Sources)
	require.Equal(t, []script.Source{{Name: "shop", Location: "own"}}, sources.EmbedIn(stagingFrom("Third", "own")).Sources)
}

func TestThereAreNoSourcesWithoutAProject(t *testing.T) {
	_, err := library.SourcesOf(nil).Get("shop")
	require.True(t, errcode.UnknownSource.Is(err))
}
