// Package writers picks the writer for a file.
package writers

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/jsonl"
	"stevedore/internal/formats/parquetfile"
	"stevedore/internal/formats/xlsx"
	"stevedore/internal/formats/ziparchive"
)

// Formats are the names of the formats that can be written.
var Formats = []string{formats.CSV, formats.JSONLines, formats.JSON, formats.Excel, formats.Parquet}

// FormatOf returns the format that a file's ending stands for.
func FormatOf(path string) (string, error) {
	naming := formats.NamingOf(path)
	if slices.Contains(Formats, naming.Format) && naming.Ending != ".xlsm" {
		return naming.Format, nil
	}
	if naming.Format == "" && naming.Compression == formats.Zip {
		return formats.CSV, nil
	}
	return "", errcode.InvalidProperty.Errorf(
		"the ending of %s does not say what to write; use .csv, .tsv, .jsonl, .json, .xlsx or .parquet", path)
}

// NewWriter returns a writer of one of the Formats, compressed if the path's ending says so.
// The options apply to csv, whose delimiter follows the path if it is empty.
func NewWriter(out io.Writer, path, format string, schema record.Schema, options delimited.WriteOptions) (formats.Writer, error) {
	naming := formats.NamingOf(path)
	compressor, err := compress(out, path, format)
	if err != nil {
		return nil, err
	}

	w := compressedWriter{compressor: compressor}
	switch format {
	case formats.JSONLines, formats.JSON:
		w.Writer = jsonl.NewWriter(compressor, schema, format == formats.JSON)
	case formats.Excel:
		w.Writer, err = xlsx.NewWriter(compressor, schema, xlsx.DefaultSheet)
	case formats.Parquet:
		w.Writer, err = parquetfile.NewWriter(compressor, schema)
	default:
		options.Delimiter = cmp.Or(options.Delimiter, naming.Delimiter, ",")
		w.Writer = delimited.NewWriter(compressor, schema, options)
	}

	return w, err
}

// compress names an archive's one member after the archive: both orders.zip and orders.csv.zip hold orders.csv.
func compress(out io.Writer, path, format string) (io.WriteCloser, error) {
	naming := formats.NamingOf(path)
	if naming.Compression != formats.Zip {
		return formats.Compress(out, naming.Compression)
	}

	member := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if naming.Format == "" {
		member += "." + format
	}
	return ziparchive.NewWriter(out, member)
}

type compressedWriter struct {
	formats.Writer
	compressor io.Closer
}

func (w compressedWriter) Close() error {
	writerErr := w.Writer.Close()
	compressorErr := w.compressor.Close()
	return cmp.Or(writerErr, compressorErr)
}
