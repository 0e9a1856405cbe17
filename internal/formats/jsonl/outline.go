package jsonl

import (
	"errors"
	"io"

	"stevedore/internal/formats"
)

// This file is for a reader that needs what stands around the records too, as Read API does to find the next page.

// ValueKind is what a JSON value is.
type ValueKind uint8

// The kinds.
const (
	Null ValueKind = iota
	String
	Literal // a number, true or false
	Object
	EmptyArray
	ObjectArray // its first element is an object
	OtherArray
)

// Member is a value within a text's outermost object, and in no array.
type Member struct {
	Path string // its keys, with dots between
	Kind ValueKind
	// Text is without the quotes of a String. Of an array or an object it is empty, unless it was asked for.
	Text string
}

// Outline is the outermost value of a text.
type Outline struct {
	// Kind is ObjectArray for any array, and for several objects in a row.
	Kind    ValueKind
	Members []Member
	// EmptyObjects has the paths of those within it, since no member shows them.
	EmptyObjects []string
}

// IsEnvelopeKey tells a path such as meta.total, which an API puts around its records, from one that may be data.
func IsEnvelopeKey(path string) bool { return envelopeKey.MatchString(path) }

// ReadOutline gives the text of each array or object whose path is wanted. With an error, it returns the members before it.
func ReadOutline(text io.Reader, wanted func(path string, isArray bool) bool) (Outline, error) {
	o := &outliner{document: newDocument(text, ""), wanted: wanted}
	start, err := o.peek()
	switch {
	case err != nil:
		return Outline{}, o.unexpectedEOF(err)
	case start == '[':
		return Outline{Kind: ObjectArray}, nil
	case start != '{':
		scalar, err := o.readScalar("")
		return Outline{Kind: scalar.Kind}, err
	}

	if err := o.addObject("", 1); err != nil {
		return Outline{Kind: Object, Members: o.members}, err
	}
	if _, err := o.peek(); !errors.Is(err, io.EOF) {
		return Outline{Kind: ObjectArray}, err
	}
	return Outline{Kind: Object, Members: o.members, EmptyObjects: o.emptyObjects}, nil
}

type outliner struct {
	*document
	wanted  func(path string, isArray bool) bool
	members []Member

	emptyObjects []string
}

func (o *outliner) addObject(prefix string, depth int) error {
	o.skipByte()
	for {
		key, start, err := o.member()
		if err != nil || start == 0 {
			return err
		}
		if err := o.addValue(prefix+key, start, depth); err != nil {
			return err
		}
	}
}

func (o *outliner) addValue(path string, start byte, depth int) error {
	const deepest = 8
	isWanted := o.wanted(path, start == '[')
	switch {
	case start == '[':
		return o.addArray(path, isWanted)
	case start == '{' && (isWanted || depth == deepest):
		err := o.scanValue(0, isWanted)
		o.add(Member{Path: path, Kind: Object, Text: string(o.value)})
		return err
	case start == '{':
		before := len(o.members)
		err := o.addObject(path+".", depth+1)
		if len(o.members) == before && len(o.emptyObjects) < formats.MaxColumns {
			o.emptyObjects = append(o.emptyObjects, path)
		}
		return err
	}

	scalar, err := o.readScalar(path)
	o.add(scalar)
	return err
}

func (o *outliner) addArray(path string, isWanted bool) error {
	o.skipByte()
	array := Member{Path: path, Kind: OtherArray}
	first, _ := o.peek() // scanValue meets any error again
	switch first {
	case '{':
		array.Kind = ObjectArray
	case ']':
		array.Kind = EmptyArray
	}

	err := o.scanValue(1, isWanted)
	if isWanted {
		array.Text = "[" + string(o.value)
	}
	o.add(array)
	return err
}

func (o *outliner) readScalar(path string) (Member, error) {
	scalar := Member{Path: path, Kind: Literal}
	if err := o.scanValue(0, true); err != nil {
		return scalar, err
	}

	cell, err := readValue(o.value, 0)
	if err != nil {
		return scalar, o.syntaxError("a value is misspelt")
	}

	scalar.Text = string(cell.Text)
	if o.value[0] == '"' {
		scalar.Kind = String
	} else if isNull(cell) {
		scalar.Kind = Null
	}
	return scalar, nil
}

func (o *outliner) add(member Member) {
	if len(o.members) < formats.MaxColumns {
		o.members = append(o.members, member)
	}
}

// EachRecord passes on the text of each element of the array at a path. With no path, it passes on the outermost values.
func EachRecord(text io.Reader, path string, use func(raw []byte) error) error {
	records := newDocument(text, path)
	for {
		raw, _, err := records.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := use(raw); err != nil {
			return err
		}
	}
}

// EachValue passes on a record's values that are not null, with the names that they have as flattened columns.
func EachValue(raw []byte, use func(name, text []byte)) error {
	flat := Shape{Flatten: true}
	return flat.eachField(raw, func(name []byte, value formats.Cell) error {
		if !isNull(value) {
			use(name, value.Text)
		}
		return nil
	})
}
