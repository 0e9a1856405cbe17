package staging

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
	"stevedore/internal/formats/ziparchive"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/spill/download"
)

// folder is a data source's location, on this machine or in a store.
type folder struct {
	location   string // as the source has it
	local      string
	connection string
	store      *download.Cache // gives each file as it was listed
	// hasHeldFiles says that some have been staged from it.
	hasHeldFiles bool
}

func (p *planner) openFolder(ctx context.Context) (f folder, err error) {
	source := p.activity.source
	f.location = source.Location
	f.connection = source.Connection
	if strings.Contains(f.location, "://") {
		f.location = strings.TrimSuffix(f.location, "/") + "/"
		f.hasHeldFiles = slices.ContainsFunc(p.activity.loads, func(other *load) bool { return len(other.ledger.entries) > 0 })
		f.store, err = p.openCache(ctx, f.location)
		return f, err
	}

	// A missing folder is more likely a missing mount than an empty night.
	f.local = p.node.Path(f.location)
	if !isFolder(f.local) {
		return f, errcode.FileNotFound.Errorf("the folder %s does not exist; check the data source's location", f.local)
	}
	if _, err := os.ReadDir(f.local); err != nil {
		return f, errcode.FileUnreadable.Errorf("cannot list the data source's folder: %w", err)
	}

	return f, nil
}

// openCache returns a cache that the readers use too, so that they get the version that the plan was made for.
func (p *planner) openCache(ctx context.Context, location string) (*download.Cache, error) {
	store, err := p.node.OpenStore(ctx, p.activity.source.Connection, location)
	if err != nil {
		return nil, err
	}
	cache := download.NewCache(store, download.DefaultLimit)
	p.cleanups = append(p.cleanups, func() { _ = cache.Close() })
	return cache, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// list returns the data files that match a pattern, without opening any.
func (f folder) list(ctx context.Context, files string, isData func(path string) bool) (found []*delivery, err error) {
	if f.store != nil {
		return f.listObjects(ctx, files, isData)
	}

	pattern := wildcard.Parse(path.Clean(files))
	matches, err := pattern.Find(ctx, filepath.Join(f.local, pattern.Root))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, errcode.FileUnreadable.Errorf("cannot list the data source's files: %w", err)
	}

	for _, match := range matches {
		name := pattern.Root + match.Path
		if wildcard.Has(files) && !isData(path.Join(f.location, name)) {
			continue
		}

		info, err := fs.Stat(os.DirFS(f.local), name)
		if err != nil {
			return nil, errcode.FileUnreadable.Errorf("cannot look at a file in %s: %w", f.local, err)
		}
		listing := builtinapi.FileListing{Partitions: match.Partitions}
		entry := ledger.Entry{Name: name, Size: info.Size(), Modified: info.ModTime()}
		file := builtinapi.LocalFile(filepath.Join(f.local, name), info)
		file.Subfolder, _ = path.Split(name)
		found = append(found, &delivery{Entry: entry, path: path.Join(f.location, name), file: file, listing: listing})
	}

	return found, nil
}

func (f folder) listObjects(ctx context.Context, files string, isData func(path string) bool) (found []*delivery, err error) {
	for match, err := range download.Matches(ctx, f.store, f.location, files) {
		if err != nil {
			return nil, err
		}
		if wildcard.Has(files) && !isData(match.Path) {
			continue
		}

		f.store.Pin(match.Object)
		listing := builtinapi.FileListing{Partitions: match.Partitions, Cache: f.store}
		entry := ledger.Entry{Name: strings.TrimPrefix(match.Path, f.location), Size: match.Size, Modified: match.Modified}
		file := builtinapi.StoredFile(f.connection, match.Object)
		file.Subfolder, _ = path.Split(entry.Name)
		found = append(found, &delivery{Entry: entry, path: match.Path, file: file, listing: listing})
	}

	if len(found) == 0 && !f.hasHeldFiles {
		return nil, f.checkPrefix(ctx)
	}

	return found, nil
}

// checkPrefix takes a prefix that has never held a file for a mistyped one. A store has no folder that could be missing.
func (f folder) checkPrefix(ctx context.Context) error {
	for _, err := range f.store.Scan(ctx, f.location, true) {
		return err // one object is enough
	}
	return errcode.FileNotFound.Errorf("%s holds nothing, and nothing has ever been staged from it; check the data source's location",
		f.location)
}

func (f folder) open(ctx context.Context, d *delivery) (io.ReadCloser, error) {
	if f.store == nil {
		return os.DirFS(f.local).Open(d.Name)
	}
	object, err := f.store.Stat(ctx, d.path)
	if err != nil {
		return nil, err
	}
	return f.store.Open(ctx, object, 0)
}

// hashOfStart returns the SHA-256 of a file's first bytes.
func hashOfStart(ctx context.Context, f folder, d *delivery, size int64) (string, error) {
	return hashUnpacked(ctx, f, d, formats.Uncompressed, size)
}

func hashUnpacked(ctx context.Context, f folder, d *delivery, compression string, size int64) (string, error) {
	digest := sha256.New()
	err := f.copyStart(ctx, digest, d, compression, size)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errcode.FileChanged.Is(err):
		return "", err
	case err != nil:
		return "", errcode.FileUnreadable.Errorf("cannot read %s: %w", d.path, err)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

// copyStart writes a file's first bytes, unpacked.
func (f folder) copyStart(ctx context.Context, to io.Writer, d *delivery, compression string, size int64) error {
	stored, err := f.open(ctx, d)
	if err != nil {
		return err
	}
	defer stored.Close()

	contents, err := decompress(stored, compression)
	if err != nil {
		return err
	}
	defer contents.Close()

	const step = 8 << 20 // between looks at the context
	for left := size; left > 0 && ctx.Err() == nil; left -= step {
		if _, err := io.Copy(to, io.LimitReader(contents, min(left, step))); err != nil {
			return err
		}
	}

	return nil
}

// decompress gives nothing for an archive that is not just one file, since that is no copy of one.
func decompress(stored io.Reader, compression string) (io.ReadCloser, error) {
	if compression != formats.Zip {
		return formats.Decompress(stored, compression)
	}
	return ziparchive.OpenOnlyMember(stored)
}
