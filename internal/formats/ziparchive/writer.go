package ziparchive

import (
	"archive/zip"
	"io"
	"time"

	"github.com/klauspost/compress/flate"
)

// NewWriter starts an archive of one member. Closing the result completes the archive, and leaves out open.
func NewWriter(out io.Writer, member string) (io.WriteCloser, error) {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(packed io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(packed, flate.DefaultCompression)
	})

	header := &zip.FileHeader{Name: member, Method: zip.Deflate, Modified: time.Now()}
	header.SetMode(0o644)
	contents, err := archive.CreateHeader(header)
	return memberWriter{contents, archive}, err
}

type memberWriter struct {
	io.Writer
	io.Closer
}
