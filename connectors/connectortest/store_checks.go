package connectortest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// The checks of an optional interface pass for a store that lacks it.
var storeChecks = []struct {
	name string
	run  func(storeCase)
}{
	{"objects of any size round trip", storeCase.roundTrips},
	{"names stay as they are written", storeCase.keepsNames},
	{"a scan goes by prefix, in order", storeCase.scans},
	{"a missing object is FileNotFound, and can be deleted", storeCase.knowsMissing},
	{"a put replaces the object, and its old version cannot be read", storeCase.replaces},
	{"a put that fails leaves what was there", storeCase.putsWholeOrNotAtAll},
	{"a cancelled call ends, and the store goes on working", storeCase.cancels},
	{"an upload is visible only once it is published", storeCase.publishes},
	{"Create and Rename replace nothing", storeCase.neverReplaces},
	{"a folder is listed with its subfolders", storeCase.listsFolders},
}

// storeCase is one check, in a folder of its own.
type storeCase struct {
	*testing.T
	store  connectors.Store
	folder string
}

func (c storeCase) put(name, contents string) {
	require.NoError(c, c.store.Put(c.Context(), c.folder+name, strings.NewReader(contents)))
}

func (c storeCase) stat(name string) connectors.Object {
	object, err := c.store.Stat(c.Context(), c.folder+name)
	require.NoError(c, err)
	return object
}

func (c storeCase) tryRead(ctx context.Context, object connectors.Object, offset int64) (string, error) {
	reader, err := c.store.Open(ctx, object, offset)
	if err != nil {
		return "", err
	}
	contents, err := io.ReadAll(reader)
	return string(contents), errors.Join(err, reader.Close())
}

func (c storeCase) read(name string) string {
	contents, err := c.tryRead(c.Context(), c.stat(name), 0)
	require.NoError(c, err)
	return contents
}

func (c storeCase) namesOf(objects []connectors.Object, err error) (names []string) {
	require.NoError(c, err)
	for _, object := range objects {
		names = append(names, strings.TrimPrefix(object.Path, c.folder))
	}
	return names
}

func (c storeCase) scan(prefix string, descends bool) []string {
	return c.namesOf(connectors.Collect(c.store.Scan(c.Context(), c.folder+prefix, descends)))
}

func (c storeCase) requireKind(kind *errcode.Kind, err error) {
	c.Helper()
	require.True(c, kind.Is(err), "the error must be %s, and is %v", kind.Name, err)
}

func noise(size int) string {
	contents := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(contents) // it cannot fail
	return string(contents)
}

func (c storeCase) roundTrips() {
	for _, size := range []int{0, 1, 32 << 10, 3<<20 + 1} {
		contents := noise(size)
		c.put("data", contents)
		object := c.stat("data")
		require.EqualValues(c, size, object.Size)
		require.False(c, object.Modified.IsZero())
		require.True(c, contents == c.read("data"), "%d bytes must come back", size)

		rest, err := c.tryRead(c.Context(), object, int64(size/3))
		require.NoError(c, err)
		require.True(c, contents[size/3:] == rest, "%d bytes must come back from an offset", size)
	}
}

func (c storeCase) keepsNames() {
	names := []string{"50% #1 a+b.csv", "[x] {y} 'z' $(w).csv", "été/日本.csv"}
	for _, name := range names {
		c.put(name, name)
		require.Equal(c, name, c.read(name))
	}
	require.Equal(c, names, c.scan("", true))
}

func (c storeCase) scans() {
	names := []string{"a-1", "a.csv", "a/b/c", "a/z", "ab", "b"}
	for _, i := range []int{3, 5, 0, 2, 4, 1} {
		c.put(names[i], names[i])
	}

	require.Equal(c, names, c.namesOf(c.store.List(c.Context(), c.folder)))
	require.Equal(c, names[:5], c.scan("a", true))
	require.Equal(c, []string{"a-1", "a.csv", "ab"}, c.scan("a", false))
	require.Equal(c, []string{"a/z"}, c.scan("a/", false))
	require.Empty(c, c.scan("c", true))

	for listed, err := range c.store.Scan(c.Context(), c.folder, true) {
		require.NoError(c, err)
		require.Equal(c, c.stat(names[0]).Version, listed.Version, "a scan and Stat must agree on the version")
		break // which a scan must allow
	}
}

func (c storeCase) knowsMissing() {
	c.put("a", "1")
	c.put("b", "2")
	require.NoError(c, c.store.Delete(c.Context(), []string{c.folder + "a", c.folder + "never"}))
	require.Equal(c, []string{"b"}, c.scan("", true))

	_, err := c.store.Stat(c.Context(), c.folder+"a")
	c.requireKind(errcode.FileNotFound, err)

	listed, err := c.store.List(c.Context(), c.folder+"nowhere/")
	require.Empty(c, listed)
	if err != nil {
		c.requireKind(errcode.FileNotFound, err)
	}
}

func (c storeCase) replaces() {
	c.put("a", "old")
	old := c.stat("a")
	c.put("a", "newer")
	require.Equal(c, "newer", c.read("a"))
	require.Equal(c, []string{"a"}, c.scan("", true))

	_, err := c.tryRead(c.Context(), old, 0)
	c.requireKind(errcode.FileChanged, err)
}

func (c storeCase) putsWholeOrNotAtAll() {
	c.put("a", "old")
	for _, fault := range []error{errors.New("the source broke"), io.ErrUnexpectedEOF} {
		for _, name := range []string{"a", "b"} {
			contents := io.MultiReader(strings.NewReader(noise(200_000)), iotest.ErrReader(fault))
			require.Error(c, c.store.Put(c.Context(), c.folder+name, contents), "after %v", fault)
		}
	}
	require.Equal(c, []string{"a"}, c.scan("", true))
	require.Equal(c, "old", c.read("a"))
}

// cancellingReader cancels once it is read.
type cancellingReader struct{ cancel func() }

func (r cancellingReader) Read([]byte) (int, error) {
	r.cancel()
	return 0, io.EOF
}

func (c storeCase) cancels() {
	c.put("a", noise(3<<20))
	ctx, cancel := context.WithCancel(c.Context())
	contents := io.MultiReader(strings.NewReader(noise(200_000)), cancellingReader{cancel}, strings.NewReader("the rest"))
	require.ErrorIs(c, c.store.Put(ctx, c.folder+"b", contents), context.Canceled)

	_, err := c.tryRead(ctx, c.stat("a"), 0)
	require.ErrorIs(c, err, context.Canceled)

	unread, err := c.store.Open(c.Context(), c.stat("a"), 0)
	require.NoError(c, err)
	require.NoError(c, unread.Close())
	require.Equal(c, []string{"a"}, c.scan("", true))
}

func (c storeCase) publishes() {
	uploader, ok := c.store.(connectors.Uploader)
	if !ok {
		return
	}

	ctx, path := c.Context(), c.folder+"a"
	upload := func(contents string) string {
		name, err := uploader.Upload(ctx, path, io.NewSectionReader(bytes.NewReader([]byte(contents)), 0, int64(len(contents))))
		require.NoError(c, err)
		return name
	}

	c.put("a", "old")
	published, err := uploader.Abandon(ctx, path, upload("dropped"))
	require.NoError(c, err)
	require.False(c, published)

	name := upload("newer")
	require.Equal(c, "old", c.read("a"))
	require.NoError(c, uploader.Publish(ctx, path, name))
	require.NoError(c, uploader.Publish(ctx, path, name), "a Publish whose reply was lost is sent again")

	published, err = uploader.Abandon(ctx, path, name)
	require.NoError(c, err)
	require.True(c, published)
	require.Equal(c, "newer", c.read("a"))
	require.Equal(c, []string{"a"}, c.scan("", true))
}

func (c storeCase) neverReplaces() {
	ctx := c.Context()
	c.put("a", "first")
	if creator, ok := c.store.(connectors.Creator); ok {
		c.requireKind(errcode.FileExists, creator.Create(ctx, c.folder+"a", strings.NewReader("second")))
		require.NoError(c, creator.Create(ctx, c.folder+"new/b", strings.NewReader("third")))
		require.Equal(c, []string{"a", "new/b"}, c.scan("", true))
		require.Equal(c, "third", c.read("new/b"))
	}

	if renamer, ok := c.store.(connectors.Renamer); ok {
		c.put("c", "fourth")
		c.requireKind(errcode.FileExists, renamer.Rename(ctx, c.folder+"c", c.folder+"a"))
		require.NoError(c, renamer.Rename(ctx, c.folder+"c", c.folder+"done/c"))
		require.Empty(c, c.scan("c", true))
		require.Equal(c, "fourth", c.read("done/c"))
	}

	require.Equal(c, "first", c.read("a"))
}

func (c storeCase) listsFolders() {
	lister, ok := c.store.(connectors.FolderLister)
	if !ok {
		return
	}

	for _, name := range []string{"b", "a/1", "a/2", "c"} {
		c.put(name, name)
	}
	require.Equal(c, []string{"a/", "b", "c"}, c.namesOf(lister.ListFolder(c.Context(), c.folder, 10)))
	require.Equal(c, []string{"a/", "b"}, c.namesOf(lister.ListFolder(c.Context(), c.folder, 2)))

	start, err := lister.StartFolder(c.Context())
	require.NoError(c, err)
	require.True(c, strings.HasSuffix(start, "/"), "the folder %s must end in a slash", start)
}
