package fakeredshift

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/s3"
	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
)

// Site is a script folder whose connection "db" is a cluster, and "s3" a bucket that the cluster can read.
type Site struct {
	*scripttest.Folder
	Cluster *Cluster // nil on a real one
	// Table is an unused name, whose table is dropped when the test ends. {t} in SQL and in scripts stands for it.
	Table string
	t     *testing.T
}

// On returns a site on a fake.
func On(t *testing.T, switches Options) *Site {
	cluster := Start(t, switches)
	s := newSite(t, cluster.URL, cluster.S3.URL("stage"))
	s.Cluster = cluster
	return s
}

// OnFakeAndLive runs a test on a fake, and on a real cluster if there is one.
func OnFakeAndLive(t *testing.T, test func(*testing.T, *Site)) {
	t.Run("stand-in", func(t *testing.T) { test(t, On(t, Options{})) })
	t.Run("live", func(t *testing.T) {
		address := os.Getenv("STEVEDORE_TEST_REDSHIFT")
		if address == "" {
			t.Skip("STEVEDORE_TEST_REDSHIFT does not hold the URL of a real cluster")
		}
		s := newSite(t, address, os.Getenv("STEVEDORE_TEST_S3"))
		t.Cleanup(func() {
			drop := s.Parse(`{"nodes": [{"id": "drop", "type": "sql", "properties": {"connection": "db",
				"sql": "DROP TABLE IF EXISTS ` + s.Table + `"}}]}`)
			require.Nil(t, s.Engine().NewRun(drop, engine.RunOptions{}).Execute(context.WithoutCancel(t.Context())).Error)
		})
		test(t, s)
	})
}

func newSite(t *testing.T, cluster, bucket string) *Site {
	s := &Site{Folder: scripttest.New(t), Table: "t_" + strings.ToLower(rand.Text()[:10]), t: t}
	s.Connections["db"] = cluster
	if bucket != "" {
		s.Connections["s3"] = bucket
	}
	return s
}

func (s *Site) named(text string) string { return strings.ReplaceAll(text, "{t}", s.Table) }

// Exec runs SQL, and returns the first value of its last statement.
func (s *Site) Exec(sql string) string {
	s.t.Helper()
	return s.Folder.Exec(s.named(sql))
}

// Run runs a script.
func (s *Site) Run(document string) scripttest.Result {
	s.t.Helper()
	return s.Folder.Run(s.named(document))
}

// Load loads CSV into the table with a Redshift Writer, which gets more properties as JSON members.
func (s *Site) Load(csv string, members ...string) scripttest.Result {
	s.t.Helper()
	s.Write("in.csv", csv)
	return s.Run(strings.NewReplacer(`"table.write"`, `"redshift.write"`, `"table": "t"`,
		`"table": "{t}"`).Replace(scripttest.Loading(members...)))
}

// Select returns a query's rows, as a Redshift Reader gives them.
func (s *Site) Select(query string) [][]string {
	s.t.Helper()
	read := s.Parse(fmt.Sprintf(
		`{"nodes": [{"id": "read", "type": "redshift.read", "properties": {"connection": "db", "query": %q}}]}`, s.named(query)))
	preview, err := s.Engine().Preview(s.t.Context(), read, "read", engine.PreviewOptions{Whole: true})
	require.NoError(s.t, err)
	require.Empty(s.t, preview.Rejects)
	return scripttest.Texts(preview.Rows)
}

// Staged returns the writer's property that stages through the bucket.
func (s *Site) Staged() string {
	if s.Connections["s3"] == "" {
		s.t.Skip("STEVEDORE_TEST_S3 does not hold the URL of a bucket that the cluster can read")
	}
	return `"s3_connection": "s3"`
}

// Upload stores a file until the test ends. It returns its path, and the clauses that let COPY read it.
func (s *Site) Upload(name, contents string) (path, access string) {
	s.Staged()
	ctx := context.WithoutCancel(s.t.Context())
	store, err := s3.Driver().OpenStore(ctx, connectors.Endpoint{URL: s.Connections["s3"]})
	require.NoError(s.t, err)
	folder, err := store.(connectors.TransferStore).Folder()
	require.NoError(s.t, err)
	path = folder + s.Table + "/" + name
	require.NoError(s.t, store.Put(ctx, path, strings.NewReader(contents)))
	s.t.Cleanup(func() { require.NoError(s.t, store.Delete(ctx, []string{path})) })

	grant, err := store.(connectors.TransferStore).Credentials(ctx)
	require.NoError(s.t, err)
	access = "CREDENTIALS 'aws_iam_role=" + grant.Role
	if grant.Role == "" {
		access = "CREDENTIALS 'aws_access_key_id=" + grant.KeyID + ";aws_secret_access_key=" + grant.Secret
	}
	if grant.Token != "" {
		access += ";token=" + grant.Token
	}

	return path, access + "' REGION '" + grant.Region + "'"
}
