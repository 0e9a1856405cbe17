package file

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/formats"
	"stevedore/internal/formats/extrarows"
	"stevedore/internal/formats/xmlfile"
)

// source is one file of the input, or one member of an archive.
type source struct {
	file        *inputFile
	name        string     // the origin of its rows
	local       *localFile // nil unless it is a whole file on this machine
	open        func() (io.ReadCloser, error)
	size        int64
	compression string
	encoding    encoding.Encoding // nil for UTF-8
	partitions  []wildcard.Partition
	// markedEncoding is the one that its byte order mark names, if it has one.
	markedEncoding string

	formats.Head
	hasNames  bool
	keysApart []string        // as in jsonl.Layout
	nullKeys  []string        // the same
	xml       *xmlfile.Layout // nil unless it is XML
	rowLayout rowLayout
	group     *fileGroup
	footer    int
	extraRows string // the policy for them; empty where a program laid the file out
	// withRows calls use with the rows from the first.
	withRows func(p *pass, use func(formats.Reader) error) error

	read components.InputFile // set once its rows have been given
}

// storesNumbers tells a format that has numbers apart from text.
func (s *source) storesNumbers() bool { return s.rowLayout.JSON != nil || s.rowLayout.List != nil }

// pass is one reading of a source.
type pass struct {
	position int64        // in the bytes as they are stored
	hash     *checksum    // of all of them, if set
	size     int64        // how many it hashed
	limit    int64        // if set, the bytes after this many are left out
	stopped  func() error // if set, ends a pass that gives no rows to stop at
}

func (p *pass) check() error {
	if p.stopped == nil {
		return nil
	}
	return p.stopped()
}

// stoppable is for what a pass does not count, such as unpacked bytes, of which a few stored ones can give gigabytes.
type stoppable struct {
	io.Reader
	pass *pass
}

func (s stoppable) Read(buffer []byte) (int, error) {
	if err := s.pass.check(); err != nil {
		return 0, err
	}
	return s.Reader.Read(buffer)
}

func (p *pass) Write(stored []byte) (int, error) {
	if err := p.check(); err != nil {
		return 0, err
	}
	p.position += int64(len(stored))
	if p.hash != nil {
		p.size += int64(len(stored))
		return p.hash.Write(stored)
	}
	return len(stored), nil
}

func (s *source) explain(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
		if !errors.Is(err, fs.ErrPermission) { // which is no passing fault
			s.file.transferFailed.Store(true)
		}
	}
	switch {
	case err == nil:
		return nil
	case errcode.Of(err) != errcode.Unexpected:
		return fmt.Errorf("%s: %w", s.name, err)
	case s.compression == formats.Gzip, s.compression == formats.Zstd:
		return errcode.FileUnreadable.Errorf("cannot read %s as %s: %w", s.name, s.compression, err)
	}
	return errcode.FileUnreadable.Errorf("cannot read %s: %w", s.name, err)
}

// hasKeys tells a format in which a record leaves out the columns for which it has no value.
func (s *source) hasKeys() bool { return s.rowLayout.JSON != nil || s.rowLayout.XML != nil }

// withFile calls use with the file as it is stored, and then checks that it is still the one that was found.
// A change is the likelier cause of any fault in reading it, so that is reported first.
func (s *source) withFile(p *pass, use func(io.Reader) error) error {
	file, err := s.open()
	if err != nil {
		return err
	}
	defer file.Close()

	err = use(file)
	local, isLocal := file.(statter)
	if !isLocal || p.limit > 0 { // such a pass has compared the checksum already
		return err
	}

	read := p.hash
	if err != nil { // it is of only a part
		read = nil
	}

	return cmp.Or(s.local.checkUnchanged(local, read, p), err)
}

// withBytes calls use with the file's contents, unpacked.
func (s *source) withBytes(p *pass, use func(*bufio.Reader) error) error {
	return s.withFile(p, func(file io.Reader) error { return s.unpack(file, p, use) })
}

// The stored bytes are read in blocks that are large enough for the checksum to take them on another core.
const storedBufferSize, bufferSize = 256 << 10, 64 << 10

// buffers spares the garbage collector where there are very many small files.
var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, storedBufferSize) }}

func (s *source) unpack(file io.Reader, p *pass, use func(*bufio.Reader) error) error {
	stored := buffers.Get().(*bufio.Reader)
	defer buffers.Put(stored)
	file = io.LimitReader(file, cmp.Or(p.limit, math.MaxInt64))
	// A MultiReader keeps to the first end that it meets, so bytes that are added later are not hashed without being parsed.
	stored.Reset(io.TeeReader(io.MultiReader(file), p))
	contents := stored
	if s.compression != formats.Uncompressed {
		unpacked, err := formats.Decompress(stored, s.compression)
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		if err != nil {
			return err
		}
		defer unpacked.Close()
		contents = bufio.NewReaderSize(stoppable{unpacked, p}, bufferSize)
	}

	if _, err := contents.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}

	err := use(contents)
	if err == nil && p.hash != nil {
		_, err = stored.WriteTo(io.Discard)
	}

	return err
}

// withText calls use with the file's contents as UTF-8.
func (s *source) withText(p *pass, use func(io.Reader) error) error {
	return s.withBytes(p, func(contents *bufio.Reader) error {
		decoder := cmp.Or(s.encoding, encoding.Nop).NewDecoder()
		return use(transform.NewReader(contents, unicode.BOMOverride(decoder)))
	})
}

// withAccess calls use with a file whose index comes last. One that is packed or in a store is first copied to the temporary folder.
func (s *source) withAccess(p *pass, use func(io.ReaderAt, int64) error) error {
	return s.withFile(p, func(file io.Reader) error { return s.access(file, p, use) })
}

func (s *source) access(file io.Reader, p *pass, use func(io.ReaderAt, int64) error) error {
	contents, isLocal := file.(io.ReaderAt)
	size := s.size
	if s.compression != formats.Uncompressed || !isLocal {
		unpacked, err := formats.Decompress(io.TeeReader(file, p), s.compression)
		if err != nil {
			return err
		}
		defer unpacked.Close()
		copied, err := copyToTemp(stoppable{unpacked, p})
		if err != nil {
			return err
		}
		defer copied.Close()
		contents = copied
		size = copied.size
	} else if p.hash != nil {
		if _, err := io.Copy(p, file); err != nil {
			return err
		}
	}

	p.position = 0
	return use(progressReader{contents, p, float64(s.size) / float64(max(1, size))}, size)
}

// progressReader tells a pass how far a file has been read.
type progressReader struct {
	io.ReaderAt
	pass  *pass
	scale float64
}

func (t progressReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := t.pass.check(); err != nil {
		return 0, err
	}
	t.pass.position += int64(float64(len(buffer)) * t.scale)
	return t.ReaderAt.ReadAt(buffer, offset)
}

// tempCopy is a copy in the temporary folder.
type tempCopy struct {
	*tempfile.File
	size int64
}

func copyToTemp(contents io.Reader) (copied tempCopy, err error) {
	err = copied.append(contents)
	if err != nil && copied.File != nil {
		_ = copied.Close()
	}
	return copied, err
}

// append makes the file if there is none yet.
func (c *tempCopy) append(contents io.Reader) (err error) {
	if c.File == nil {
		c.File, err = tempfile.New("input")
		if err != nil {
			return errTempCopy(err)
		}
	}

	added, err := io.Copy(c.File, contents)
	c.size += added
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == c.Name() {
		return errTempCopy(failure.Err)
	}
	return err
}

func errTempCopy(cause error) error {
	return errcode.SpillFailed.Errorf("cannot keep a copy in the temporary folder (set TMPDIR to use another): %s", cause.Error())
}

// copyRows gives a sink the rows of data, and returns what it has left out. An error of the sink's own comes back as it is.
func (s *source) copyRows(p *pass, to formats.Sink) (omitted formats.Omissions, err error) {
	last := &errorSink{Sink: to}
	err = s.withRows(p, func(rows formats.Reader) error {
		own, sink := rows.Omitted(), formats.Sink(last)
		if s.extraRows != "" {
			options := extrarows.Options{Head: s.Head, Policy: s.extraRows, Omitted: own}
			options.Reread = func(to formats.Sink) error {
				return s.withRows(&pass{limit: p.limit, stopped: p.stopped}, func(rows formats.Reader) error {
					return formats.Copy(formats.WithoutFooter(to, s.footer, rows.Omitted()), rows)
				})
			}
			sink = extrarows.NewFilter(sink, options)
		}
		defer func() { omitted = *own }()
		return formats.Copy(formats.WithoutFooter(sink, s.footer, own), rows)
	})
	if last.err != nil && !errors.Is(err, errChanged) {
		return omitted, last.err
	}

	return omitted, s.explain(err)
}

// errorSink remembers its sink's error, to tell it from a fault of the file.
type errorSink struct {
	formats.Sink
	err error
}

func (l *errorSink) Row(row *formats.Row) error {
	l.err = l.Sink.Row(row)
	return l.err
}

func (l *errorSink) Block(block *formats.Block) error {
	l.err = l.Sink.Block(block)
	return l.err
}
