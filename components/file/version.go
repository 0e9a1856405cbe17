package file

import (
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"

	"stevedore/connectors/errcode"
)

// This file sees to it that every reading of a file is of the same contents.

var errChanged = errcode.FileChanged.Errorf(
	"it changed while it was being read, so its rows may be of two versions; run again once the file is complete")

// fileVersion is what tells one version of a file from another.
type fileVersion struct {
	size, modified int64
	inode          uint64
	// touched is the time of any change, even one that puts the old time of modification back. Renaming and chmod move it too.
	touched int64
}

func versionOf(info fs.FileInfo) fileVersion {
	s := fileVersion{size: info.Size(), modified: info.ModTime().UnixNano()}
	s.inode, s.touched = inodeOf(info)
	return s
}

// localFile is a file on this machine. It is opened by its path for each pass, unless it is held open.
type localFile struct {
	path  string
	found fileVersion
	held  atomic.Pointer[os.File]
}

// statter is an open file of this machine.
type statter interface {
	io.ReaderAt
	Stat() (fs.FileInfo, error)
}

// heldFile is one pass over a file that is held open. Closing it leaves the file open for the next.
type heldFile struct {
	section
	file *os.File
}

func (f heldFile) Stat() (fs.FileInfo, error) { return f.file.Stat() }

func (f *localFile) open() (io.ReadCloser, error) {
	if file := f.held.Load(); file != nil {
		return heldFile{section: section{io.NewSectionReader(file, 0, math.MaxInt64)}, file: file}, nil
	}
	return os.Open(f.path)
}

// ReadAt is for an archive, whose members are read at many times. It opens the file each time, since there may be very many.
func (f *localFile) ReadAt(buffer []byte, offset int64) (int, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()

	n, err := file.ReadAt(buffer, offset)
	if changed := f.checkUnchanged(file, nil, nil); changed != nil {
		return 0, changed
	}
	return n, err
}

// holdOpen has every later pass read this very file, whatever becomes of its path.
// It fails if the path no longer leads to the file that was found, since some of that may have been read.
func (f *localFile) holdOpen() bool {
	file, err := os.Open(f.path)
	if err != nil {
		return false
	}
	now, err := file.Stat()
	if err != nil || versionOf(now) != f.found || !f.held.CompareAndSwap(nil, file) {
		_ = file.Close()
		return false
	}
	return true
}

func (f *localFile) close() {
	if file := f.held.Swap(nil); file != nil {
		_ = file.Close()
	}
}

// checkUnchanged is for the end of a reading. With the checksum of all that was read,
// it also finds an overwrite that kept the size and the time.
func (f *localFile) checkUnchanged(file statter, read *checksum, p *pass) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}

	now := versionOf(info)
	switch {
	case now.size != f.found.size || now.modified != f.found.modified || now.inode != f.found.inode:
		return errChanged
	case now.touched == f.found.touched || read == nil:
		return nil
	}

	again := newChecksum()
	if _, err := io.Copy(again, stoppable{io.NewSectionReader(file, 0, now.size), p}); err != nil {
		return err
	} else if again.String() != read.String() {
		return errChanged
	}

	return nil
}
