// Package ziparchive lists the members of a zip archive and reads them, within limits. It writes none of them to disk.
package ziparchive

import (
	"archive/zip"
	"bufio"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/charmap"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
)

// The limits of an archive.
const (
	MaxMembers       = 100_000
	MaxUnpackedBytes = 100 << 30
	// Members that unpack to more than ratioFreeBytes may be at most maxRatio times the archive's size. Real data stays far below that.
	maxRatio, ratioFreeBytes = 200, 1 << 30

	maxDirectoryBytes = 32 << 20
)

// Archive is a zip whose directory has been read.
type Archive struct {
	Members []Member // its files, in the order of their names
	size    int64
}

// Member is one file of an archive.
type Member struct {
	Name       string // with slashes, in UTF-8
	Partitions []wildcard.Partition
	file       *zip.File
}

var errTooManyMembers = errcode.FileLayout.Errorf("it has more than %s members, or their list is longer than %s; unzip it, or split it",
	humanize.Comma(MaxMembers), humanize.IBytes(maxDirectoryBytes))

// directoryReader refuses a long directory, which archive/zip would hold whole before its members could be counted.
type directoryReader struct {
	io.ReaderAt
	read   int
	isDone bool
}

func (r *directoryReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if !r.isDone {
		r.read += len(buffer)
	}
	if r.read > maxDirectoryBytes {
		return 0, errTooManyMembers
	}
	return r.ReaderAt.ReadAt(buffer, offset)
}

// Open reads an archive's directory.
func Open(contents io.ReaderAt, size int64) (*Archive, error) {
	limited := &directoryReader{ReaderAt: contents}
	directory, err := zip.NewReader(limited, size)
	limited.isDone = true
	switch {
	case errors.Is(err, zip.ErrFormat), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return nil, errcode.FileUnreadable.Errorf(
			"it has no list of members at its end, so it is cut short, is one part of several, or is no zip archive")
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // the names are checked below
		return nil, err
	case len(directory.File) > MaxMembers:
		return nil, errTooManyMembers
	}

	directory.RegisterDecompressor(zip.Deflate, inflate)
	a := &Archive{size: size}
	for _, file := range directory.File {
		name := nameOf(file)
		if slices.Contains(strings.Split(name, "/"), "..") {
			return nil, errcode.FileLayout.Errorf("its member %q points outside the archive; have it made without .. in the names", name)
		}
		if !strings.HasSuffix(name, "/") && !file.Mode().IsDir() {
			a.Members = append(a.Members, Member{Name: path.Clean("/" + name)[1:], file: file})
		}
	}

	slices.SortStableFunc(a.Members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return a, nil
}

// inflate reads in large blocks, since each read of an archive may open its file.
func inflate(packed io.Reader) io.ReadCloser {
	size := int64(256 << 10)
	if section, ok := packed.(*io.SectionReader); ok {
		size = min(size, section.Size())
	}
	return flate.NewReader(bufio.NewReaderSize(packed, int(size)))
}

// nameOf takes a name that is not UTF-8 for one in the code page that the zip format prescribes.
func nameOf(file *zip.File) string {
	name := file.Name
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // every byte is a character
	}
	return strings.NewReplacer(`\`, "/", "\x00", "\uFFFD").Replace(name)
}

// IsOfficeFile tells a workbook or a like document, which is a zip too.
func (a *Archive) IsOfficeFile() bool {
	return slices.ContainsFunc(a.Members, func(m Member) bool { return m.Name == "[Content_Types].xml" })
}

// Match returns the members that fit a pattern, without those that macOS adds. A pattern with no slash fits in any folder.
func (a *Archive) Match(pattern string) (members []Member) {
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}

	parsed := wildcard.Parse(strings.TrimPrefix(pattern, "/"))
	for _, member := range a.Members {
		below, isBelow := strings.CutPrefix(member.Name, parsed.Root)
		partitions, fits := parsed.Match(below)
		if isBelow && fits && !strings.HasPrefix(member.Name, "__MACOSX/") {
			member.Partitions = partitions
			members = append(members, member)
		}
	}
	return members
}

// Check refuses members that cannot be read, or are too large together. It goes by their stated sizes, which reading enforces.
func (a *Archive) Check(members []Member) error {
	var unpacked uint64
	for i, member := range members {
		if i > 0 && members[i-1].Name == member.Name {
			return errcode.FileLayout.Errorf("it has two members named %s, and either may be the right one; have it made anew",
				member.Name)
		}
		if err := member.check(); err != nil {
			return err
		}
		unpacked += min(member.file.UncompressedSize64, MaxUnpackedBytes+1)
	}

	switch {
	case unpacked > MaxUnpackedBytes:
		return errcode.FileLayout.Errorf("it unpacks to more than %s; choose fewer members, or unzip it", humanize.IBytes(MaxUnpackedBytes))
	case unpacked > ratioFreeBytes && unpacked/maxRatio > uint64(a.size):
		return errcode.FileLayout.Errorf("it unpacks to %s, which is more than %d times its size; if you trust it, unzip it",
			humanize.IBytes(unpacked), maxRatio)
	}
	return nil
}

var methodNames = map[uint16]string{9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "zstd", 95: "xz", 98: "PPMd"}

func (m Member) check() error {
	const encrypted = 1
	switch method := m.file.Method; {
	case m.file.Flags&encrypted != 0:
		return errcode.FileLayout.Errorf("its member %s is encrypted; unzip it with its password first", m.Name)
	case m.file.Mode()&fs.ModeSymlink != 0:
		return errcode.FileLayout.Errorf("its member %s is a link, which holds no data; set members to leave it out", m.Name)
	case method != zip.Store && method != zip.Deflate:
		name := methodNames[method]
		if name == "" {
			name = "an unknown method"
		}
		return errcode.FileLayout.Errorf("its member %s is compressed with %s, and only Deflate can be read; unzip it first", m.Name, name)
	}
	return nil
}

// Size is that of the unpacked contents.
func (m Member) Size() int64 { return int64(m.file.UncompressedSize64) }

// Open returns the contents. At their end it fails unless they have their checksum and their stated size.
func (m Member) Open() (io.ReadCloser, error) {
	contents, err := m.file.Open()
	if err != nil {
		return nil, explainDamage(err)
	}
	return memberReader{contents}, nil
}

type memberReader struct{ io.ReadCloser }

func (r memberReader) Read(buffer []byte) (int, error) {
	n, err := r.ReadCloser.Read(buffer)
	return n, explainDamage(err)
}

func explainDamage(err error) error {
	_, isCorrupt := errors.AsType[flate.CorruptInputError](err)
	if isCorrupt || errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errcode.FileUnreadable.Errorf("the archive is damaged (%s); have it sent again", err.Error())
	}
	return err
}
