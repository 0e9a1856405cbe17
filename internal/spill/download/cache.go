package download

import (
	"bytes"
	"context"
	"errors"
	"hash"
	"io"
	"sort"
	"sync"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
)

// DefaultLimit is the temporary space that a Cache may take.
const DefaultLimit = 4 << 30

// Cache is a Store that keeps as much of each object as has been read, so that the next read downloads only the rest.
// Past its limit, or without temporary space, it downloads again.
type Cache struct {
	connectors.Store

	mu      sync.Mutex
	entries map[string]*entry // by path
	file    *tempfile.File    // one for all, since there may be more objects than file descriptors
	used    int64
	limit   int64
}

// entry is the start of one version of an object.
type entry struct {
	object      connectors.Object
	extents     []extent
	cachedBytes int64
	isFinal     bool // no more of it is to be kept
	checksum    *connectors.Checksum
}

// extent is where a run of an object's bytes lies in the file. It ends where the next begins.
type extent struct{ inObject, inFile int64 }

// NewCache wraps a store. The Cache must be closed.
func NewCache(store connectors.Store, limit int64) *Cache {
	return &Cache{Store: store, entries: map[string]*entry{}, limit: limit}
}

// Pin has Stat give this version of an object from now on.
func (c *Cache) Pin(object connectors.Object) { c.entryOf(object) }

// Stat returns the version that was pinned or opened, if there is one.
func (c *Cache) Stat(ctx context.Context, path string) (connectors.Object, error) {
	c.mu.Lock()
	known := c.entries[path]
	c.mu.Unlock()
	if known != nil {
		return known.object, nil
	}
	return c.Store.Stat(ctx, path)
}

// StopKeeping is for an object whose next read is expected to be its last.
func (c *Cache) StopKeeping(object connectors.Object) {
	e := c.entryOf(object)
	c.mu.Lock()
	defer c.mu.Unlock()
	e.isFinal = true
}

func (c *Cache) entryOf(object connectors.Object) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[object.Path]
	if e == nil || e.object != object {
		e = &entry{object: object}
		c.entries[object.Path] = e
	}
	return e
}

// Open asks the store for nothing until the kept bytes have been read.
func (c *Cache) Open(ctx context.Context, object connectors.Object, offset int64) (io.ReadCloser, error) {
	return &cachedReader{ctx: ctx, cache: c, entry: c.entryOf(object), offset: offset}, nil
}

// Close frees the temporary space.
func (c *Cache) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.discard()
	return nil
}

// discard frees the file, and turns caching off.
func (c *Cache) discard() {
	if c.file != nil {
		_ = c.file.Close() // nothing in it is needed
	}
	c.file, c.limit = nil, 0
}

// readCached returns 0 if the bytes at an offset must come from the store.
func (c *Cache) readCached(e *entry, p []byte, offset int64) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file == nil || offset >= e.cachedBytes {
		return 0
	}
	next := sort.Search(len(e.extents), func(i int) bool { return e.extents[i].inObject > offset })
	found, end := e.extents[next-1], e.cachedBytes
	if next < len(e.extents) {
		end = e.extents[next].inObject
	}
	n, _ := c.file.ReadAt(p[:min(int64(len(p)), end-offset)], found.inFile+offset-found.inObject) // after a fault, the store has the rest
	return n
}

// store caches the bytes at an offset, if they follow those that are cached.
func (c *Cache) store(e *entry, data []byte, offset int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(data) == 0 || e.isFinal || offset != e.cachedBytes || c.used+int64(len(data)) > c.limit {
		return
	}

	if c.write(data) != nil {
		c.discard() // a sort or a spool needs the space more than a cache does
		return
	}

	last := len(e.extents) - 1
	if last < 0 || e.extents[last].inFile+offset-e.extents[last].inObject != c.used {
		e.extents = append(e.extents, extent{inObject: offset, inFile: c.used})
	}

	e.cachedBytes += int64(len(data))
	c.used += int64(len(data))
}

func (c *Cache) write(data []byte) (err error) {
	if c.file == nil {
		c.file, err = tempfile.New("download")
		if err != nil {
			return err
		}
	}
	_, err = c.file.Write(data)
	return err
}

// cachedReader gives the kept bytes, and then those of the store.
type cachedReader struct {
	ctx    context.Context
	cache  *Cache
	entry  *entry
	offset int64
	rest   io.ReadCloser // nil until it is needed

	// A store checks only a download in one piece, so the pieces are checked here.
	digest   hash.Hash
	expected []byte
}

func (r *cachedReader) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}

	n, err := r.next(p)
	if r.offset == 0 {
		r.startDigest()
	}

	r.offset += int64(n)
	if r.digest == nil {
		return n, err
	}

	r.digest.Write(p[:n])
	if errors.Is(err, io.EOF) && !bytes.Equal(r.digest.Sum(nil), r.expected) {
		err = errcode.FileUnreadable.Errorf(
			"the download does not match the checksum that the store has for it; run again, and if it fails again, upload it anew")
	}

	return n, err
}

func (r *cachedReader) next(p []byte) (int, error) {
	if r.rest == nil {
		if n := r.cache.readCached(r.entry, p, r.offset); n > 0 {
			return n, nil
		}
		if r.offset > 0 && r.offset == r.entry.object.Size {
			return 0, io.EOF
		}
		if err := r.openRest(); err != nil {
			return 0, err
		}
	}

	n, err := r.rest.Read(p)
	r.cache.store(r.entry, p[:n], r.offset)
	return n, err
}

func (r *cachedReader) openRest() error {
	rest, err := r.cache.Store.Open(r.ctx, r.entry.object, r.offset)
	if err != nil {
		return err
	}
	r.rest = rest
	if checksummed, ok := rest.(connectors.Checksummed); ok && r.offset == 0 {
		r.cache.mu.Lock()
		defer r.cache.mu.Unlock()
		r.entry.checksum = checksummed.Checksum()
	}
	return nil
}

func (r *cachedReader) startDigest() {
	r.cache.mu.Lock()
	defer r.cache.mu.Unlock()
	if checksum := r.entry.checksum; checksum != nil {
		r.digest = checksum.New()
		r.expected = checksum.Sum
	}
}

func (r *cachedReader) Close() error {
	if r.rest == nil {
		return nil
	}
	return r.rest.Close()
}
