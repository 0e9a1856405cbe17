package atomicfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Append adds durably to the end of a file, or leaves it as it was. With startNew, it starts a new file.
func Append(path string, startNew bool, write func(io.Writer) error) error {
	f := &File{path: path}
	flags := os.O_WRONLY
	if startNew {
		flags |= os.O_CREATE | os.O_TRUNC
	}

	var err error
	f.temporary, err = os.OpenFile(path, flags, 0o666)
	if err != nil {
		return f.unwritable(err)
	}

	size, err := f.temporary.Seek(0, io.SeekEnd)
	if err != nil {
		_ = f.temporary.Close()
		return f.unwritable(err)
	}

	writeErr := write(f)
	flushErr := f.Flush() // it also closes the file
	err = cmp.Or(writeErr, flushErr)
	if err != nil {
		_ = os.Truncate(path, size) // half a row would spoil the file
	}

	return err
}

// Check says why Create would fail. It leaves no file or folder behind.
func Check(path string) error {
	first := path // of the names that are missing
	for dir := filepath.Dir(first); dir != first; dir = filepath.Dir(first) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		first = dir
	}
	f, err := Create(first)
	if err == nil {
		f.Discard()
	}
	return err
}
