package designer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"

	"stevedore/projectstore"
)

const usesPassword = `"name": "Rotate", "variables": [{"name": "db_password", "required": true}],
	"nodes": [{"id": "use", "type": "sql", "name": "Use it",
		"properties": {"connection": "dw", "sql": "insert into t values (${db_password})"}}]`

func TestASecretIsAskedForUnseenAndAgainOnResuming(t *testing.T) {
	f := open(t, usesPassword)
	f.Click("Run")
	f.Expect("Required variables")
	f.Fill("db_password", "Zebra666")
	require.NotContains(t, f.Text(), "Zebra666")
	f.Click("Run")
	f.Expect("Failed")

	f.query("create table t (v text)")
	f.Click("Resume…", "Resume")
	f.Expect("Required variables")
	f.Fill("db_password", "Zebra777")
	f.Click("Run")
	f.Expect("Succeeded")
	require.Equal(t, "Zebra777", f.query("select v from t"))
	require.NotContains(t, f.Text(), "Zebra")
	f.requireNotStored("Zebra")
}

func TestATypedDefaultOfASecretIsReplacedOnSaving(t *testing.T) {
	f := open(t, usesPassword)
	f.Fill("Default", "Zebra666")
	f.Click("File", "Save")
	f.Expect("holds a value for the secret variable db_password")
	f.Click("Replace and save")
	f.Find("Saved")
	require.JSONEq(t, `"${env:DB_PASSWORD}"`, string(f.script().Variables[0].Default))
	f.requireNotStored("Zebra666")
}

func TestAVariableIsDeclaredSecretOrNot(t *testing.T) {
	f := open(t, `"name": "Sort", "variables": [{"name": "sort_key", "default": "id"}]`)
	f.Fill("Default", "name")
	f.Click("File", "Save", "It is no secret")
	f.Find("Saved")
	saved, err := f.project.Scripts().Get("Sort")
	require.NoError(t, err)
	require.Contains(t, string(saved.JSON()), `"default": "name", "secret": false`)

	f.Click("No", "Yes")
	require.Equal(t, new(true), f.script().Variables[0].Secret)
	f.Click("Yes", "By its name")
	require.Nil(t, f.script().Variables[0].Secret)
}

func TestATypedPasswordInSQLIsReplacedOnSaving(t *testing.T) {
	f := open(t, usesPassword)
	f.Click("Use it")
	f.Fill("SQL", "alter user ann identified by Zebra666")
	f.Click("File", "Save")
	f.Expect("Use it holds a password")
	f.Click("Replace and save")
	f.Find("Saved")
	f.requireProperty("use", "sql", `"alter user ann identified by \"${env:PASSWORD}\""`)
	f.requireNotStored("Zebra666")
}

func TestARenameReachesASavedScriptWhoseDefaultCountsAsASecret(t *testing.T) {
	f := open(t, strings.Replace(usesPassword, `"required": true`, `"default": "saved earlier"`, 1))
	f.Click("File", "Connections…", "dw", "Edit…")
	f.Fill("Name", "warehouse")
	f.Click("Save")
	f.expectNo("Edit the connection")
	saved, err := f.project.Scripts().Get("Rotate")
	require.NoError(t, err)
	require.JSONEq(t, `"warehouse"`, string(saved.Node("use").Properties["connection"]))
}

func TestAnEnvironmentTakesNoTypedSecret(t *testing.T) {
	f := newFixture(t, usesPassword)
	old := projectstore.Environment{Name: "old", Variables: map[string]string{"db_password": "Giraffe7"}}
	require.NoError(t, f.store("loads.stv").Environments.Save(old))
	f.show()
	f.Click("No environment", "Edit environments…")
	f.Expect("db_password = ******")
	f.Click("Add…")
	f.Fill("Name", "live")
	f.Fill("db_password", "Zebra666")
	f.Click("Save")
	f.Expect("The variable db_password is secret")
	f.requireNotStored("Zebra666")
}

func TestANewConnectionChecksCertificatesAndASavedOneKeepsItsMeaning(t *testing.T) {
	keyring.MockInit()
	f := newFixture(t, loadOrders)
	require.NoError(t, f.store("loads.stv").Connections.Save(projectstore.Connection{Name: "old", URL: "postgres://ann@localhost/shop"}))
	f.show()
	urlOf := func(name string) string {
		connection, _ := f.project.FindConnection(name)
		return connection.Connection.URL
	}
	for name, urls := range map[string][2]string{
		"pg":    {"postgres://ann@localhost/a", "postgres://ann@localhost/a?sslmode=verify-full"},
		"named": {"postgres://ann@localhost/a?sslmode=disable", "postgres://ann@localhost/a?sslmode=disable"},
		"vert":  {"vertica://ann@localhost/a", "vertica://ann@localhost/a?tlsmode=server-strict"},
		"ora":   {"oracle://ann@localhost/a", "oracle://ann@localhost/a?protocol=tcps&ssl_server_dn_match=yes"},
	} {
		f.connect(name, urls[0])
		require.Equal(t, urls[1], urlOf(name))
	}

	f.Click("File", "Connections…", "old", "Edit…")
	f.Expect("prefer")
	f.Click("Save")
	f.expectNo("Edit the connection")
	require.Equal(t, "postgres://ann@localhost/shop", urlOf("old"))

	f.Click("old", "Edit…", "If the server has it (prefer)", "Check the certificate and the name (verify-full)")
	f.Fill("CA certificate file", "/etc/ca.pem")
	f.Click("Save")
	f.expectNo("Edit the connection")
	require.Equal(t, "postgres://ann@localhost/shop?sslmode=verify-full&sslrootcert=%2Fetc%2Fca.pem", urlOf("old"))
}
