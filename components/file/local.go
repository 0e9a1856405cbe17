package file

import (
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"
)

// localFile is a file on this machine. It is opened by its path each time, until it is pinned.
type localFile struct {
	path   string
	found  fs.FileInfo
	pinned atomic.Pointer[os.File]
}

func (f *localFile) open() (io.ReadCloser, error) {
	if file := f.pinned.Load(); file != nil {
		return section{io.NewSectionReader(file, 0, math.MaxInt64)}, nil
	}
	return os.Open(f.path)
}

// pin holds the file open, so that every later reading is of this one, whatever becomes of its path.
// It fails if the path no longer leads to the file that was found, since some of that may have been read.
func (f *localFile) pin() bool {
	file, err := os.Open(f.path)
	if err != nil {
		return false
	}
	if now, err := file.Stat(); err != nil || !os.SameFile(f.found, now) || !f.pinned.CompareAndSwap(nil, file) {
		_ = file.Close()
		return false
	}
	return true
}

func (f *localFile) unpin() {
	if file := f.pinned.Swap(nil); file != nil {
		_ = file.Close()
	}
}
