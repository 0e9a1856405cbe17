package xmlfile

import (
	"cmp"
	"slices"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/formats"
)

// textKey stands for an element's own text, beside its attributes and children.
const textKey = "#text"

// ColumnOptions is what the user and the table say about the columns.
type ColumnOptions struct {
	Flatten bool
	Lists   []string // the elements that are lists even where they occur once, by name or by a path with dots
	// Typed and Untyped are the columns that are expected. They keep a night's own records from changing what a column means.
	Typed   record.Schema
	Untyped record.Schema
}

// Columns makes one set of columns from the records of several files.
func Columns(layouts []*Layout, options ColumnOptions) (root *Field, names []string, err error) {
	all := &usage{}
	for _, layout := range layouts {
		all.Local = cmp.Or(all.Local, layout.usage.Local)
		all.merge(layout.usage)
	}

	p := &columnPlanner{ColumnOptions: options, expected: slices.Concat(options.Typed, options.Untyped)}
	root = &Field{Name: all.Name}
	if all.hasText {
		name := all.Local
		if slices.ContainsFunc(all.children, func(child *usage) bool { return strings.EqualFold(child.Local, name) }) {
			name = textKey
		}
		root.Column = p.addColumn(name)
	}

	p.addChildren(root, all, "", false)
	if len(p.names) > formats.MaxColumns {
		return nil, nil, errTooManyPaths
	}
	return root, p.names, nil
}

type columnPlanner struct {
	ColumnOptions
	expected record.Schema
	names    []string
}

func (p *columnPlanner) addColumn(name string) int {
	p.names = append(p.names, name)
	return len(p.names)
}

// addChildren takes the start of the children's paths, and whether they are within a json value.
func (p *columnPlanner) addChildren(parent *Field, of *usage, prefix string, inJSON bool) {
	of.mergeCases()
	sameLocal := map[string]int{}
	for _, child := range of.children {
		sameLocal[child.Local]++
	}

	for _, child := range of.children {
		if parent.IsMixed && !child.IsAttribute {
			continue
		}

		field := &Field{Name: child.Name, Spellings: child.spellings, IsMixed: child.hasText && child.hasElements}
		field.Key = p.keyOf(child, of, prefix, sameLocal[child.Local] > 1)
		path := prefix + field.Key
		if at := indexOf(p.Typed, path); at >= 0 && p.Typed[at].Type.Kind == record.JSON {
			field.IsMixed = false // one record's text must not turn the others' objects into XML
		}
		field.IsList = p.isList(child, of, path, inJSON)
		isNested := child.hasElements && !field.IsMixed
		field.IsJSON = !inJSON && (field.IsList || isNested && !p.Flatten)
		if field.IsJSON || !inJSON && p.hasOwnColumn(child, path) {
			field.Column = p.addColumn(path)
		}

		p.addChildren(field, child, path+".", inJSON || field.IsJSON)
		parent.Children = append(parent.Children, field)
	}
}

// keyOf returns a local name if that is the only one of its kind, and otherwise @name for an attribute, or {uri}name.
func (p *columnPlanner) keyOf(u, parent *usage, prefix string, collides bool) string {
	full := u.Local
	if u.IsForeign {
		full = "{" + u.Space + "}" + full
	}

	hasElementTwin := collides && slices.ContainsFunc(parent.children, func(other *usage) bool {
		return other.Local == u.Local && !other.IsAttribute
	})
	switch {
	case u.IsAttribute && (hasElementTwin || p.expected.Index(prefix+"@"+full) >= 0):
		return "@" + full
	case collides, p.expected.Index(prefix+full) >= 0:
		return full
	}
	return u.Local
}

// indexOf finds a column by its path, or by the tidy form of that.
func indexOf(columns record.Schema, path string) int {
	if at := columns.Index(path); at >= 0 {
		return at
	}
	return columns.Index(strings.ReplaceAll(path, ".", "_"))
}

// isList is false for an element that repeats although its column is meant for one value. Then just those rows are rejected.
func (p *columnPlanner) isList(u, parent *usage, path string, inJSON bool) bool {
	switch {
	case u.IsAttribute:
		return false
	case slices.Contains(p.Lists, path), slices.Contains(p.Lists, u.Local), isListOf(parent.Local, u.Local):
		return true
	case inJSON:
		return u.repeats
	}

	at := indexOf(p.Typed, path)
	switch {
	case at < 0:
		return u.repeats && !p.expectsPartsOf(u, path)
	case p.Typed[at].Type.Kind == record.JSON:
		isPlainValue := u.hasText && !u.holdsJSON && !u.hasElements
		return u.repeats || isPlainValue
	}
	return u.repeats && u.hasElements && !u.hasText // it would be JSON text in any case
}

// expectsPartsOf tells whether a column is expected for one of an element's attributes or children.
func (p *columnPlanner) expectsPartsOf(u *usage, path string) bool {
	return slices.ContainsFunc(u.children, func(child *usage) bool {
		below := path + "." + child.Local
		return indexOf(p.expected, below) >= 0 || p.expectsPartsOf(child, below)
	})
}

// hasOwnColumn is false for an element that only holds others, even if it is empty in every record.
func (p *columnPlanner) hasOwnColumn(u *usage, path string) bool {
	if u.hasText || indexOf(p.expected, path) >= 0 && !u.hasElements {
		return true
	}
	isExpectedParent := slices.ContainsFunc(p.expected, func(column record.Field) bool { return strings.HasPrefix(column.Name, path+".") })
	return len(u.children) == 0 && !isExpectedParent
}
