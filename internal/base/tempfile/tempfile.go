// Package tempfile makes temporary files that do not outlive the process, even if it is killed.
package tempfile

import "os"

// File is an open file in the temporary folder. Close deletes it.
type File struct{ *os.File }

// New creates a file. The purpose, such as "sort", becomes a part of its name.
func New(purpose string) (*File, error) {
	file, err := os.CreateTemp("", "stevedore-"+purpose+"-")
	if err != nil {
		return nil, err
	}

	// The system frees a file with no name when the process ends. Windows refuses to remove an open file, so Close tries again.
	_ = os.Remove(file.Name())
	return &File{file}, nil
}

// Close closes the file and deletes it.
func (f *File) Close() error {
	err := f.File.Close()
	_ = os.Remove(f.Name())
	return err
}
