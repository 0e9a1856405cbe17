package history

import (
	"maps"
	"slices"

	"stevedore/connectors/record"
)

// RawSource is what a source needs in order to make its rows again from their raw text.
type RawSource struct {
	Schema record.Schema `json:"Schema"`
	// Files lists the files of each layout. Many files share one.
	Files map[string][]string `json:"Files"`
}

// NewRawSource takes the layout of each file.
func NewRawSource(schema record.Schema, layouts map[string]string) RawSource {
	source := RawSource{Schema: schema, Files: map[string][]string{}}
	for _, file := range slices.Sorted(maps.Keys(layouts)) {
		source.Files[layouts[file]] = append(source.Files[layouts[file]], file)
	}
	return source
}

// Layout returns that of a file, if the source read it.
func (s RawSource) Layout(file string) (layout string, ok bool) {
	for layout, files := range s.Files {
		if _, found := slices.BinarySearch(files, file); found {
			return layout, true
		}
	}
	return "", false
}
