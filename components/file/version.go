package file

import (
	"io"
	"io/fs"
	"os"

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

// localFile is a file on this machine. It is opened by its path for each pass.
type localFile struct {
	path  string
	found fileVersion
}

// statter is an open file of this machine.
type statter interface {
	io.ReaderAt
	Stat() (fs.FileInfo, error)
}

func (f *localFile) open() (io.ReadCloser, error) { return os.Open(f.path) }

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
