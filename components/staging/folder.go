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

	"stevedore/connectors"
	"stevedore/internal/formats"
	"stevedore/internal/ledger"
	"stevedore/internal/message"
	"stevedore/internal/wildcard"
)

// folder is a data source's location, on this machine or in a store.
type folder struct {
	location string // as the source has it
	local    string
	store    connectors.Store
	// hasHeldFiles says that some have been staged from it.
	hasHeldFiles bool
}

func (l *load) openFolder(ctx context.Context) (f folder, err error) {
	source := l.activity.source
	if f.location = source.Location; strings.Contains(f.location, "://") {
		f.location = strings.TrimSuffix(f.location, "/") + "/"
		f.hasHeldFiles = slices.ContainsFunc(l.activity.loads, func(other *load) bool { return len(other.entries) > 0 })
		f.store, err = l.OpenStore(ctx, source.Connection, f.location)
		return f, err
	}
	// A missing folder is more likely a missing mount than an empty night.
	if f.local = l.Path(f.location); !isFolder(f.local) {
		return f, message.FileNotFound.Errorf("the folder %s does not exist; check the data source's location", f.local)
	}
	if _, err := os.ReadDir(f.local); err != nil {
		return f, message.FileUnreadable.Errorf("cannot list the data source's folder: %w", err)
	}
	return f, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// list returns the files that match a pattern, without opening any.
func (f folder) list(ctx context.Context, files string) (found []*delivery, err error) {
	if f.store != nil {
		return f.listObjects(ctx, wildcard.Parse(files))
	}
	pattern := wildcard.Parse(path.Clean(files))
	matches, err := pattern.FindContext(ctx, filepath.Join(f.local, pattern.Root))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, message.FileUnreadable.Errorf("cannot list the data source's files: %w", err)
	}
	for _, match := range matches {
		name := pattern.Root + match.Path
		info, err := fs.Stat(os.DirFS(f.local), name)
		if err != nil {
			return nil, message.FileUnreadable.Errorf("cannot look at a file in %s: %w", f.local, err)
		}
		entry := ledger.Entry{Name: name, Size: info.Size(), Modified: info.ModTime()}
		found = append(found, &delivery{Entry: entry, path: path.Join(f.location, name), partitions: match.Partitions})
	}
	return found, nil
}

func (f folder) listObjects(ctx context.Context, pattern wildcard.Pattern) (found []*delivery, err error) {
	root := f.location + pattern.Root
	objects, err := f.store.List(ctx, root)
	if err == nil && len(objects) == 0 && !f.hasHeldFiles {
		err = f.checkPrefix(ctx)
	}
	for _, object := range objects {
		if partitions, matches := pattern.Match(strings.TrimPrefix(object.Path, root)); matches {
			entry := ledger.Entry{Name: strings.TrimPrefix(object.Path, f.location), Size: object.Size, Modified: object.Modified}
			found = append(found, &delivery{Entry: entry, path: object.Path, partitions: partitions})
		}
	}
	return found, err
}

// checkPrefix takes a prefix that has never held a file for a mistyped one. A store has no folder that could be missing.
func (f folder) checkPrefix(ctx context.Context) error {
	objects, err := f.store.List(ctx, f.location)
	if err == nil && len(objects) == 0 {
		return message.FileNotFound.Errorf("%s holds nothing, and nothing has ever been staged from it; check the data source's location", f.location)
	}
	return err
}

// hashOfStart returns the SHA-256 of a file's first bytes.
func hashOfStart(ctx context.Context, f folder, d *delivery, size int64) (string, error) {
	return hashUnpacked(ctx, f, d, formats.Plain, size)
}

func hashUnpacked(ctx context.Context, f folder, d *delivery, compression string, size int64) (_ string, err error) {
	var contents io.ReadCloser
	if f.store != nil {
		contents, err = f.store.Open(ctx, d.path)
	} else {
		contents, err = os.DirFS(f.local).Open(d.Name)
	}
	digest := sha256.New()
	if err == nil {
		defer contents.Close()
		contents, err = formats.Unpack(contents, compression)
	}
	if err == nil {
		defer contents.Close()
		const step = 8 << 20 // between looks at the context
		for left := size; left > 0 && err == nil && ctx.Err() == nil; left -= step {
			_, err = io.Copy(digest, io.LimitReader(contents, min(left, step)))
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", message.FileUnreadable.Errorf("cannot read %s: %w", d.path, err)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}
