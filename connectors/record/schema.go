package record

import (
	"slices"
	"strings"
	"unicode"
)

// Field is a named, typed column.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Source is set while the values are those of a database's column. Whatever changes them must leave it out.
	Source SourceType `json:"source,omitzero"`
}

// Untyped is why a column has no type of its own.
type Untyped uint8

// The reasons, besides 0 for none. Projects store these numbers.
const (
	AllNull     Untyped = iota + 1 // every value is NULL, so it can be taken for any type
	Unclear                        // its values look like numbers or dates, but cannot all be read in one way
	FilledLater                    // it was AllNull in a run, and a replay may give it values
)

// SourceType is a column's type in the database that it was read from.
type SourceType struct {
	Database string `json:"database,omitempty"` // as its Dialect names it
	// Name is how CREATE TABLE spells the type, or empty if it cannot.
	Name string `json:"name,omitempty"`
	// UserDefined says that another database of the same kind may lack the type.
	UserDefined bool `json:"user_defined,omitempty"`
	// SpecialValues says that the column may hold values for which IsSpecial is true.
	SpecialValues bool `json:"special_values,omitempty"`
	// Untyped is set for a file's column that is text only because no other type could be found.
	Untyped Untyped `json:"untyped,omitempty"`
}

// Schema is the fields of a row, in order.
type Schema []Field

// Index finds a field by name, or returns -1. An exact match wins. Failing
// that, letter case, spaces, hyphens and underscores are ignored, provided
// that only one field then matches.
func (s Schema) Index(name string) int {
	if i := slices.IndexFunc(s, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	for _, fold := range []func(string) string{strings.ToLower, looseName} {
		folded := fold(name)
		alike := func(f Field) bool { return fold(f.Name) == folded }
		if i := slices.IndexFunc(s, alike); i >= 0 && !slices.ContainsFunc(s[i+1:], alike) {
			return i
		}
	}
	return -1
}

// Names returns the fields' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}

func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
