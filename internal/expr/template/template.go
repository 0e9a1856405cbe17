// Package template finds the ${...} references in a property's text.
package template

import (
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Style is how SQL takes a reference.
type Style string

// The styles, as written after a colon.
const (
	AsValue Style = ""
	AsIdent Style = "ident"
	AsRaw   Style = "raw"
)

// Part is literal text, or a reference if Name is set.
type Part struct {
	Text  string
	Name  string // "day", "load.insert_count" or "env:HOME"
	Style Style
}

// RowPrefix starts a reference to a column of the input row, as in ${row.id}, in SQL that runs for each row.
const RowPrefix = "row."

// RowColumn returns the column that the part names, if it is read in such SQL.
func (p Part) RowColumn() (name string, ok bool) { return strings.CutPrefix(p.Name, RowPrefix) }

// Lookup returns a variable's value.
type Lookup func(name string) (record.Value, error)

// Parse splits text into literal parts and references. $${ is a literal ${.
func Parse(text string) ([]Part, error) {
	var parts []Part
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			if text != "" {
				parts = append(parts, Part{Text: text})
			}
			return parts, nil
		}

		if strings.HasSuffix(before, "$") {
			parts = append(parts, Part{Text: before + "{"})
			text = rest
			continue
		}

		if before != "" {
			parts = append(parts, Part{Text: before})
		}

		name, rest, closed := strings.Cut(rest, "}")
		if !closed || name == "" {
			return nil, errcode.InvalidVariable.Errorf("a ${ has no name and closing }; write $${ for a literal ${")
		}

		parts = append(parts, reference(name))
		text = rest
	}
}

func reference(text string) Part {
	for _, style := range []Style{AsIdent, AsRaw} {
		if name, ok := strings.CutSuffix(text, ":"+string(style)); ok && name != "" && name != "env" {
			return Part{Name: name, Style: style}
		}
	}
	return Part{Name: text}
}

// Escape returns text that Parse reads as that very text.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// Expand replaces each reference with its value's text, and a NULL with nothing.
func Expand(text string, lookup Lookup) (string, error) {
	parts, err := Parse(text)
	if err != nil {
		return "", err
	}

	var out strings.Builder
	for _, part := range parts {
		out.WriteString(part.Text)
		if part.Name != "" {
			value, err := lookup(part.Name)
			if err != nil {
				return "", err
			}
			out.WriteString(value.Text)
		}
	}

	return out.String(), nil
}
