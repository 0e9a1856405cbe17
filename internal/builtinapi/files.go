package builtinapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"time"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// ErrNothingToRead is returned by the Prepare of a source that has no input this time, and need have none. Its stage is skipped.
var ErrNothingToRead = errors.New("there is no file to read")

// FilesPort is the outlet by which a node offers the files that it has read.
var FilesPort = components.Port{Name: "files", Label: "Files read", Files: true, Optional: true}

// FileTracker is the part of a Node that follows a file from the source that reads it to the action that archives it.
type FileTracker interface {
	// TrackFiles is given the files that a source has found, in Prepare. It returns those to pass over, by their paths:
	// a run that never got as far as archiving them has loaded them. If that leaves none, it returns ErrNothingToRead.
	// afterFailure is one of the values of a watermark's after_failure.
	TrackFiles(ctx context.Context, found []File, afterFailure string) (loaded map[string]bool, err error)
	// OfferFile says that a file has been read whole or, by a FileLister, listed or copied.
	OfferFile(file File)

	// MustStay tells a file that lies in the path of one of the run's sources, and that the run has not loaded.
	MustStay(file File) bool
	// WouldReadAgain tells whether a source that reads a file would find it in its new place too.
	WouldReadAgain(from, to File) bool
	// CheckChangeable says why a path must be neither replaced nor removed, as that of the project must not.
	CheckChangeable(path string) error
	// FileRemoved says that a file has been moved or deleted.
	FileRemoved(file File)
	// FileLeft says that a file which was to be moved stays where it is, since its destination is taken.
	FileLeft(file File)
	// IsRepeating tells whether an earlier try of the stage, or attempt at the run, may have done some of its work.
	IsRepeating() bool
}

// FileRemover is an action that moves or deletes files. It is asked as a PathUser is.
type FileRemover interface {
	// Removes has no Path if the input rows name the files.
	Removes() PathUse
}

// FileLister is a step that offers files without reading them. It is asked as a PathUser is.
type FileLister interface {
	Lists() PathUse
}

// File is one version of a file, on this machine or in a store.
type File struct {
	Path       string // absolute, or a URL
	Connection string
	// Subfolder is the folders that a wildcard stood for, each with a slash after it.
	Subfolder string
	Size      int64
	Modified  time.Time
	Version   string
}

// LocalFile describes a file on this machine.
func LocalFile(localPath string, info fs.FileInfo) File {
	absolute, _ := filepath.Abs(localPath) // it fails only without a working directory
	return File{Path: absolute, Size: info.Size(), Modified: info.ModTime(), Version: LocalVersion(info)}
}

// LocalVersion is the Version of a file on this machine.
func LocalVersion(info fs.FileInfo) string {
	return fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())
}

// StoredFile describes an object.
func StoredFile(connection string, object connectors.Object) File {
	version := cmp.Or(object.Version, fmt.Sprintf("%d-%d", object.Size, object.Modified.Unix()))
	return File{Path: object.Path, Connection: connection, Size: object.Size, Modified: object.Modified, Version: version}
}

// Name is the last part of the path.
func (f File) Name() string { return path.Base(filepath.ToSlash(f.Path)) }

// FileSchema is the columns of a row that stands for a file.
func FileSchema() record.Schema {
	text := record.Type{Kind: record.Text}
	return record.Schema{
		{Name: "path", Type: text},
		{Name: "name", Type: text},
		{Name: "size", Type: record.Type{Kind: record.Integer}},
		{Name: "modified", Type: record.Type{Kind: record.TimestampTZ}},
		{Name: "subfolder", Type: text},
		{Name: "connection", Type: text},
		{Name: "version", Type: text},
	}
}

// AppendTo adds the file's row to a batch that has the FileSchema.
func (f File) AppendTo(batch *record.Batch, origin record.Origin) {
	batch.Columns[0].AppendBytes([]byte(f.Path))
	batch.Columns[1].AppendBytes([]byte(f.Name()))
	batch.Columns[2].AppendInt(f.Size)
	batch.Columns[3].AppendInt(f.Modified.UnixMicro())
	batch.Columns[4].AppendBytes([]byte(f.Subfolder))
	batch.Columns[5].AppendBytes([]byte(f.Connection))
	batch.Columns[6].AppendBytes([]byte(f.Version))
	batch.EndRow(origin, nil)
}
