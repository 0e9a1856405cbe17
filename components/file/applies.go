package file

import (
	"encoding/json"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/formats"
)

// This file says which options matter to which formats, so that a form can leave out the others.

// The formats that share options.
var (
	csvOnly       = []string{formats.CSV}
	excelOnly     = []string{formats.Excel}
	xmlOnly       = []string{formats.XML}
	nestedFormats = []string{formats.JSON, formats.JSONLines, formats.XML}
	lineFormats   = []string{formats.CSV, formats.FixedWidth}
	tableFormats  = []string{formats.CSV, formats.FixedWidth, formats.Excel} // which people lay out
	textFormats   = []string{formats.CSV, formats.FixedWidth, formats.JSON, formats.JSONLines, formats.XML}
)

var formatLabels = map[string]string{
	auto: "By the file's ending", formats.CSV: "Delimited text (CSV)", formats.FixedWidth: "Fixed width", formats.Excel: "Excel",
	formats.JSON: "JSON", formats.JSONLines: "JSON Lines", formats.XML: "XML", formats.Parquet: "Parquet",
}

// onlyFor makes a property apply to some formats, and to a node whose format is not known yet.
func onlyFor(wanted []string, p components.Property) components.Property {
	p.Applies = func(properties map[string]json.RawMessage) bool {
		possible, known := possibleFormats(properties)
		return !known || slices.ContainsFunc(possible, func(format string) bool { return slices.Contains(wanted, format) })
	}
	return p
}

// possibleFormats tells from a node's properties, as they are written, which formats its files may have.
func possibleFormats(properties map[string]json.RawMessage) (possible []string, known bool) {
	format, path := auto, ""
	var morePaths []string
	isPlain := decodes(properties["format"], &format) && decodes(properties["more_paths"], &morePaths)
	switch {
	case !isPlain || strings.Contains(format, "${"):
		return nil, false
	case format != auto && format != "":
		return []string{format}, true
	case !decodes(properties["path"], &path):
		return nil, false
	}

	for _, path := range append(morePaths, path) {
		switch naming := formats.NamingOf(path); {
		case path == standardStream, naming.Format == formats.CSV && properties["widths"] != nil, naming.Ending == ".txt":
			possible = append(possible, lineFormats...)
		case naming.Format != "":
			possible = append(possible, naming.Format)
		case naming.Compression == formats.Zip:
			return nil, false
		case naming.Ending == "" || strings.ContainsAny(naming.Ending, "*?${}"): // a folder, a wildcard or a variable
			return nil, false
		default:
			possible = append(possible, lineFormats...)
		}
	}

	return possible, true
}

// decodes is true for a property that is not set, too.
func decodes[T string | []string](written json.RawMessage, into *T) bool {
	return written == nil || json.Unmarshal(written, into) == nil
}

// mayBeArchive is false for a node whose paths are plainly of files of some format.
func mayBeArchive(properties map[string]json.RawMessage) bool {
	written := string(properties["path"]) + string(properties["more_paths"]) + string(properties["compression"])
	var path string
	isPlainFile := decodes(properties["path"], &path) && formats.NamingOf(path).Format != ""
	return !isPlainFile || strings.Contains(strings.ToLower(written), formats.Zip)
}

// mayUseStore is false for a node whose paths are plainly on this machine.
func mayUseStore(properties map[string]json.RawMessage) bool {
	paths := string(properties["path"]) + string(properties["more_paths"])
	return paths == "" || inStore(paths) || strings.Contains(paths, "{")
}
