package connections_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

func open(t *testing.T, path string) *workspace.Workspace {
	project, err := projectstore.OpenOrCreate(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = project.Close() })
	return &workspace.Workspace{Toolbox: scripttest.Toolbox(t), Project: project}
}

func TestAPasswordGoesToTheKeyringOrIsAskedFor(t *testing.T) {
	server, err := url.Parse(testpg.URL(t))
	require.NoError(t, err)
	password, _ := server.User.Password()
	for _, hasKeyring := range []bool{true, false} {
		keyring.MockInit()
		if !hasKeyring {
			keyring.MockInitWithError(keyring.ErrUnsupportedPlatform)
		}

		path := filepath.Join(t.TempDir(), "p.stv")
		first := open(t, path)
		address, err := first.ParseAddress(server.String())
		require.NoError(t, err)
		saved, err := first.Connections().Save("dw", address)
		require.NoError(t, err)
		require.Equal(t, hasKeyring, saved)
		require.NoError(t, first.Project.Close())
		stored, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NotContains(t, string(stored), password)

		later, answers := open(t, path), []string{"wrong", password}
		later.AskPassword = func(context.Context, string) (answer string, given bool) {
			answer, answers = answers[0], answers[1:]
			return answer, true
		}
		if !hasKeyring {
			_, err := later.TestNamedConnection(t.Context(), workspace.Setup{}, "dw")
			require.ErrorContains(t, err, "refused the login")
		}

		version, err := later.TestNamedConnection(t.Context(), workspace.Setup{}, "dw")
		require.NoError(t, err)
		require.Contains(t, version, "PostgreSQL")
		require.Equal(t, hasKeyring, len(answers) == 2)
	}
}
