package workspace_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/testkit/testvalues"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

func open(t *testing.T, path string) *workspace.Workspace {
	project, err := projectstore.OpenOrCreate(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = project.Close() })
	return &workspace.Workspace{Toolbox: scripttest.Toolbox(t), Project: project}
}

func TestAnAddressSurvivesBeingAURL(t *testing.T) {
	toolbox := scripttest.Toolbox(t)
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.OneOf(testvalues.Text().Filter(func(text string) bool { return text != "" }), rapid.Just("${env:NAME}"))
		address := workspace.Address{
			Kind: "postgres", Host: rapid.SampledFrom([]string{"db", "::1", "${env:HOST}"}).Draw(t, "host"), Port: "5432", Database: "shop",
			User: part.Draw(t, "user"), Password: part.Draw(t, "password"), Options: map[string]string{"sslmode": part.Draw(t, "option")},
		}
		parsed, err := toolbox.ParseAddress(address.URL())
		require.NoError(t, err)
		require.Equal(t, address, parsed)
	})
}

func TestAJDBCURLGivesUpItsPassword(t *testing.T) {
	for _, tail := range []string{"?user=ann&password=p%26w&ssl=true", "?UID=ann&pwd=p%26w&ssl=true", ";UID=ann;PWD=p&w;ssl=true"} {
		address, err := scripttest.Toolbox(t).ParseAddress("jdbc:redshift://cluster:5439/dev" + tail)
		require.NoError(t, err)
		require.Equal(t, workspace.Address{Kind: "redshift", Host: "cluster", Port: "5439", Database: "dev", User: "ann", Password: "p&w", Options: map[string]string{"ssl": "true"}}, address)
	}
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
		saved, err := first.SaveConnection("dw", address)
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
