package xmlfile

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// node is an element or an attribute of a record.
type node struct {
	qualifiedName
	isAttribute bool
	isNil       bool
	isCDATA     bool
	hasElements bool
	text        []byte // all its own text, without that of its children
	start, end  int    // of its contents in the record or, if it has none, of its tags
	after       int    // the index of the first node that is not within it
}

func (n *node) hasText() bool { return !isBlank(n.text) || n.isCDATA && len(n.text) > 0 }

// tree is one record. Its nodes are in the order of the text, so the first is the record's own.
type tree struct {
	opener
	raw   []byte
	at    int
	nodes []node
}

// parse reuses the memory of the last record. It checks everything, since a person may have edited the text.
func (t *tree) parse(raw []byte, inherited scope, decoded bool) error {
	if formats.HasInvalidBytes(raw, decoded) {
		return formats.ErrEncoding
	}

	t.raw = raw
	t.at = skipSpaces(raw, 0)
	t.nodes = t.nodes[:0]
	t.scope = append(t.scope[:0], inherited...)
	t.decoder.expanded = 0
	if err := t.parseRoot(); err != nil {
		return errcode.InvalidRecord.Errorf("is not valid XML: %w", err)
	}
	return nil
}

var errNotOneElement = errors.New("a record is one element, from its start tag to its end tag")

func (t *tree) parseRoot() error {
	token := t.nextToken()
	if token == nil || kindOf(token) != startToken {
		return errNotOneElement
	}
	if err := t.parseElement(token, 1); err != nil {
		return err
	}
	if !isBlank(t.raw[t.at:]) {
		return errNotOneElement
	}
	return nil
}

// nextToken returns nil if no whole token is left.
func (t *tree) nextToken() []byte {
	rest := t.raw[t.at:]
	if len(rest) == 0 {
		return nil
	}
	length := tokenLength(rest)
	if length == 0 {
		return nil
	}
	t.at += length
	return rest[:length:length]
}

func (t *tree) parseElement(startTag []byte, depth int) error {
	bindings, tagStart := len(t.scope), t.at-len(startTag)
	if err := t.open(startTag); err != nil {
		return err
	}

	switch {
	case depth > formats.MaxNesting:
		return fmt.Errorf("it is nested more than %d levels deep", formats.MaxNesting)
	case len(t.nodes) >= maxNodes:
		return fmt.Errorf("it has more than %d elements and attributes; set records to an element within it", maxNodes)
	}

	i, written := len(t.nodes), t.tag.name
	t.nodes = append(t.nodes, node{qualifiedName: t.name, isNil: t.isNil, start: t.at, end: t.at})
	for _, value := range t.values {
		t.nodes = append(t.nodes, node{
			qualifiedName: value.qualifiedName, isAttribute: true, text: value.text,
			start: tagStart + value.start, end: tagStart + value.end, after: len(t.nodes) + 1,
		})
	}

	if !t.tag.isEmpty {
		if err := t.parseContents(i, written, depth); err != nil {
			return err
		}
	}

	element := &t.nodes[i]
	element.after = len(t.nodes)
	if element.start == element.end {
		element.start = tagStart
		element.end = t.at
	}
	if element.isNil && (element.hasElements || element.hasText()) {
		return fmt.Errorf("<%s> is marked xsi:nil, and yet has contents", written)
	}

	t.scope = t.scope[:bindings]
	return nil
}

func (t *tree) parseContents(i int, written []byte, depth int) error {
	for {
		t.nodes[i].end = t.at
		token := t.nextToken()
		if token == nil {
			return fmt.Errorf("<%s> is not closed", written)
		}

		var err error
		switch kindOf(token) {
		case startToken:
			t.nodes[i].hasElements = true
			err = t.parseElement(token, depth+1)
		case textToken, cdataToken:
			err = t.addText(&t.nodes[i], token)
		case commentToken:
		default:
			if kindOf(token) == endToken && closes(token, written) {
				return nil
			}
			err = fmt.Errorf("%.80s does not close <%s>", token, written)
		}
		if err != nil {
			return err
		}
	}
}

func (t *tree) addText(element *node, token []byte) error {
	isCDATA := kindOf(token) == cdataToken
	isIndent := !isCDATA && isBlank(token)
	if isIndent && element.hasElements {
		return nil
	}

	text, err := t.decoder.decode(token)
	element.isCDATA = element.isCDATA || isCDATA
	if len(element.text) == 0 {
		element.text = text[:len(text):len(text)] // so that a later append copies it out of the record
	} else {
		element.text = append(element.text, text...)
	}
	return err
}

// children gives the indexes of an element's attributes and child elements.
func (t *tree) children(parent int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := parent + 1; i < t.nodes[parent].after; i = t.nodes[i].after {
			if !yield(i) {
				return
			}
		}
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// contents returns an element's text or, if it has elements within, its XML as it is written.
func (t *tree) contents(n *node) []byte {
	if !n.hasElements {
		return n.text
	}
	return []byte(lineEnds.Replace(string(t.raw[n.start:n.end])))
}
