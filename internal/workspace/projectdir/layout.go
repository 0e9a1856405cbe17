// Package projectdir reads and writes a project as a folder of text files, one for each thing:
//
//	stevedore.json        marks the folder, and has its format
//	script.schema.json    the JSON Schema of the scripts, for editors
//	schedule.schema.json  that of the schedules, if there are any
//	scripts/, connections/, sources/, environments/, schedules/
//
// A thing is known by the name inside its file. The file's own name is only for people, who may change it.
package projectdir

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"stevedore/internal/workspace/definition"
)

// The files of the folder itself, and the ending of a test's.
const (
	Marker             = "stevedore.json"
	SchemaFile         = "script.schema.json"
	ScheduleSchemaFile = "schedule.schema.json"
	TestEnding         = ".test.json"
)

// format is the version of the layout.
const format = 1

type marker struct {
	Format int `json:"format"`
}

func subfolderOf(kind definition.Kind) string { return string(kind) + "s" }

// IsProject tells whether a folder holds a project as text.
func IsProject(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, Marker))
	return err == nil && info.Mode().IsRegular()
}

// RootOf returns the project's folder that a script file belongs to, if it does. Its relative paths then start there.
func RootOf(scriptPath string) (root string, belongs bool) {
	absolute, err := filepath.Abs(scriptPath)
	if err != nil {
		return "", false
	}

	// The path that is returned is relative if the given one is, since messages show it.
	shown := filepath.Dir(scriptPath)
	for dir := filepath.Dir(absolute); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		shown = filepath.Join(shown, "..")
		if filepath.Base(dir) == subfolderOf(definition.Script) && IsProject(filepath.Dir(dir)) {
			return shown, true
		}
	}
	return "", false
}

// FileStem makes a name safe as that of a file on any system: its letters and digits in lower case, with hyphens between the words.
func FileStem(name string) string {
	const longest = 40 // letters
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(name)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
	stem := strings.TrimSuffix(fmt.Sprintf("%.*s", longest, strings.Join(words, "-")), "-")

	device := strings.TrimRight(stem, "0123456789")
	if stem == "" || slices.Contains([]string{"con", "prn", "aux", "nul", "com", "lpt"}, device) { // Windows keeps these
		return stem + "_"
	}
	return stem
}

// placeAll returns each thing's file. A thing keeps the one that it has.
// New things whose names give the same file each get a part of their name's digest too.
func placeAll(d definition.Definition, existing map[definition.Key]string) map[definition.Key]string {
	usual := func(key definition.Key) string { return subfolderOf(key.Kind) + "/" + FileStem(key.Name) }
	claims := map[string]int{}
	for _, key := range d.Keys() {
		if path, hasFile := existing[key]; hasFile {
			claims[fold(path)]++
		} else {
			claims[fold(usual(key)+".json")]++
		}
	}

	paths := map[definition.Key]string{}
	for _, key := range d.Keys() {
		switch {
		case existing[key] != "":
			paths[key] = existing[key]
		case claims[fold(usual(key)+".json")] == 1:
			paths[key] = usual(key) + ".json"
		default:
			paths[key] = fmt.Sprintf("%s--%.4x.json", usual(key), sha256.Sum256([]byte(key.Name)))
		}
	}
	return paths
}

// fold gives one spelling to the names that some file systems take for the same.
func fold(path string) string { return strings.ToUpper(norm.NFC.String(path)) }
