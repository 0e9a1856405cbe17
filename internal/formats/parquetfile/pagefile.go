package parquetfile

import (
	"io"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
)

// pageFile keeps the pages of a large row group in a temporary file, until they can be written column by column.
type pageFile struct {
	file   *tempfile.File
	size   int64
	buffer [32 << 10]byte
}

// extent is a part of that file.
type extent struct{ start, size int64 }

func newPageFile() (*pageFile, error) {
	file, err := tempfile.New("pages")
	if err != nil {
		return nil, spillFailed(err)
	}
	return &pageFile{file: file}, nil
}

func spillFailed(err error) error {
	return errcode.SpillFailed.Errorf("cannot keep Parquet pages in the temporary folder (set TMPDIR to use another): %w", err)
}

func (f *pageFile) add(pages []byte) (extent, error) {
	added := extent{f.size, int64(len(pages))}
	if _, err := f.file.WriteAt(pages, f.size); err != nil {
		return extent{}, spillFailed(err)
	}
	f.size += added.size
	return added, nil
}

func (f *pageFile) copyTo(out io.Writer, part extent) error {
	_, err := io.CopyBuffer(out, io.NewSectionReader(f.file, part.start, part.size), f.buffer[:])
	return err
}

func (f *pageFile) close() {
	_ = f.file.Close() // it has only been scratch
}
