// Package output picks the writer for a file.
package output

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/jsonl"
	"stevedore/internal/formats/workbook"
	"stevedore/internal/message"
)

// Formats are the names of the formats that can be written.
var Formats = []string{"csv", "jsonl", "xlsx"}

var byEnding = map[string]string{".csv": "csv", ".tsv": "csv", ".txt": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".xlsx": "xlsx"}

// FormatOf returns the format that a file's ending stands for.
func FormatOf(path string) (string, error) {
	if format := byEnding[strings.ToLower(filepath.Ext(path))]; format != "" {
		return format, nil
	}
	return "", message.InvalidProperty.Errorf("the ending of %s does not say what to write; use .csv, .tsv, .jsonl or .xlsx", path)
}

// NewWriter returns a writer of one of the Formats. The options apply to csv, whose delimiter follows the path if it is empty.
func NewWriter(out io.Writer, path, format string, schema record.Schema, options delimited.WriteOptions) (formats.Writer, error) {
	switch format {
	case "jsonl":
		return jsonl.NewWriter(out, schema), nil
	case "xlsx":
		return workbook.NewWriter(out, schema)
	}
	if strings.EqualFold(filepath.Ext(path), ".tsv") {
		options.Delimiter = cmp.Or(options.Delimiter, "\t")
	}
	options.Delimiter = cmp.Or(options.Delimiter, ",")
	return delimited.NewWriter(out, schema, options), nil
}
