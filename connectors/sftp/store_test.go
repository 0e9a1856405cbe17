package sftp_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/connectortest"
	"stevedore/connectors/errcode"
	"stevedore/connectors/sftp"
	"stevedore/internal/testkit/testssh"
)

func TestConformance(t *testing.T) {
	server := testssh.Start(t)
	for name, url := range map[string]string{"parallel": server.URL(), "serial": server.URL() + "&transfers=serial"} {
		t.Run(name, func(t *testing.T) { connectortest.RunStore(t, sftp.Driver(), url, testssh.Path(t.TempDir())+"/") })
	}
}

func TestConformanceWithoutOpenSSHsExtensions(t *testing.T) {
	server := testssh.Start(t, "Subsystem sftp internal-sftp -P posix-rename,fsync")
	connectortest.RunStore(t, sftp.Driver(), server.URL(), testssh.Path(t.TempDir())+"/")
}

func open(t *testing.T, endpoint connectors.Endpoint) (connectors.Store, error) {
	store, err := sftp.Driver().OpenStore(t.Context(), endpoint)
	if err == nil {
		t.Cleanup(func() { require.NoError(t, store.(io.Closer).Close()) })
	}
	return store, err
}

func mustOpen(t *testing.T, url string) connectors.Store {
	store, err := open(t, connectors.Endpoint{URL: url})
	require.NoError(t, err)
	return store
}

func write(t *testing.T, path, contents string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

func requireKind(t *testing.T, kind *errcode.Kind, err error) {
	t.Helper()
	require.True(t, kind.Is(err), "the error must be %s, and is %v", kind.Name, err)
}

func download(t *testing.T, store connectors.Store, path string, meanwhile func()) (int64, error) {
	object, err := store.Stat(t.Context(), testssh.Path(path))
	require.NoError(t, err)
	contents, err := store.Open(t.Context(), object, 0)
	require.NoError(t, err)
	defer contents.Close()
	meanwhile()
	return io.Copy(io.Discard, contents)
}

const large = 8 << 20

func TestADownloadThatIsCutIsALostConnectionAndTheStoreLogsInAgain(t *testing.T) {
	server := testssh.Start(t)
	path := write(t, filepath.Join(t.TempDir(), "a.csv"), strings.Repeat("x", large))
	for _, options := range []string{"", "&transfers=serial"} {
		server.CutNextAfter(large / 2)
		store := mustOpen(t, server.URL()+options)
		_, err := download(t, store, path, func() {})
		requireKind(t, errcode.ConnectionLost, err)

		size, err := download(t, store, path, func() {})
		require.NoError(t, err)
		assert.EqualValues(t, large, size)
	}
}

func TestAnUploadThatIsCutLeavesNothing(t *testing.T) {
	server := testssh.Start(t)
	dir := t.TempDir()
	server.CutNextAfter(large / 2)
	err := mustOpen(t, server.URL()).Put(t.Context(), testssh.Path(dir+"/a.csv"), strings.NewReader(strings.Repeat("x", large)))
	requireKind(t, errcode.ConnectionLost, err)

	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAnUploadIsPublishedThoughItsConnectionHasBrokenSince(t *testing.T) {
	server := testssh.Start(t)
	path := filepath.Join(t.TempDir(), "a.csv")
	uploader := mustOpen(t, server.URL()).(connectors.Uploader)
	upload, err := uploader.Upload(t.Context(), testssh.Path(path), io.NewSectionReader(strings.NewReader("id"), 0, 2))
	require.NoError(t, err)

	server.CutAll()
	require.NoError(t, uploader.Publish(t.Context(), testssh.Path(path), upload))
	assert.FileExists(t, path)
}

func TestAFileThatGrowsOrShrinksDuringItsDownloadHasChanged(t *testing.T) {
	store := mustOpen(t, testssh.Start(t).URL())
	for _, size := range []int64{large - 1, large + 1} {
		path := write(t, filepath.Join(t.TempDir(), "a.csv"), strings.Repeat("x", large))
		_, err := download(t, store, path, func() { require.NoError(t, os.Truncate(path, size)) })
		requireKind(t, errcode.FileChanged, err)
	}
}

func TestAScanFollowsLinksAndEntersEachFolderOnce(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/in/a/1.csv", "1")
	for link, target := range map[string]string{"a/up": "..", "b.csv": "a/1.csv", "broken.csv": "nowhere"} {
		require.NoError(t, os.Symlink(target, dir+"/in/"+link))
	}

	listed, err := mustOpen(t, testssh.Start(t).URL()).List(t.Context(), testssh.Path(dir+"/in/"))
	require.NoError(t, err)
	require.Len(t, listed, 2)
	assert.Equal(t, testssh.Path(dir+"/in/a/1.csv"), listed[0].Path)
	assert.EqualValues(t, 1, listed[1].Size)
}

func TestFaultsOfPathsAndRightsAreNamed(t *testing.T) {
	dir := t.TempDir()
	store := mustOpen(t, testssh.Start(t, "Subsystem sftp internal-sftp -R -d "+dir).URL())
	write(t, dir+"/a.csv", "1")

	_, err := store.Stat(t.Context(), "sftp://host/~/a.csv")
	require.NoError(t, err, "~ is the folder in which the user starts")

	_, err = store.Stat(t.Context(), testssh.Path(dir))
	assert.ErrorContains(t, err, "is a folder; end it in a slash")
	_, err = store.Stat(t.Context(), "sftp://ann:hunter2@host/a.csv")
	require.ErrorContains(t, err, "a password belongs in an SFTP connection")
	assert.NotContains(t, err.Error(), "hunter2")
	assert.ErrorContains(t, store.Put(t.Context(), testssh.Path(dir+"/b.csv"), strings.NewReader("")), "does not let")
	assert.ErrorContains(t, store.Delete(t.Context(), []string{testssh.Path(dir + "/a.csv")}), "does not let")
}
