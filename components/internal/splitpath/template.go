// Package splitpath makes the paths of split files from the values of some columns.
//
// Different values give different paths, also on a file system that ignores letter case and Unicode normalisation.
// A value stays within one name of the path, and can be read back from it by percent-decoding.
package splitpath

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stevedore/internal/formats"
)

// Template is a path with a placeholder, such as {region}, for each column.
type Template struct {
	text string
	// The path is start, and then each placeholder with the text after it.
	start        string
	placeholders []placeholder
	columns      int
}

type placeholder struct {
	column int
	after  string
	// separator parts it from the next placeholder in the same name, so its values must not hold that. It is 0 if there is none.
	separator rune
}

const slashes = "/" + string(filepath.Separator)

var anyPlaceholder = regexp.MustCompile(`\{[^{}/]*\}`)

// Parse reads a path. A column that has no placeholder gets one before the ending: sales.csv is sales_{region}.csv.
func Parse(path string, columns []string) (*Template, error) {
	if path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return nil, errors.New("is a folder; add the name of the files, such as {" + columns[0] + "}.csv")
	}

	marks := make([]string, len(columns))
	for i, column := range columns {
		marks[i] = "{" + column + "}"
	}

	path, err := addMissing(path, marks)
	if err != nil {
		return nil, err
	}

	t := &Template{text: path, columns: len(columns)}
	var column int
	t.start, column, path = cutAtMark(path, marks)
	for column >= 0 {
		next := placeholder{column: column}
		next.after, column, path = cutAtMark(path, marks)
		if column >= 0 && !strings.ContainsAny(next.after, slashes) {
			if next.after == "" || !strings.ContainsAny(next.after[:1], separators) {
				return nil, fmt.Errorf("two values could run together after %s; put _ or - straight after it", marks[next.column])
			}
			next.separator = rune(next.after[0])
		}
		t.placeholders = append(t.placeholders, next)
	}

	return t, t.checkFolder()
}

// separators are the characters that may part two values in one name. None of them is in an escape.
const separators = "_-.,+ =@~#"

func addMissing(path string, marks []string) (string, error) {
	missing := slices.DeleteFunc(slices.Clone(marks), func(mark string) bool { return strings.Contains(path, mark) })
	if len(missing) == 0 {
		return path, nil
	}

	for _, found := range anyPlaceholder.FindAllString(path, -1) {
		if !slices.Contains(marks, found) {
			return "", fmt.Errorf("%s is no column of split_by; did you mean %s?", found, missing[0])
		}
	}

	stem := withoutEnding(path)
	if formats.NamingOf(path).Compression != formats.Uncompressed {
		stem = withoutEnding(stem)
	}

	return stem + "_" + strings.Join(missing, "_") + path[len(stem):], nil
}

func withoutEnding(path string) string {
	ending := filepath.Ext(path)
	if strings.Contains(ending, "}") { // the dot is in a column's name, or before one
		return path
	}
	return strings.TrimSuffix(path, ending)
}

// cutAtMark finds the first of the marks. Its index is -1 if there is none.
func cutAtMark(text string, marks []string) (before string, index int, after string) {
	for at := range len(text) {
		for i, mark := range marks {
			if rest, found := strings.CutPrefix(text[at:], mark); found {
				return text[:at], i, rest
			}
		}
	}
	return text, -1, ""
}

// checkFolder refuses a path in which a value could pick the bucket, or be dropped again.
func (t *Template) checkFolder() error {
	_, inStore, isURL := strings.Cut(t.start, "://")
	rest := t.text[len(t.start):]
	if isURL && !strings.Contains(inStore, "/") || strings.Contains(rest, "://") {
		return errors.New("a value cannot pick the bucket; put its placeholder after the bucket's name")
	}
	if slices.Contains(namesOf(rest), "..") {
		return errors.New("cannot have .. after a placeholder; leave it out")
	}
	return nil
}

func namesOf(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(slashes, r) })
}

// String returns the path with a placeholder for every column.
func (t *Template) String() string { return t.text }
