package postgres

import (
	"bytes"

	"stevedore/connectors/errcode"
)

// This file takes apart the literals of arrays, ranges and composites, by the server's own rules of quoting.
// It only has to be right about a literal that the server accepts.

const spaces = " \t\n\r\v\f"

var errUnclosed = errcode.InvalidValue.Errorf("lacks a closing quote or bracket")

// arrayElements returns the elements of every dimension, without the NULLs.
func arrayElements(literal []byte, delimiter byte) (elements [][]byte, err error) {
	_, rest, _ := bytes.Cut(literal, []byte("{")) // bounds may stand before it
	for {
		rest = bytes.TrimLeft(rest, spaces+"{}"+string(rune(delimiter)))
		if len(rest) == 0 {
			return elements, nil
		}

		var element []byte
		var isPlain bool
		element, isPlain, rest, err = cutElement(rest, delimiter)
		if err != nil {
			return nil, err
		}
		if !isPlain || !bytes.EqualFold(element, []byte("NULL")) {
			elements = append(elements, element)
		}
	}
}

// cutElement reads up to a delimiter or a brace. The element is plain if nothing in it is quoted or escaped.
func cutElement(text []byte, delimiter byte) (element []byte, isPlain bool, rest []byte, err error) {
	isPlain = true
	inQuotes := false
	significant := 0
	for at := 0; at < len(text); at++ {
		switch b := text[at]; {
		case b == '\\' && at+1 < len(text):
			at++
			element = append(element, text[at])
			isPlain = false
			significant = len(element)
		case b == '"':
			inQuotes = !inQuotes
			isPlain = false
			significant = len(element)
		case !inQuotes && (b == delimiter || b == '}'):
			return element[:significant], isPlain, text[at:], nil
		default:
			element = append(element, b)
			if bytes.IndexByte([]byte(spaces), b) < 0 {
				significant = len(element)
			}
		}
	}

	return nil, false, nil, errUnclosed
}

// cutFields reads a composite's fields or a range's bounds, from its opening bracket to one of the closing ones.
// A missing value is nil.
func cutFields(text []byte, closing string) (fields [][]byte, rest []byte, err error) {
	var field []byte
	inQuotes := false
	for at := 1; at < len(text); at++ {
		b := text[at]
		isLast := !inQuotes && bytes.IndexByte([]byte(closing), b) >= 0
		isEscape := b == '\\' || b == '"' && inQuotes && bytes.HasPrefix(text[at+1:], []byte(`"`))
		switch {
		case isLast:
			return append(fields, field), text[at+1:], nil
		case b == ',' && !inQuotes:
			fields = append(fields, field)
			field = nil
		case isEscape && at+1 < len(text):
			at++
			field = append(field, text[at])
		case b == '"':
			inQuotes = !inQuotes
			if field == nil {
				field = []byte{}
			}
		default:
			field = append(field, b)
		}
	}

	return nil, nil, errUnclosed
}

// rangeBounds returns those of a range, or of every range in a multirange.
func rangeBounds(literal []byte) (bounds [][]byte, err error) {
	for {
		start := bytes.IndexAny(literal, "[(")
		if start < 0 {
			return bounds, nil
		}
		var pair [][]byte
		pair, literal, err = cutFields(literal[start:], ")]")
		if err != nil {
			return nil, err
		}
		bounds = append(bounds, pair...)
	}
}

// appendQuoted writes an array's element or a composite's field.
func appendQuoted(out, text []byte) []byte {
	out = append(out, '"')
	for _, b := range text {
		if b == '"' || b == '\\' {
			out = append(out, '\\')
		}
		out = append(out, b)
	}
	return append(out, '"')
}
