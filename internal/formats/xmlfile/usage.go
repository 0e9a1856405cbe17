package xmlfile

import (
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// Name tells the children of one element apart. It has no prefix, and no namespace if that is the parent's,
// so that files agree whose prefixes or whose versions of one namespace differ.
type Name struct {
	Local       string
	IsAttribute bool   `json:",omitempty"`
	IsForeign   bool   `json:",omitempty"`
	Space       string `json:",omitempty"` // of a foreign name
}

// spaceIn returns the IsForeign and Space of a node's name.
func (n *node) spaceIn(parent *node) (isForeign bool, space string) {
	own := parent.space
	if n.isAttribute {
		own = ""
	}
	if n.space == own {
		return false, ""
	}
	return true, n.space
}

func (n *node) nameIn(parent *node) Name {
	isForeign, space := n.spaceIn(parent)
	return Name{string(n.local), n.isAttribute, isForeign, space}
}

// lookUp is byName[n.nameIn(parent)], but allocates nothing.
func lookUp[T any](byName map[Name]*T, n, parent *node) *T {
	isForeign, space := n.spaceIn(parent)
	return byName[Name{string(n.local), n.isAttribute, isForeign, space}]
}

func (n Name) folded() Name {
	n.Local = strings.ToLower(n.Local)
	return n
}

// usage is what the records have at one path.
type usage struct {
	Name
	spellings []string // its Local in other cases
	children  []*usage

	repeats     bool // within one parent
	hasText     bool
	hasElements bool
	holdsJSON   bool // its text looks like JSON
	isDistinct  bool // a parent has both it and a name that differs only in case

	byName     map[Name]*usage
	byFolded   map[Name]*caseVariants
	variants   *caseVariants
	count      int64
	lastParent int64 // the parent's count when it was last seen
}

// caseVariants is the latest seen of the names that differ only in case.
type caseVariants struct{ latest *usage }

func (u *usage) child(name Name) *usage {
	if found := u.byName[name]; found != nil {
		return found
	}
	if u.byName == nil {
		u.byName = map[Name]*usage{}
		u.byFolded = map[Name]*caseVariants{}
	}
	if u.byFolded[name.folded()] == nil {
		u.byFolded[name.folded()] = &caseVariants{}
	}

	child := &usage{Name: name, variants: u.byFolded[name.folded()]}
	u.byName[name] = child
	u.children = append(u.children, child)
	return child
}

var errTooManyPaths = errcode.FileLayout.Errorf("its records have more than %d different columns, or %d different paths; "+
	"set records to the element that is one row, or turn flatten off", formats.MaxColumns, maxPaths)

// add notes one node, and all within it. It counts the new paths.
func (u *usage) add(record *tree, i int, paths *int) error {
	n := &record.nodes[i]
	u.count++
	u.hasElements = u.hasElements || n.hasElements
	if n.hasText() {
		text := n.text[skipSpaces(n.text, 0):]
		u.hasText = true
		u.holdsJSON = u.holdsJSON || hasPrefix(text, "{") || hasPrefix(text, "[")
	}

	for j := range record.children(i) {
		child := lookUp(u.byName, &record.nodes[j], n)
		if child == nil {
			*paths++
			child = u.child(record.nodes[j].nameIn(n))
		}
		if *paths > maxPaths {
			return errTooManyPaths
		}

		if other := child.variants.latest; other != nil && other != child && other.lastParent == u.count {
			child.isDistinct = true
		}
		child.variants.latest = child
		child.repeats = child.repeats || child.lastParent == u.count
		child.lastParent = u.count
		if err := child.add(record, j, paths); err != nil {
			return err
		}
	}
	return nil
}

// merge adds what another file has at the same path.
func (u *usage) merge(other *usage) {
	u.repeats = u.repeats || other.repeats
	u.hasText = u.hasText || other.hasText
	u.hasElements = u.hasElements || other.hasElements
	u.holdsJSON = u.holdsJSON || other.holdsJSON
	u.isDistinct = u.isDistinct || other.isDistinct
	for _, child := range other.children {
		u.child(child.Name).merge(child)
	}
}

// mergeCases takes children that differ only in case for one, unless a record has more than one of them.
func (u *usage) mergeCases() {
	apart, first := map[Name]bool{}, map[Name]*usage{}
	for _, child := range u.children {
		apart[child.folded()] = apart[child.folded()] || child.isDistinct
	}

	u.children = slices.DeleteFunc(u.children, func(child *usage) bool {
		earlier := first[child.folded()]
		if earlier == nil || apart[child.folded()] {
			first[child.folded()] = child
			return false
		}
		earlier.merge(child)
		earlier.spellings = append(earlier.spellings, child.Local)
		return true
	})
}

// Shared is what the files of one input have had in their records.
type Shared struct{ bySignature map[string]*usage }

func (s *Shared) firstLike(u *usage) *usage {
	if s == nil {
		return u
	}
	if s.bySignature == nil {
		s.bySignature = map[string]*usage{}
	}

	signature := string(u.appendSignature(nil))
	if s.bySignature[signature] == nil {
		s.bySignature[signature] = u
	}
	return s.bySignature[signature]
}

// appendSignature writes all that merge takes from a usage. NUL parts the names, since none can have it.
func (u *usage) appendSignature(out []byte) []byte {
	out = append(out, u.Local+"\x00"+u.Space+"\x00"...)
	for _, flag := range []bool{u.IsAttribute, u.IsForeign, u.repeats, u.hasText, u.hasElements, u.holdsJSON, u.isDistinct} {
		out = strconv.AppendBool(out, flag)
	}
	for _, child := range u.children {
		out = child.appendSignature(append(out, '<'))
	}
	return append(out, '>')
}
