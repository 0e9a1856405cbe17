package download_test

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors"
	"stevedore/internal/spill/download"
	_ "stevedore/internal/testkit/testseed"
)

// memory is a store that counts the bytes that it gives.
type memory struct {
	connectors.Store
	objects map[string][]byte
	given   bytes.Buffer
}

func (m *memory) Open(_ context.Context, object connectors.Object, offset int64) (io.ReadCloser, error) {
	return io.NopCloser(io.TeeReader(bytes.NewReader(m.objects[object.Path][offset:]), &m.given)), nil
}

func (m *memory) open(t require.TestingT, cache *download.Cache, path string) io.Reader {
	contents, err := cache.Open(context.Background(), connectors.Object{Path: path, Size: int64(len(m.objects[path]))}, 0)
	require.NoError(t, err)
	return contents
}

func TestReadingsThatOverlapEachGetTheObject(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		contents := rapid.SliceOfN(rapid.Byte(), 0, 40)
		store := &memory{objects: map[string][]byte{"a": contents.Draw(t, "a"), "b": contents.Draw(t, "b")}}
		cache := download.NewCache(store, rapid.Int64Range(0, 90).Draw(t, "limit"))
		defer cache.Close()
		paths := []string{"a", "a", "b", "b"}
		readings := make([]io.Reader, len(paths))
		read := make([]bytes.Buffer, len(paths))
		for i, path := range paths {
			readings[i] = store.open(t, cache, path)
		}

		for _, i := range rapid.SliceOf(rapid.IntRange(0, 3)).Draw(t, "turns") {
			_, _ = io.CopyN(&read[i], readings[i], rapid.Int64Range(1, 9).Draw(t, "bytes"))
		}

		for i, path := range paths {
			_, err := read[i].ReadFrom(readings[i])
			require.NoError(t, err)
			require.Equal(t, string(store.objects[path]), read[i].String())
		}
	})
}

func TestEachByteIsDownloadedOnceWhileThereIsRoom(t *testing.T) {
	const text = "0123456789"
	downloaded := func(limit int64) string {
		store := &memory{objects: map[string][]byte{"a": []byte(text)}}
		cache := download.NewCache(store, limit)
		defer cache.Close()
		for _, length := range []int64{4, 10, 10} {
			read, err := io.ReadAll(io.LimitReader(store.open(t, cache, "a"), length))
			require.NoError(t, err)
			require.Equal(t, text[:length], string(read))
		}
		return store.given.String()
	}
	require.Equal(t, text, downloaded(10))
	require.Equal(t, text+"456789", downloaded(5))
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	require.Equal(t, "0123"+text+text, downloaded(10))
}
