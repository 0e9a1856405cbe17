package xmlfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	xmlNamespace      = "http://www.w3.org/XML/1998/namespace"
	schemaNamespace   = "http://www.w3.org/2001/XMLSchema"
	instanceNamespace = "http://www.w3.org/2001/XMLSchema-instance" // of xsi:nil
)

// qualifiedName is a name with the URI of its namespace in place of a prefix.
type qualifiedName struct {
	space string
	local []byte
}

func (n qualifiedName) compare(other qualifiedName) int {
	return cmp.Or(bytes.Compare(n.local, other.local), strings.Compare(n.space, other.space))
}

// Binding gives a prefix its namespace. The empty prefix is that of the default namespace.
type Binding struct{ Prefix, URI string }

// scope is the bindings that are in force, with the innermost last.
type scope []Binding

func (s scope) lookUp(prefix []byte) (uri string, ok bool) {
	for _, binding := range slices.Backward(s) {
		if binding.Prefix == string(prefix) {
			return binding.URI, true
		}
	}
	if string(prefix) == "xml" {
		return xmlNamespace, true
	}
	return "", len(prefix) == 0
}

func (s scope) resolve(name []byte) (qualifiedName, error) {
	prefix, local := splitName(name)
	uri, isBound := s.lookUp(prefix)
	if !isBound || len(local) == 0 {
		return qualifiedName{}, fmt.Errorf("the prefix of %s is not declared; add xmlns:%s", name, prefix)
	}
	return qualifiedName{uri, local}, nil
}

func splitName(name []byte) (prefix, local []byte) {
	colon := bytes.IndexByte(name, ':')
	return name[:max(0, colon)], name[colon+1:]
}

// declaredPrefix tells whether an attribute is an xmlns, and for which prefix.
func declaredPrefix(name []byte) (prefix []byte, ok bool) {
	if string(name) == "xmlns" {
		return nil, true
	}
	return bytes.CutPrefix(name, []byte("xmlns:"))
}

// opener reads start tags, and keeps the namespaces that they declare. Its caller cuts the scope back at an element's end.
type opener struct {
	decoder textDecoder
	scope   scope

	// Of the latest tag.
	tag    tag
	name   qualifiedName
	values []attributeValue // its attributes that hold data
	isNil  bool

	allNames []qualifiedName
}

type attributeValue struct {
	qualifiedName
	text       []byte
	start, end int // in the tag
}

func (o *opener) open(token []byte) (err error) {
	if err := o.tag.parse(token); err != nil {
		return err
	}
	if err := o.bind(); err != nil {
		return err
	}

	o.name, err = o.scope.resolve(o.tag.name)
	if err != nil {
		return err
	}

	o.values = o.values[:0]
	o.allNames = o.allNames[:0]
	o.isNil = false
	for _, written := range o.tag.attributes {
		if err := o.addAttribute(written); err != nil {
			return err
		}
	}

	if name := repeatedName(o.allNames); name != nil {
		return fmt.Errorf("<%s> has the attribute %s twice; remove one", o.tag.name, name)
	}
	return nil
}

func (o *opener) bind() error {
	for _, written := range o.tag.attributes {
		prefix, isDeclaration := declaredPrefix(written.name)
		if !isDeclaration {
			continue
		}
		uri, err := o.decoder.decode(written.value)
		if err != nil {
			return err
		}
		if len(o.scope) >= maxBindings {
			return fmt.Errorf("more than %d namespaces are declared at once", maxBindings)
		}
		o.scope = append(o.scope, Binding{string(prefix), string(uri)})
	}
	return nil
}

func (o *opener) addAttribute(written attribute) (err error) {
	name := qualifiedName{local: written.name} // the default namespace is not for attributes
	if _, isDeclaration := declaredPrefix(written.name); isDeclaration {
		o.allNames = append(o.allNames, name)
		return nil
	}

	if bytes.IndexByte(written.name, ':') >= 0 {
		name, err = o.scope.resolve(written.name)
		if err != nil {
			return err
		}
	}

	text, err := o.decoder.decodeAttribute(written.value)
	if err != nil {
		return err
	}

	o.allNames = append(o.allNames, name)
	if name.space == instanceNamespace && string(name.local) == "nil" {
		word := string(bytes.Trim(text, spaces))
		o.isNil = word == "true" || word == "1"
	}
	if !o.isForParser(name, text) {
		o.values = append(o.values, attributeValue{name, text, written.start, written.start + len(written.value)})
	}
	return nil
}

// isForParser is true for the attributes that say how to read an element, such as xsi:schemaLocation.
// An xsi:type is data, unless it is one of XML Schema's own, such as xsd:int.
func (o *opener) isForParser(name qualifiedName, text []byte) bool {
	switch {
	case name.space == xmlNamespace:
		return string(name.local) == "space"
	case name.space != instanceNamespace:
		return false
	case string(name.local) == "type":
		typeName, err := o.scope.resolve(text)
		return err == nil && typeName.space == schemaNamespace
	}
	return true
}
