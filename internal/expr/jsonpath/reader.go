package jsonpath

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is where jsontext stops reading.
const maxDepth = 10_000

// A repeated key matters only if it is the one that is asked for, which Member checks.
var allowRepeatedKeys = jsontext.AllowDuplicateNames(true)

// Reader takes JSON apart without copying it. Its methods take only what Parse has returned, or a part of that.
// The zero value is ready to use. It is not safe for concurrent use.
type Reader struct {
	idle []*cursor
	key  []byte
}

// cursor is a place in one value. A Reader has several, since it reads an element while it is inside the array.
type cursor struct {
	jsontext.Decoder
	text bytes.Buffer // the one kind of source that a Decoder reads in place
}

func (r *Reader) open(text []byte) *cursor {
	if len(r.idle) == 0 {
		r.idle = append(r.idle, &cursor{})
	}

	c := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]

	c.text = *bytes.NewBuffer(text)
	c.Reset(&c.text, allowRepeatedKeys)
	return c
}

func (r *Reader) close(c *cursor) { r.idle = append(r.idle, c) }

// Parse checks a whole document, and returns it without the space around it. An error reads on from the document's name.
func (r *Reader) Parse(text []byte) (jsontext.Value, error) {
	c := r.open(text)
	defer r.close(c)

	value, err := c.ReadValue()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("is empty, which is not JSON; NULLIF(x, '') makes an empty text NULL")
	}
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, explain(fault)
	}
	if err != nil {
		return nil, err
	}

	if rest := bytes.TrimLeft(text[c.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return nil, fmt.Errorf("is not valid JSON: more follows its end, at byte %d", len(text)-len(rest)+1)
	}

	return value, nil
}

func explain(fault *jsontext.SyntacticError) error {
	depth := 0
	for range fault.JSONPointer.Tokens() {
		depth++
	}

	if depth >= maxDepth {
		return fmt.Errorf("is nested more than %d levels deep", maxDepth)
	}
	return fmt.Errorf("is not valid JSON at byte %d: %w", fault.ByteOffset+1, fault.Err)
}

// eachItem passes on an array's elements, or an object's keys and values in turn.
func (r *Reader) eachItem(container jsontext.Value, use func(jsontext.Value) error) error {
	c := r.open(container)
	defer r.close(c)

	if _, err := c.ReadToken(); err != nil {
		return err
	}

	for c.PeekKind() != ']' && c.PeekKind() != '}' {
		item, err := c.ReadValue()
		if err != nil {
			return err
		}
		if err := use(item); err != nil {
			return err
		}
	}

	return nil
}

// Length counts an array's elements.
func (r *Reader) Length(array jsontext.Value) (length int64, err error) {
	err = r.eachItem(array, func(jsontext.Value) error {
		length++
		return nil
	})
	return length, err
}

// Element returns an array's element, counted from 0, or from the end if the index is negative.
// It returns nil if there is none, or if the value is no array.
func (r *Reader) Element(array jsontext.Value, index int64) (found jsontext.Value, err error) {
	if array.Kind() != '[' {
		return nil, nil
	}

	if index < 0 {
		length, err := r.Length(array)
		if err != nil {
			return nil, err
		}
		index += length
	}

	var position int64
	err = r.eachItem(array, func(element jsontext.Value) error {
		if position == index {
			found = element
		}
		position++
		return nil
	})
	return found, err
}

// Member returns an object's value for a key. It returns nil if there is none, or if the value is no object.
func (r *Reader) Member(object jsontext.Value, key string) (found jsontext.Value, err error) {
	if object.Kind() != '{' {
		return nil, nil
	}

	var quotedKey jsontext.Value
	err = r.eachItem(object, func(item jsontext.Value) (err error) {
		if quotedKey == nil {
			quotedKey = item
			return nil
		}

		r.key, err = jsontext.AppendUnquote(r.key[:0], quotedKey)
		quotedKey = nil
		if err != nil || string(r.key) != key {
			return err
		}

		if found != nil && !bytes.Equal(found, item) {
			return fmt.Errorf("an object has the key %.60q twice, with different values; correct the JSON", key)
		}
		found = item
		return nil
	})
	return found, err
}

// Each passes on every value that a path leads to.
func (r *Reader) Each(value jsontext.Value, path Path, use func(jsontext.Value) error) error {
	if len(path) == 0 {
		return use(value)
	}

	next := path[0]
	follow := func(found jsontext.Value, err error) error {
		if found == nil || err != nil {
			return err
		}
		return r.Each(found, path[1:], use)
	}

	// In lax mode a key is looked for in each element of an array, and any other value counts as an array of one.
	isArray := value.Kind() == '['
	switch {
	case next.kind == memberStep && isArray:
		return r.eachItem(value, func(element jsontext.Value) error { return follow(r.Member(element, next.key)) })
	case next.kind == memberStep:
		return follow(r.Member(value, next.key))
	case next.kind == everyElementStep && isArray:
		return r.eachItem(value, func(element jsontext.Value) error { return follow(element, nil) })
	case isArray:
		return follow(r.Element(value, next.index))
	case next.index == 0 || next.index == -1:
		return follow(value, nil)
	}

	return nil
}
