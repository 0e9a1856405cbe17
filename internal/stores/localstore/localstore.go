// Package localstore makes this machine's folders a connectors.Store, so that a file action need not tell them from the others.
package localstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/base/dirscan"
	"stevedore/internal/builtinapi"
)

// Store takes absolute paths.
type Store struct{}

var (
	_ connectors.Store   = Store{}
	_ connectors.Creator = Store{}
	_ connectors.Renamer = Store{}
)

// Check has nothing to try.
func (Store) Check(context.Context) (string, error) { return "this machine", nil }

func objectOf(path string, info fs.FileInfo) connectors.Object {
	return connectors.Object{Path: path, Version: builtinapi.LocalVersion(info), Size: info.Size(), Modified: info.ModTime()}
}

func errReading(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errcode.FileNotFound.Errorf("%s does not exist; check the path", path)
	}
	return errcode.FileUnreadable.Errorf("cannot read %s: %w", path, withoutPath(err))
}

func errWriting(path string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return errcode.FileExists.Errorf("%s exists already", path)
	}
	return errcode.FileUnwritable.Errorf("cannot write %s: %w", path, withoutPath(err))
}

func withoutPath(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

// List implements connectors.Store.
func (s Store) List(ctx context.Context, prefix string) ([]connectors.Object, error) {
	return connectors.Collect(s.Scan(ctx, prefix, true))
}

// Scan implements connectors.Store. Its paths have slashes.
func (Store) Scan(ctx context.Context, prefix string, descends bool) iter.Seq2[connectors.Object, error] {
	return func(yield func(connectors.Object, error) bool) {
		for entry, err := range dirscan.Files(tree{}, filepath.ToSlash(prefix), descends) {
			if ctx.Err() != nil {
				yield(connectors.Object{}, ctx.Err())
				return
			}
			if err != nil {
				yield(connectors.Object{}, errReading(filepath.Dir(prefix), err))
				return
			}
			if !yield(objectOf(entry.Path, entry), nil) {
				return
			}
		}
	}
}

type tree struct{}

func (tree) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
func (tree) RealPath(path string) (string, error)  { return filepath.EvalSymlinks(path) }

func (tree) ReadDir(path string) ([]fs.FileInfo, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdir(0)
}

// Stat implements connectors.Store.
func (Store) Stat(_ context.Context, path string) (connectors.Object, error) {
	info, err := os.Stat(path)
	if err != nil {
		return connectors.Object{}, errReading(path, err)
	}
	if !info.Mode().IsRegular() {
		return connectors.Object{}, errcode.FileUnreadable.Errorf("%s is a folder or a device, and no file", path)
	}
	return objectOf(path, info), nil
}

// Open implements connectors.Store.
func (Store) Open(ctx context.Context, object connectors.Object, offset int64) (io.ReadCloser, error) {
	file, err := os.Open(object.Path)
	if err != nil {
		return nil, errReading(object.Path, err)
	}

	r := &reader{ctx: ctx, file: file, object: object}
	_, err = file.Seek(offset, io.SeekStart)
	if err == nil {
		err = r.checkVersion()
	}
	if err != nil {
		_ = file.Close() // it has not been read
		return nil, err
	}
	return r, nil
}

// reader fails at the end of a file that has changed meanwhile.
type reader struct {
	ctx    context.Context
	file   *os.File
	object connectors.Object
}

func (r *reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}

	n, err := r.file.Read(p)
	if err == nil {
		return n, nil
	}
	if !errors.Is(err, io.EOF) {
		return n, errReading(r.object.Path, err)
	}
	if err := r.checkVersion(); err != nil {
		return n, err
	}
	return n, io.EOF
}

func (r *reader) checkVersion() error {
	info, err := r.file.Stat()
	if err != nil {
		return errReading(r.object.Path, err)
	}
	if builtinapi.LocalVersion(info) != r.object.Version {
		return errcode.FileChanged.Errorf("%s changed while it was being read; run again once the file is complete", r.object.Path)
	}
	return nil
}

func (r *reader) Close() error { return r.file.Close() }

// Put implements connectors.Store.
func (Store) Put(ctx context.Context, path string, contents io.Reader) error {
	return write(ctx, path, contents, (*atomicfile.File).CommitDurably)
}

// Create implements connectors.Creator.
func (Store) Create(ctx context.Context, path string, contents io.Reader) error {
	return write(ctx, path, contents, func(file *atomicfile.File) error {
		err := renameIfFree(file.TemporaryPath(), path)
		if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}

		if _, err := os.Lstat(path); err == nil { // on a disk with no hard links, the look and the rename are two steps
			return errWriting(path, fs.ErrExist)
		}
		return file.CommitDurably()
	})
}

func write(ctx context.Context, path string, contents io.Reader, publish func(*atomicfile.File) error) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()

	if _, err := io.Copy(file, contents); err != nil {
		return err
	}
	if err := file.Flush(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return publish(file)
}

// Rename implements connectors.Renamer. A symbolic link is copied, since a relative one would lead nowhere from another folder.
func (Store) Rename(_ context.Context, from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return errReading(from, err)
	}
	if !info.Mode().IsRegular() {
		return errors.ErrUnsupported
	}

	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return errWriting(to, err)
	}
	return renameIfFree(from, to)
}

// renameIfFree makes a link first, which fails if the path is taken. A rename would replace what is there.
func renameIfFree(from, to string) error {
	err := os.Link(from, to)
	if errors.Is(err, fs.ErrExist) {
		return errWriting(to, err)
	}
	if err != nil { // it is on another disk, or on one with no hard links
		return errors.ErrUnsupported
	}

	atomicfile.SyncFolderOf(to)
	return remove(from)
}

// Delete implements connectors.Store.
func (Store) Delete(_ context.Context, paths []string) error {
	for _, path := range paths {
		if err := remove(path); err != nil {
			return err
		}
	}
	return nil
}

func remove(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errcode.FileUnwritable.Errorf("cannot delete %s: %w", path, withoutPath(err))
	}
	return nil
}
