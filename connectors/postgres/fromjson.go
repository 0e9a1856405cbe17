package postgres

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors/columncheck"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// This file makes an array of a JSON list, and a composite of a JSON object. Parquet's lists and groups are read as those.

// literalOf returns a nested value as the server reads it. Any text that is not such JSON is taken to be a literal already.
func (t *valueType) literalOf(text []byte) ([]byte, error) {
	trimmed := bytes.TrimLeft(text, spaces)
	if !t.isBuiltFrom(trimmed) || !json.Valid(trimmed) {
		return text, nil
	}
	return t.fromJSON(trimmed)
}

func (t *valueType) isBuiltFrom(value []byte) bool {
	return t.form == arrayForm && bytes.HasPrefix(value, []byte("[")) || t.form == compositeForm && bytes.HasPrefix(value, []byte("{"))
}

func (t *valueType) isJSON() bool { return t.oid == pgtype.JSONOID || t.oid == pgtype.JSONBOID }

// fromJSON takes a valid value other than null.
func (t *valueType) fromJSON(value json.RawMessage) (text []byte, err error) {
	switch {
	case t.isJSON():
		return value, nil
	case t.isBuiltFrom(value) && t.form == arrayForm:
		return t.appendArray(nil, value, 1)
	case t.isBuiltFrom(value):
		return t.compositeOf(value)
	}

	text = value
	if value[0] == '"' {
		text, err = unquote(value)
	}
	if err != nil {
		return nil, err
	}

	if as, _ := t.scalarTypeAndCheck(); as.Kind == record.Integer {
		if whole, err := record.ParseValue(string(text), as); err == nil { // such as 1.0; the server refuses any other
			return []byte(whole.Text), nil
		}
	}

	if t.oid != moneyOID {
		return text, nil
	}

	amount, err := record.ParseValue(string(text), t.money.valueType())
	if err != nil {
		return nil, fmt.Errorf("holds %.60q, which %w", text, err)
	}

	return t.money.format([]byte(amount.Text)), nil
}

// unquote refuses half a surrogate pair, which the decoder would replace silently.
func unquote(value json.RawMessage) ([]byte, error) {
	var text string
	if err := json.Unmarshal(value, &text); err != nil {
		return nil, errcode.InvalidJSON.Errorf("%w", err)
	}
	const replacement = "\uFFFD"
	written := bytes.Count(value, []byte(replacement)) + bytes.Count(bytes.ToLower(value), []byte(`\ufffd`))
	if strings.Count(text, replacement) > written {
		return nil, errcode.InvalidJSON.Errorf("holds %.60s, which has half of a surrogate pair", value)
	}
	return []byte(text), nil
}

func isNull(value json.RawMessage) bool { return value == nil || string(value) == "null" }

// appendArray gives a list of lists one more dimension, unless the elements are themselves JSON or arrays.
func (t *valueType) appendArray(out []byte, list json.RawMessage, dimension int) ([]byte, error) {
	const mostDimensions = 6
	var items []json.RawMessage
	if err := json.Unmarshal(list, &items); err != nil {
		return nil, errcode.InvalidJSON.Errorf("%w", err)
	}

	if dimension > mostDimensions || dimension > 1 && len(items) == 0 {
		return nil, errcode.InvalidValue.Errorf(
			"has an empty list inside a list, or more than %d levels of them, which no array can hold", mostDimensions)
	}

	element := t.parts[0]
	out = append(out, '{')
	for i, item := range items {
		if i > 0 {
			out = append(out, t.delimiter)
		}

		var err error
		switch {
		case isNull(item):
			out = append(out, "NULL"...)
		case item[0] == '[' && !element.isJSON() && element.form != arrayForm:
			out, err = t.appendArray(out, item, dimension+1)
		default:
			out, err = element.appendPart(out, item)
		}

		if err != nil {
			return nil, err
		}
	}

	return append(out, '}'), nil
}

func (t *valueType) appendPart(out []byte, value json.RawMessage) ([]byte, error) {
	text, err := t.fromJSON(value)
	return appendQuoted(out, text), err
}

var distinctFields = columncheck.DistinctKeys("a composite has each field once")

func (t *valueType) compositeOf(object json.RawMessage) ([]byte, error) {
	var whole record.Column
	whole.AppendBytes(object)
	if err := distinctFields(&whole, 0); err != nil {
		return nil, err
	}

	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return nil, errcode.InvalidJSON.Errorf("%w", err)
	}

	for name := range members {
		if !slices.Contains(t.fieldNames, name) {
			return nil, errcode.InvalidValue.Errorf("has the key %q, and %s has only the fields %s",
				name, t.name, strings.Join(t.fieldNames, ", "))
		}
	}

	out := []byte{'('}
	for i, name := range t.fieldNames {
		if i > 0 {
			out = append(out, ',')
		}
		if isNull(members[name]) {
			continue
		}
		var err error
		out, err = t.parts[i].appendPart(out, members[name])
		if err != nil {
			return nil, err
		}
	}

	return append(out, ')'), nil
}
