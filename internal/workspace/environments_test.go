package workspace_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/projectstore"
)

func TestAnEnvironmentNeverHoldsASecret(t *testing.T) {
	f := scripttest.New(t).WithProject()
	_, err := f.Workspace.Scripts().Save(f.Parse(`{"name": "Saved",
		"variables": [{"name": "pin", "secret": true}, {"name": "sort_key", "secret": false}]}`))
	require.NoError(t, err)
	unsaved := map[string]*script.Script{"Open": f.Parse(`{"name": "Open", "variables": [{"name": "code", "secret": true}]}`)}
	save := func(name, value string) error {
		return f.Workspace.SaveEnvironment(projectstore.Environment{Name: "live", Variables: map[string]string{name: value}}, unsaved)
	}
	for name, value := range map[string]string{"pin": "1234", "code": "1234", "undeclared_token": "abcd", "url": "ftp://ann:hush@host"} {
		require.ErrorContains(t, save(name, value), "${env:NAME}", name)
	}

	environments, err := f.Workspace.Project.Environments.All()
	require.NoError(t, err)
	require.Empty(t, environments)
	for name, value := range map[string]string{"pin": "${env:PIN}", "sort_key": "id", "url": "ftp://ann:${env:PW}@host"} {
		require.NoError(t, save(name, value), name)
	}
}

func TestADataSourceNeverHoldsAPassword(t *testing.T) {
	w := scripttest.New(t).WithProject().Workspace
	require.ErrorContains(t, w.DataSources().Save(script.Source{Name: "shop", Location: "s3://key:hush@bucket"}), "holds a secret")
}
