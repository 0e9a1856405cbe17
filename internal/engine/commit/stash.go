package commit

import (
	"io"
	"sync"

	"stevedore/internal/base/tempfile"
)

// stash holds a transaction's finished objects in one temporary file, so that thousands of them need only one descriptor.
type stash struct {
	mu   sync.Mutex
	file *tempfile.File
	size int64
}

// add copies the contents in, and returns the copy.
func (s *stash) add(contents io.Reader) (_ *io.SectionReader, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.file == nil {
		s.file, err = tempfile.New("upload")
		if err != nil {
			return nil, err
		}
	}

	start := s.size
	length, err := io.Copy(s.file, contents)
	s.size += length
	return io.NewSectionReader(s.file, start, length), err
}

func (s *stash) close() {
	if s.file != nil {
		_ = s.file.Close() // its objects have been uploaded or discarded
		s.file = nil
	}
}
