// Package atomicfile writes a file under a temporary name, and moves it into place only when told to.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"stevedore/connectors/errcode"
)

// File is a file being written. Commit and Flush are separate so that a database can commit between them.
type File struct {
	path, destination string // they differ if path is a symbolic link
	temporary         *os.File
	flushed           bool

	unsynced int        // bytes
	syncing  sync.Mutex // held during a sync
	syncErr  error      // the system tells of a failed write only once
}

// Create starts a file, and its folder if that is missing.
// It keeps the permissions of a file that it replaces.
func Create(path string) (*File, error) { return create(path, 0o777) }

// CreatePrivate is Create for a file that only its owner may read.
func CreatePrivate(path string) (*File, error) { return create(path, 0o600) }

func create(path string, allowed fs.FileMode) (*File, error) {
	f := &File{path: path, destination: path}
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return nil, f.unwritable(errors.New("it is not an ordinary file"))
		}
		mode = info.Mode().Perm()
		f.destination, err = filepath.EvalSymlinks(path)
		if err != nil {
			return nil, f.unwritable(err)
		}
	}

	dir, name := filepath.Split(f.destination)
	err := os.MkdirAll(cmp.Or(dir, "."), 0o777)
	if err == nil {
		// The name keeps its ending, which says what format it holds.
		f.temporary, err = os.OpenFile(dir+".tmp-"+rand.Text()[:8]+"-"+name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&allowed)
	}

	if err != nil {
		return nil, f.unwritable(err)
	}

	return f, nil
}

// WriteFile replaces a file's contents whole, or not at all.
func WriteFile(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}

// Move finishes a Commit that was cut off, given the file's TemporaryPath and Path.
func Move(temporary, path string) error {
	f := &File{path: path, destination: path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		f.destination = target
	}
	return f.unwritable(os.Rename(temporary, f.destination))
}

// Path returns where the file will be.
func (f *File) Path() string { return f.path }

// TemporaryPath returns where it is until then.
func (f *File) TemporaryPath() string { return f.temporary.Name() }

// Write syncs a long file in the background as it grows, so that Flush has little left to wait for.
func (f *File) Write(data []byte) (int, error) {
	const syncBytes = 8 << 20
	n, err := f.temporary.Write(data)
	f.unsynced += n
	if f.unsynced >= syncBytes && f.syncing.TryLock() {
		f.unsynced = 0
		go func() {
			defer f.syncing.Unlock()
			err := f.temporary.Sync()
			if f.syncErr == nil {
				f.syncErr = err
			}
		}()
	}

	return n, f.unwritable(err)
}

// Flush makes the contents durable and ends the writing.
func (f *File) Flush() error {
	if f.flushed {
		return nil
	}
	f.flushed = true
	f.syncing.Lock()
	defer f.syncing.Unlock()
	syncErr := f.temporary.Sync()
	closeErr := f.temporary.Close()
	return f.unwritable(cmp.Or(f.syncErr, syncErr, closeErr))
}

// Commit moves the file into place.
func (f *File) Commit() error {
	if err := f.Flush(); err != nil {
		return err
	}
	return f.unwritable(os.Rename(f.temporary.Name(), f.destination))
}

// CommitDurably is Commit, and also waits until a power cut could not undo the move.
func (f *File) CommitDurably() error {
	if err := f.Commit(); err != nil {
		return err
	}
	SyncFolderOf(f.destination)
	return nil
}

// SyncFolderOf waits until a power cut could not take a file's name away.
func SyncFolderOf(path string) {
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // some file systems cannot sync a folder
		_ = folder.Close()
	}
}

// Discard removes the file, unless it has been committed.
func (f *File) Discard() {
	_ = f.temporary.Close()
	_ = os.Remove(f.temporary.Name())
}

func (f *File) unwritable(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err // its path is the temporary one, which would only confuse
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return errcode.FileUnwritable.Errorf("cannot write %s: %w", f.path, err)
}
