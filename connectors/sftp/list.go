package sftp

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/dirscan"
)

func objectOf(path string, info fs.FileInfo) connectors.Object {
	return connectors.Object{Path: path, Version: versionOf(info), Size: info.Size(), Modified: info.ModTime().UTC()}
}

// versionOf is all that SFTP tells of a file's contents. Its times are whole seconds.
func versionOf(info fs.FileInfo) string {
	return fmt.Sprintf("%d-%d", info.Size(), info.ModTime().Unix())
}

func (s *store) Stat(ctx context.Context, path string) (object connectors.Object, err error) {
	err = s.do(ctx, reading, path, func(files *session, remote string) error {
		info, err := files.Stat(remote)
		if err != nil {
			return err
		}
		if info.IsDir() {
			return errcode.FileUnreadable.Errorf("%s is a folder; end it in a slash, or add a file name", path)
		}
		object = objectOf(path, info)
		return nil
	})
	return object, err
}

func (s *store) List(ctx context.Context, prefix string) ([]connectors.Object, error) {
	return connectors.Collect(s.Scan(ctx, prefix, true))
}

func (s *store) Scan(ctx context.Context, prefix string, descends bool) iter.Seq2[connectors.Object, error] {
	return func(yield func(connectors.Object, error) bool) {
		folder := prefix[:strings.LastIndex(prefix, "/")+1]
		err := s.do(ctx, listing, folder, func(files *session, remote string) error {
			for entry, err := range dirscan.Files(files, remote+prefix[len(folder):], descends) {
				if err != nil {
					return err
				}
				if !yield(objectOf(folder+entry.Path[len(remote):], entry), nil) {
					break
				}
			}
			return nil
		})
		if err != nil {
			yield(connectors.Object{}, err)
		}
	}
}

func (s *store) StartFolder(ctx context.Context) (folder string, err error) {
	root := "sftp://" + s.settings.host + "/"
	if s.settings.folder != "" {
		return root + s.settings.folder + "/", nil
	}

	err = s.do(ctx, listing, root, func(files *session, _ string) (err error) {
		folder, err = files.Getwd()
		return err
	})
	return strings.TrimSuffix(root+strings.Trim(folder, "/"), "/") + "/", err
}

func (s *store) ListFolder(ctx context.Context, folder string, limit int) (objects []connectors.Object, err error) {
	err = s.do(ctx, listing, folder, func(files *session, remote string) error {
		entries, err := dirscan.Folder(files, remote)
		for _, entry := range entries[:min(limit, len(entries))] {
			objects = append(objects, objectOf(folder+entry.Path[len(remote):], entry))
		}
		return err
	})
	return objects, err
}
