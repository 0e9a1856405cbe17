package xmlfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// tag is a start tag, as it is written.
type tag struct {
	name       []byte
	attributes []attribute
	isEmpty    bool // it ends in />
}

type attribute struct {
	name, value []byte
	start       int // of the value, in the tag
}

const spaces = " \t\r\n"

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' }

func skipSpaces(text []byte, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

func isBlank(text []byte) bool { return skipSpaces(text, 0) == len(text) }

func startsName(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b == '_' || b >= utf8.RuneSelf
}

// nameAt returns the name that starts at a position, which is empty if none does.
func nameAt(text []byte, start int) []byte {
	if start >= len(text) || !startsName(text[start]) {
		return nil
	}
	end := start
	for end < len(text) {
		b := text[end]
		if !startsName(b) && (b < '0' || b > '9') && b != '-' && b != '.' && b != ':' {
			break
		}
		end++
	}
	return text[start:end]
}

// startName returns the name of a start tag, without a look at its attributes.
func startName(token []byte) (name []byte, isEmpty bool, err error) {
	name = nameAt(token, len("<"))
	if name == nil || token[len(token)-1] != '>' {
		return nil, false, fmt.Errorf("%.40q is no tag; close its quotes and its >, or write &lt; for a < in a value", token)
	}
	return name, token[len(token)-2] == '/', nil
}

// closes tells whether an end tag is that of an element.
func closes(token, name []byte) bool {
	rest, hasName := bytes.CutPrefix(token[len("</"):], name)
	return hasName && string(rest[skipSpaces(rest, 0):]) == ">"
}

var errAttribute = errors.New(`an attribute must be written as name="value"`)

// parse reads a start tag, and reuses the memory of the last.
func (t *tag) parse(token []byte) (err error) {
	t.name, t.isEmpty, err = startName(token)
	if err != nil {
		return err
	}

	t.attributes = t.attributes[:0]
	body := token[:len(token)-len(">")]
	if t.isEmpty {
		body = body[:len(body)-len("/")]
	}

	for at := skipSpaces(body, len("<")+len(t.name)); at < len(body); {
		found, ok := attributeAt(body, at)
		if !ok {
			return fmt.Errorf("in <%s>, %w", t.name, errAttribute)
		}
		if len(t.attributes) == maxAttributes {
			return fmt.Errorf("<%s> has more than %d attributes", t.name, maxAttributes)
		}
		t.attributes = append(t.attributes, found)
		at = skipSpaces(body, found.start+len(found.value)+len(`"`))
	}

	return nil
}

func attributeAt(body []byte, at int) (found attribute, ok bool) {
	found.name = nameAt(body, at)
	at = skipSpaces(body, at+len(found.name))
	if found.name == nil || !hasPrefix(body[at:], "=") {
		return found, false
	}

	at = skipSpaces(body, at+len("="))
	if !hasPrefix(body[at:], `"`) && !hasPrefix(body[at:], "'") {
		return found, false
	}

	found.start = at + 1
	found.value, _, ok = bytes.Cut(body[found.start:], body[at:found.start])
	return found, ok
}

// repeatedName returns a name that is in a list twice, or nil. It sorts the list.
func repeatedName(names []qualifiedName) []byte {
	slices.SortFunc(names, qualifiedName.compare)
	for i := 1; i < len(names); i++ {
		if names[i].compare(names[i-1]) == 0 {
			return names[i].local
		}
	}
	return nil
}
