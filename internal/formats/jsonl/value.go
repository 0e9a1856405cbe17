package jsonl

import (
	"bytes"
	"encoding/json"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// This file splits JSON text into values. encoding/json would give neither their places nor a repeated key, and refuses Python's NaN.

var (
	errSyntax    = errcode.InvalidRecord.Errorf("is not valid JSON; look for a missing quote, comma or bracket")
	errNesting   = errcode.InvalidRecord.Errorf("is nested more than %d levels deep", formats.MaxNesting)
	errSurrogate = errcode.InvalidRecord.Errorf(`has half of a \u surrogate pair, which is no character`)
)

func skipSpace(text []byte, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' }

func endsScalar(b byte) bool { return b == ',' || b == '}' || b == ']' || isSpace(b) }

// nesting follows brackets and strings through text that may come in pieces.
type nesting struct {
	depth, deepest    int
	inString, escaped bool
}

// closes takes the next byte, and tells whether it ends the outermost string or bracket.
func (n *nesting) closes(b byte) bool {
	switch {
	case n.escaped:
		n.escaped = false
	case n.inString:
		n.escaped = b == '\\'
		n.inString = b != '"'
		return !n.inString && n.depth == 0
	case b == '"':
		n.inString = true
	case b == '{', b == '[':
		n.depth++
		n.deepest = max(n.deepest, n.depth)
	case b == '}', b == ']':
		n.depth--
		return n.depth == 0
	}

	return false
}

// readValue reads the value that starts at text[at].
func readValue(text []byte, at int) (cell formats.Cell, err error) {
	if at >= len(text) {
		return cell, errSyntax
	}

	switch text[at] {
	case '"':
		return readString(text, at)
	case '{', '[':
		return readNested(text, at)
	}

	end := at
	for end < len(text) && !endsScalar(text[end]) {
		end++
	}

	cell = formats.Cell{Text: text[at:end], Start: at, End: end}
	switch string(cell.Text) {
	case "null":
		cell.Text = nil
	case "true", "false":
	case "NaN", "Infinity", "-Infinity":
		cell.Form = formats.Number
	default:
		cell.Form = formats.Number
		if !isNumber(cell.Text) {
			return cell, errSyntax
		}
	}

	return cell, nil
}

func isNumber(text []byte) bool {
	return len(text) > 0 && (text[0] == '-' || text[0]-'0' <= 9) && json.Valid(text)
}

func readNested(text []byte, start int) (cell formats.Cell, err error) {
	var n nesting
	for at := start; at < len(text) && n.deepest <= formats.MaxNesting; at++ {
		if n.closes(text[at]) {
			cell = formats.Cell{Text: text[start : at+1], Form: formats.Nested, Start: start, End: at + 1}
			if json.Valid(cell.Text) {
				return cell, nil
			}
			break
		}
	}

	if n.deepest > formats.MaxNesting {
		return cell, errNesting
	}

	return cell, errSyntax
}

func readString(text []byte, start int) (cell formats.Cell, err error) {
	escaped := false
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			escaped = true
			at++
		case '"':
			cell = formats.Cell{Text: text[start+1 : at], Quoted: at == start+1, Start: start, End: at + 1}
			if escaped {
				cell.Text, err = unquote(text[start : at+1])
			}
			return cell, err
		}
	}

	return cell, errSyntax
}

func unquote(quoted []byte) ([]byte, error) {
	var text string
	if json.Unmarshal(quoted, &text) != nil {
		return nil, errSyntax
	}

	// The decoder puts U+FFFD in place of half a pair.
	value, replacement := []byte(text), []byte("\uFFFD")
	if count := bytes.Count(value, replacement); count > 0 {
		written := bytes.Count(quoted, replacement) + bytes.Count(bytes.ToLower(quoted), []byte(`\ufffd`))
		if count > written {
			return nil, errSurrogate
		}
	}

	return value, nil
}

// eachItem passes on the values of the object or array at text[at], and returns where it ends. A comma may follow the last.
func eachItem(text []byte, at int, use func(key []byte, value formats.Cell) error) (end int, err error) {
	isObject := text[at] == '{'
	closing := text[at] + ('}' - '{') // the brackets lie as far apart as the braces
	for at = skipSpace(text, at+1); at < len(text) && text[at] != closing; {
		var key, value formats.Cell
		if isObject {
			if text[at] != '"' {
				return 0, errSyntax
			}
			key, err = readString(text, at)
			if err != nil {
				return 0, err
			}
			at = skipSpace(text, key.End)
			if at == len(text) || text[at] != ':' {
				return 0, errSyntax
			}
			at = skipSpace(text, at+1)
		}

		value, err = readValue(text, at)
		if err == nil {
			err = use(key.Text, value)
		}
		if err != nil {
			return 0, err
		}

		at = skipSpace(text, value.End)
		if at < len(text) && text[at] == ',' {
			at = skipSpace(text, at+1)
		} else if at < len(text) && text[at] != closing {
			return 0, errSyntax
		}
	}

	if at == len(text) {
		return 0, errSyntax
	}

	return at + 1, nil
}

// eachOfRecord is eachItem for text that must be one object or array, as the opening byte says.
func eachOfRecord(raw []byte, opening byte, use func(key []byte, value formats.Cell) error) error {
	at := skipSpace(raw, 0)
	if at == len(raw) || raw[at] != opening {
		return errcode.InvalidRecord.Errorf("does not start with %c, as a record must", opening)
	}
	end, err := eachItem(raw, at, use)
	if err == nil && len(bytes.Trim(raw[end:], ", \t\r\n")) > 0 {
		return errcode.InvalidRecord.Errorf("has more text after the record's end")
	}
	return err
}
