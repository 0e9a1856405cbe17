package formats

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// The formats, as scripts name them.
const (
	CSV        = "csv"
	FixedWidth = "fixed"
	JSON       = "json"
	JSONLines  = "jsonl"
	XML        = "xml"
	Excel      = "xlsx"
	Parquet    = "parquet"
)

// The compressions, as scripts name them.
const (
	Uncompressed = "none"
	Gzip         = "gzip"
	Zstd         = "zstd"
	Zip          = "zip" // an archive, for which there is package ziparchive
)

var (
	formatByEnding = map[string]string{
		".csv": CSV, ".tsv": CSV, ".tab": CSV, ".psv": CSV, ".txt": CSV, ".json": JSON, ".jsonl": JSONLines, ".ndjson": JSONLines,
		".xlsx": Excel, ".xlsm": Excel, ".parquet": Parquet, ".pq": Parquet, ".xml": XML,
	}
	delimiterByEnding   = map[string]string{".tsv": "\t", ".tab": "\t", ".psv": "|"}
	compressionByEnding = map[string]string{".gz": Gzip, ".gzip": Gzip, ".zst": Zstd, ".zstd": Zstd, ".zip": Zip}
)

// Naming is what a file's name says about it.
type Naming struct {
	Ending      string // in lower case, before that of any compression
	Format      string // empty if the ending is not known
	Compression string
	Delimiter   string // empty for .csv, which is used for any
}

// NamingOf reads a path's endings.
func NamingOf(path string) Naming {
	path = strings.ToLower(path)
	n := Naming{Ending: filepath.Ext(path), Compression: Uncompressed}
	if compression := compressionByEnding[n.Ending]; compression != "" {
		n.Ending = filepath.Ext(strings.TrimSuffix(path, n.Ending))
		n.Compression = compression
	}
	n.Format = formatByEnding[n.Ending]
	n.Delimiter = delimiterByEnding[n.Ending]
	return n
}

// Decompress reads through a compression. Closing the result leaves the compressed reader open.
func Decompress(compressed io.Reader, compression string) (io.ReadCloser, error) {
	switch compression {
	case Gzip:
		return gzip.NewReader(compressed)
	case Zstd:
		const widestWindow = 256 << 20 // twice what zstd --long takes by default
		decoder, err := zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(widestWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(compressed), nil
}

// Compress writes through a compression. Closing the result completes it, and leaves out open.
func Compress(out io.Writer, compression string) (io.WriteCloser, error) {
	switch compression {
	case Gzip:
		return gzip.NewWriter(out), nil
	case Zstd:
		return zstd.NewWriter(out, zstd.WithEncoderConcurrency(1))
	}
	return nopWriteCloser{out}, nil
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }
