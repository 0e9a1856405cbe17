package file

import (
	"context"
	"io"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/spill/download"
)

// storedFile is one version of an object in a store.
type storedFile struct {
	cache  *download.Cache
	object connectors.Object
}

// openStore puts a cache in front of the store, since a file is read for its layout, for its types and for its rows.
func (r *reader) openStore(ctx context.Context, node components.Node, path string) (*download.Cache, error) {
	if r.listing != nil && r.listing.Cache != nil && path == r.Path { // it may hold the file already
		return r.listing.Cache, nil
	}
	store, err := node.OpenStore(ctx, r.Connection, path)
	if err != nil {
		return nil, err
	}
	cache := download.NewCache(store, download.DefaultLimit)
	r.caches = append(r.caches, cache)
	return cache, nil
}

func findObjects(ctx context.Context, cache *download.Cache, path string) (sources []*source, err error) {
	isFolder, pattern := strings.HasSuffix(path, "/"), path
	if isFolder {
		pattern += "**"
	}

	if !wildcard.Has(pattern) {
		object, err := cache.Stat(ctx, path)
		return []*source{storedSource(ctx, cache, download.Match{Object: object})}, err
	}

	for match, err := range download.Matches(ctx, cache, "", pattern) {
		if err != nil {
			return nil, err
		}
		if isFolder && strings.Count(match.Path, "/") > strings.Count(path, "/") {
			return nil, errSubfolder(path, match.Path)
		}
		sources = append(sources, storedSource(ctx, cache, match))
	}

	if len(sources) == 0 {
		return nil, errcode.FileNotFound.Errorf("no object matches %s; check the bucket and the key", path)
	}

	return sources, nil
}

func storedSource(ctx context.Context, cache *download.Cache, match download.Match) *source {
	return &source{
		name: match.Path, size: match.Size, partitions: match.Partitions, stored: &storedFile{cache, match.Object},
		open: func() (io.ReadCloser, error) { return cache.Open(ctx, match.Object, 0) },
	}
}
