package api

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"stevedore/internal/base/tempfile"
)

// place is where a record came from. Each number counts from 1.
type place struct {
	inputRow     int64 // 0 if no rows are linked
	page, record int64
}

const placeSize = 3 * 8

func (p place) String() string { return fmt.Sprintf("page %d, record %d", p.page, p.record) }

// recordFile gathers the records of all pages as one file of their format. Beside it, it keeps the place of each line.
type recordFile struct {
	text *appendFile
	// head and tail stand around the records, as a header or a root element does.
	head, tail []byte

	mu     sync.Mutex // a place is asked for by whichever node rejects a row
	places *appendFile
}

func newRecordFile() (*recordFile, error) {
	text, err := newAppendFile("records")
	if err != nil {
		return nil, err
	}

	places, err := newAppendFile("places")
	if err != nil {
		text.close()
		return nil, err
	}
	return &recordFile{text: text, places: places}, nil
}

var lineEnd = []byte("\n")

// add writes a record on a line of its own.
func (f *recordFile) add(raw []byte, from place) error {
	if err := f.text.write(raw, lineEnd); err != nil {
		return err
	}
	for range bytes.Count(raw, lineEnd) + 1 {
		if _, err := f.addLine(from); err != nil {
			return err
		}
	}
	return nil
}

// addLine gives a place a new line number, which follows all the others.
func (f *recordFile) addLine(from place) (line int64, err error) {
	var encoded [placeSize]byte
	binary.BigEndian.PutUint64(encoded[0:], uint64(from.inputRow))
	binary.BigEndian.PutUint64(encoded[8:], uint64(from.page))
	binary.BigEndian.PutUint64(encoded[16:], uint64(from.record))

	f.mu.Lock()
	defer f.mu.Unlock()
	err = f.places.write(encoded[:])
	return f.headLines() + f.places.size/placeSize, err
}

func (f *recordFile) headLines() int64 { return int64(bytes.Count(f.head, lineEnd)) }

// placeOf takes a line of the contents.
func (f *recordFile) placeOf(line int64) (place, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var encoded [placeSize]byte
	if _, err := f.places.ReadAt(encoded[:], (line-f.headLines()-1)*placeSize); err != nil {
		return place{}, errTempFile(err)
	}

	number := func(at int) int64 { return int64(binary.BigEndian.Uint64(encoded[at:])) }
	return place{inputRow: number(0), page: number(8), record: number(16)}, nil
}

// fileEnd is how much a recordFile held at some moment.
type fileEnd struct{ text, places int64 }

func (f *recordFile) end() fileEnd { return fileEnd{f.text.size, f.places.size} }

// rewind takes back the records that were added since.
func (f *recordFile) rewind(to fileEnd) error {
	if err := f.text.truncate(to.text); err != nil {
		return err
	}
	return f.places.truncate(to.places)
}

func (f *recordFile) isEmpty() bool { return f.text.size == 0 }

// contents returns the records so far, with the head and the tail.
func (f *recordFile) contents() *io.SectionReader {
	parts := joined{sectionOf(f.head), io.NewSectionReader(f.text, 0, f.text.size), sectionOf(f.tail)}
	return io.NewSectionReader(parts, 0, int64(len(f.head)+len(f.tail))+f.text.size)
}

func (f *recordFile) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.text.close()
	f.places.close()
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// joined reads its parts as one.
type joined []*io.SectionReader

func (parts joined) ReadAt(buffer []byte, offset int64) (filled int, err error) {
	for _, part := range parts {
		n, err := part.ReadAt(buffer[filled:], offset)
		filled += n
		if filled == len(buffer) {
			return filled, nil
		}
		if !errors.Is(err, io.EOF) {
			return filled, err
		}
		offset = max(0, offset-part.Size())
	}
	return filled, io.EOF
}

// appendFile is a temporary file that is written at its end, and read anywhere.
type appendFile struct {
	file   *tempfile.File
	buffer *bufio.Writer
	size   int64
}

func newAppendFile(purpose string) (*appendFile, error) {
	file, err := tempfile.New(purpose)
	if err != nil {
		return nil, errTempFile(err)
	}
	return &appendFile{file: file, buffer: bufio.NewWriterSize(file, 64<<10)}, nil
}

func (f *appendFile) write(parts ...[]byte) error {
	for _, part := range parts {
		if _, err := f.buffer.Write(part); err != nil {
			return errTempFile(err)
		}
		f.size += int64(len(part))
	}
	return nil
}

func (f *appendFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := f.buffer.Flush(); err != nil {
		return 0, errTempFile(err)
	}
	return f.file.ReadAt(buffer, offset)
}

// truncate leaves the later bytes in the file, to be overwritten. No reader goes past the size.
func (f *appendFile) truncate(size int64) error {
	if err := f.buffer.Flush(); err != nil {
		return errTempFile(err)
	}
	if _, err := f.file.Seek(size, io.SeekStart); err != nil {
		return errTempFile(err)
	}
	f.size = size
	return nil
}

func (f *appendFile) close() { _ = f.file.Close() } // it holds only copies
