package staging

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/ledger"
	"stevedore/internal/message"
)

// folder is a data source's location, on this machine or in a store.
type folder struct {
	location string // as the source has it
	local    string
	store    connectors.Store
}

func (l *load) openFolder(ctx context.Context) (f folder, err error) {
	source := l.activity.source
	if f.location = source.Location; strings.Contains(f.location, "://") {
		f.location = strings.TrimSuffix(f.location, "/") + "/"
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
func (f folder) list(ctx context.Context, pattern string) (files []*delivery, err error) {
	pattern = strings.NewReplacer("[", "[[]", `\`, `\\`).Replace(pattern) // only * and ? are wildcards
	if f.store != nil {
		objects, err := f.store.List(ctx, f.location)
		for _, object := range objects {
			name := strings.TrimPrefix(object.Path, f.location)
			if matches, _ := path.Match(pattern, name); matches && name != "" {
				files = append(files, &delivery{Entry: ledger.Entry{Name: name, Size: object.Size, Modified: object.Modified}, path: object.Path})
			}
		}
		return files, err
	}
	root := os.DirFS(f.local)
	names, _ := fs.Glob(root, path.Clean(pattern)) // the pattern is sound
	for _, name := range names {
		info, err := fs.Stat(root, name)
		if err != nil {
			return nil, message.FileUnreadable.Errorf("cannot look at a file in %s: %w", f.local, err)
		}
		// Programs write under a name with a dot before it, until a file is whole.
		if !info.IsDir() && !strings.HasPrefix(info.Name(), ".") {
			files = append(files, &delivery{Entry: ledger.Entry{Name: name, Size: info.Size(), Modified: info.ModTime()}, path: path.Join(f.location, name)})
		}
	}
	return files, nil
}

// hashOfStart returns the SHA-256 of a file's first bytes.
func hashOfStart(ctx context.Context, f folder, d *delivery, size int64) (_ string, err error) {
	var contents io.ReadCloser
	if f.store != nil {
		contents, err = f.store.Open(ctx, d.path)
	} else {
		contents, err = os.DirFS(f.local).Open(d.Name)
	}
	digest := sha256.New()
	if err == nil {
		defer contents.Close()
		_, err = io.Copy(digest, io.LimitReader(contents, size))
	}
	if err != nil {
		return "", message.FileUnreadable.Errorf("cannot read %s: %w", d.path, err)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}
