package redshift_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"stevedore/connectors/redshift"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/connectortest"
	"stevedore/connectors/errcode"
	"stevedore/internal/testkit/fakeredshift"
)

type (
	site     = fakeredshift.Site
	switches = fakeredshift.Options
)

// bothWays runs a test with the writer's property for each way of loading.
func bothWays(t *testing.T, test func(t *testing.T, s *site, way string)) {
	fakeredshift.OnFakeAndLive(t, func(t *testing.T, s *site) {
		test(t, s, `"batch_size": 2048`)
		s.Exec("DROP TABLE {t}")
		test(t, s, s.Staged())
	})
}

func TestConformance(t *testing.T) {
	fakeredshift.OnFakeAndLive(t, func(t *testing.T, s *site) {
		subject := connectortest.Subject{Driver: redshift.Driver(), URL: s.Connections["db"]}
		if s.Cluster != nil { // only the fake can lose a reply
			subject.LoseCommitReply = func(*testing.T) string {
				s.Cluster.LoseCommitReply()
				return s.Connections["db"]
			}
		}

		t.Run("by INSERT", func(t *testing.T) { connectortest.Run(t, subject) })

		s.Staged() // skips the rest if there is no bucket
		subject.StoreURL = s.Connections["s3"]
		t.Run("through S3", func(t *testing.T) { connectortest.Run(t, subject) })
		if s.Cluster != nil {
			require.NotEmpty(t, s.Cluster.Statements("COPY"))
			require.Empty(t, s.Cluster.S3.Keys(""))
		}
	})
}

func version(t *testing.T, s *site, address string) (string, error) {
	parsed, err := s.Workspace.ParseAddress(address)
	require.NoError(t, err)
	return s.Workspace.Connections().Test(t.Context(), parsed)
}

func TestLoggingIn(t *testing.T) {
	t.Setenv("PGOPTIONS", "-c intervalstyle=iso_8601")
	for _, sha256 := range []bool{false, true} {
		s := fakeredshift.On(t, switches{SHA256Passwords: sha256})
		address, _ := url.Parse(s.Cluster.URL)
		bare := strings.TrimSuffix(s.Cluster.URL, "?"+address.RawQuery)
		jdbc := fmt.Sprintf("jdbc:redshift://%s/dev;UID=%s;PWD=%s;SSLRootCert=%s",
			address.Host, s.Cluster.User, fakeredshift.Password, address.Query().Get("sslrootcert"))
		for _, good := range []string{
			s.Cluster.URL, bare + "?sslmode=require", jdbc + ";ssl=true;tcpKeepAlive=true;loginTimeout=5;ApplicationName=nightly",
		} {
			found, err := version(t, s, good)
			require.NoError(t, err)
			require.Equal(t, "Amazon Redshift 1.0.99999", found)
		}

		for bad, expected := range map[string]struct {
			kind   *errcode.Kind
			reason string
		}{
			strings.Replace(s.Cluster.URL, fakeredshift.Password, "wrong-secret", 1): {
				errcode.LoginFailed, "password authentication failed",
			},
			bare:                       {errcode.Unreachable, "unknown authority"},
			bare + "?ssl=false":        {errcode.LoginFailed, "SSL off"},
			bare + "?plugin_name=Okta": {errcode.InvalidURL, `no option "plugin_name"`},
			bare + "?AutoCreate=true":  {errcode.InvalidURL, "only with auth=iam"},
			bare + "?error_wait=short": {errcode.InvalidURL, "number of seconds"},
			"redshift:///dev":          {errcode.InvalidURL, "needs a host and a user"},
		} {
			_, err := version(t, s, bad)
			require.ErrorContains(t, err, expected.reason)
			require.Equal(t, expected.kind, errcode.Of(err), err)
			require.NotContains(t, errcode.Trace(err), "wrong-secret")
		}
	}
}

func TestAnotherHostNameNeedsVerifyCA(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	alias := strings.Replace(s.Cluster.URL, "127.0.0.1", "localhost", 1)
	_, err := version(t, s, alias)
	require.ErrorContains(t, err, "sslmode=verify-ca")
	_, err = version(t, s, alias+"&sslmode=verify-ca")
	require.NoError(t, err)
}

func TestALoginWaitsForAnIdleWorkgroupToResume(t *testing.T) {
	t.Parallel()
	s := fakeredshift.On(t, switches{ResumeTime: 16 * time.Second})
	_, err := version(t, s, s.Cluster.URL+"&connect_timeout=1")
	require.Equal(t, errcode.Unreachable, errcode.Of(err))
	_, err = version(t, s, s.Cluster.URL)
	require.NoError(t, err)
}

func TestBrowsing(t *testing.T) {
	fakeredshift.OnFakeAndLive(t, func(t *testing.T, s *site) {
		s.Exec("CREATE TABLE {t} (id int)")
		require.NoError(t, s.Workspace.Browse(t.Context(), s.Setup, "db", func(browser connectors.Browser) error {
			schemas, err := browser.Schemas(t.Context())
			require.NoError(t, err)
			require.Contains(t, schemas, "public")
			require.NotContains(t, schemas, "pg_catalog")
			tables, err := browser.Tables(t.Context(), "PUBLIC")
			require.Contains(t, tables, s.Table)
			return err
		}))
	})
}

func TestExternalAndSharedTablesAreBrowsedAndRead(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Cluster.AddForeignSchema("dev", "spectrum", "CREATE TABLE clicks (id int, page varchar(9)); INSERT INTO clicks VALUES (1, 'home')")
	s.Cluster.AddForeignSchema("sales_share", "public",
		"CREATE TABLE orders (id int, total numeric(5,2)); INSERT INTO orders VALUES (2, 9.5)")
	s.Exec("CREATE TABLE orders (id int); INSERT INTO orders VALUES (3)")
	require.NoError(t, s.Workspace.Browse(t.Context(), s.Setup, "db", func(browser connectors.Browser) error {
		schemas, err := browser.Schemas(t.Context())
		require.Equal(t, []string{"public", "spectrum", "sales_share.public"}, schemas)
		for schema, expected := range map[string][]string{"spectrum": {"clicks"}, "sales_share.public": {"orders"}} {
			tables, err := browser.Tables(t.Context(), schema)
			require.NoError(t, err)
			require.Equal(t, expected, tables)
		}
		return err
	}))
	for _, c := range [][3]string{
		{"spectrum", "Clicks", "id,page\n1,home\n"},
		{"Sales_Share.public", "orders", "id,total\n2,9.50\n"},
		{"dev.public", "orders", "id\n3\n"},
	} {
		require.Nil(t, s.Run(exporting("out.csv", fmt.Sprintf(`"schema": %q, "table": %q`, c[0], c[1]))).Error)
		require.Equal(t, c[2], s.Read("out.csv"))
	}

	for _, schema := range []string{"spectrum", "sales_share.public", "other.public"} {
		require.Equal(t, "table_not_found", s.Run(exporting("out.csv", `"table": "none", "schema": "`+schema+`"`)).FailureType())
	}
}

// exporting returns a script that writes what a Redshift Reader gives to a file.
func exporting(path string, members ...string) string {
	return `{"links": [{"from": "read", "to": "out"}], "nodes": [
		{"id": "read", "type": "redshift.read", "properties": {"connection": "db", ` + strings.Join(members, ", ") + `}},
		{"id": "out", "type": "file.write", "properties": {"path": "` + path + `"}}]}`
}

func TestPushdown(t *testing.T) {
	fakeredshift.OnFakeAndLive(t, func(t *testing.T, s *site) {
		s.Exec("CREATE TABLE {t} (id int PRIMARY KEY, doc super); INSERT INTO {t} VALUES (1, JSON_PARSE('[1]')), (2, NULL)")
		result := s.Run(
			`{"variables": [{"name": "least", "type": "integer", "default": "1"}], "links": [{"from": "read", "to": "load"}], "nodes": [
			{"id": "read", "type": "redshift.read", "properties": {"connection": "db", "table": "{t}", "where": "id = $least"}},
			{"id": "load", "type": "redshift.write", "properties": {"connection": "db", "table": "{t}"}}]}`)
		require.Contains(t, result.Log, "pushed down")
		require.EqualValues(t, 1, result.Loaded)
		require.Equal(t, [][]string{{"1", "[1]"}, {"1", "[1]"}, {"2", "NULL"}}, s.Select("SELECT * FROM {t} ORDER BY id"))
	})
}

func TestAReadCanBeCutShortAndChangesNothing(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} AS SELECT generate_series(1, 100000) AS id")
	result := s.Run(`{"nodes": [{"id": "read", "type": "redshift.read", "properties": {"connection": "db",
		"table": "{t}", "where": "limit 10", "split_pk": "id"}}]}`)
	require.EqualValues(t, 10, result.Read)
	result = s.Run(`{"nodes": [{"id": "read", "type": "redshift.read", "properties": {"connection": "db",
		"query": "SELECT id INTO copied FROM {t}"}}]}`)
	require.NotNil(t, result.Error)
	require.Equal(t, "0", s.Exec("SELECT count(*) FROM pg_class WHERE relname = 'copied'"))
}
