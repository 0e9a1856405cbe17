// Package readiness is what Read file, Staging and file triggers share about files that are still being written, or cannot be read.
package readiness

import (
	"path"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/base/wildcard"
)

// Rules are the properties of Read file that say when a file is ready.
type Rules struct {
	Marker      string `json:"marker"`
	MinAge      int    `json:"min_age"` // in seconds
	WaitSeconds int    `json:"wait_seconds"`
}

// In a marker, these stand for the data file's name, and for that without its last ending.
const nameMark, stemMark = "{name}", "{stem}"

// Check refuses a marker that could never be found, or that would be the file itself.
func (r Rules) Check() error {
	rest := r.markerWith("", "")
	if strings.ContainsAny(rest, `/\*?{}`) || r.Marker != "" && rest == "" {
		return components.InvalidPropertyf("marker",
			"must be a file's name with no folder or wildcard, such as _SUCCESS, %s.done or %s.ok", nameMark, stemMark)
	}
	return nil
}

// Chooser names a property that may hold files back, or is "".
func (r Rules) Chooser() string {
	switch {
	case r.Marker != "":
		return "marker"
	case r.MinAge > 0:
		return "min_age"
	}
	return ""
}

func (r Rules) markerWith(name, stem string) string {
	return strings.NewReplacer(nameMark, name, stemMark, stem).Replace(r.Marker)
}

func (r Rules) markerOf(file string) string {
	name := path.Base(file)
	return r.markerWith(name, strings.TrimSuffix(name, path.Ext(name)))
}

// IsMarker tells whether a file is one of the markers, and so no data.
func (r Rules) IsMarker(file string) bool {
	if r.Marker == "" {
		return false
	}
	_, fits := wildcard.Parse(r.markerWith("*", "*")).Match(path.Base(file))
	return fits
}

var temporaryEndings = []string{".part", ".tmp", ".filepart"}

// IsTemporary is true for a name that a file has during its upload, unless the pattern that found it asks for that ending.
func IsTemporary(pattern, file string) bool {
	ending := strings.ToLower(path.Ext(file))
	return slices.Contains(temporaryEndings, ending) && !strings.HasSuffix(strings.ToLower(pattern), ending)
}

// TemporaryNote is the log's line for such a file.
func TemporaryNote(file string) string {
	return file + " is left out, since its name says that it is still being written"
}
