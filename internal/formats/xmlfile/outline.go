package xmlfile

import (
	"io"
	"slices"
)

// outline is what all the elements at one path of a document have in common.
type outline struct {
	local, space string
	parent       *outline
	children     []*outline
	attributes   []string

	count   int64
	repeats bool // within one parent
	hasText bool

	byName     map[outlineKey]*outline
	lastParent int64 // the parent's count when it was last seen
}

type outlineKey struct{ local, space string }

// readOutline returns the outline of the root. Past maxPaths it notes no new path, which only a file's deep insides reach.
func readOutline(text io.Reader) (*outline, error) {
	d, top := newDocument(text), &outline{}
	open := []*outline{top}
	paths := 0
	for {
		token, kind, err := d.next()
		if isEnd(err) {
			return top.children[0], nil
		}
		if err != nil {
			return nil, err
		}

		switch kind {
		case startToken:
			fault := d.openTag(token) // reading the records reports it
			parent := open[len(d.stack)-1]
			element := parent.child(d.innermost(), &paths, len(d.stack))
			if fault == nil {
				element.addAttributes(d.values)
			}
			open = append(open[:len(d.stack)], element)
		case textToken, cdataToken:
			element := open[len(d.stack)]
			element.hasText = element.hasText || !isBlank(token)
		default:
		}
	}
}

// child counts one more element.
func (o *outline) child(element *openElement, paths *int, depth int) *outline {
	const shallow = 3
	child := o.byName[outlineKey{string(element.local()), element.space}]
	if child == nil {
		child = &outline{local: string(element.local()), space: element.space, parent: o}
		if *paths >= maxPaths && (depth > shallow || *paths >= 2*maxPaths) {
			return child
		}
		if o.byName == nil {
			o.byName = map[outlineKey]*outline{}
		}
		o.byName[outlineKey{child.local, child.space}] = child
		o.children = append(o.children, child)
		*paths++
	}

	child.repeats = child.repeats || child.count > 0 && child.lastParent == o.count
	child.lastParent = o.count
	child.count++
	return child
}

// addAttributes keeps as many names as it takes to judge the element.
func (o *outline) addAttributes(values []attributeValue) {
	const enough = 32
	for _, value := range values {
		isKnown := slices.ContainsFunc(o.attributes, func(name string) bool { return name == string(value.local) })
		if !isKnown && len(o.attributes) < enough {
			o.attributes = append(o.attributes, string(value.local))
		}
	}
}

func (o *outline) isRoot() bool { return o.parent.parent == nil }

// path returns the value of Records that selects just these elements.
func (o *outline) path() string {
	if o.parent == nil {
		return ""
	}
	name := o.local
	if slices.ContainsFunc(o.parent.children, func(other *outline) bool { return other != o && other.local == o.local }) {
		name = "{" + o.space + "}" + name
	}
	return o.parent.path() + "/" + name
}

// all returns the element and all below it, with the outer ones first.
func (o *outline) all() []*outline {
	found := []*outline{o}
	for i := 0; i < len(found); i++ {
		found = append(found, found[i].children...)
	}
	return found
}

func (o *outline) hasFields() bool { return len(o.children) > 0 || len(o.attributes) > 0 }
