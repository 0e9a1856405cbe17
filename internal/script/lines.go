package script

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"stevedore/internal/base/rawjson"
)

// This file writes a text of several lines as {"lines": [...]}, and reads that back. In memory it is always one string.
// An item of a list is never written so, since it could not be told from an item that has a field of that name.

const linesKey = "lines"

func toLines(value json.RawMessage) json.RawMessage {
	if !bytes.Contains(value, []byte(`\n`)) {
		return value
	}
	return mapSingleValues(value, func(single json.RawMessage) json.RawMessage {
		text, _ := rawjson.Text(single)
		if !strings.Contains(text, "\n") {
			return single
		}
		return rawjson.Object([]rawjson.Member{{Key: linesKey, Value: Texts(strings.Split(text, "\n"))}})
	}, 0)
}

func fromLines(value json.RawMessage) json.RawMessage {
	if !bytes.Contains(value, []byte(`"`+linesKey+`"`)) {
		return value
	}
	return mapSingleValues(value, func(single json.RawMessage) json.RawMessage {
		var lines []string
		members := rawjson.Members(single)
		if len(members) != 1 || members[0].Key != linesKey || json.Unmarshal(members[0].Value, &lines) != nil {
			return single
		}
		return Text(strings.Join(lines, "\n"))
	}, 0)
}

// mapSingleValues offers a value to change, and then the members of the objects in it.
func mapSingleValues(value json.RawMessage, change func(json.RawMessage) json.RawMessage, depth int) json.RawMessage {
	const deepest = 3 // a list's item, its field, and that field's "expr"
	changed := change(value)
	if depth == deepest || !bytes.Equal(changed, value) {
		return changed
	}

	inMember := func(_ string, member json.RawMessage) json.RawMessage {
		return mapSingleValues(member, change, depth+1)
	}
	if !rawjson.IsList(value) {
		return rawjson.Map(value, inMember)
	}
	return rawjson.Map(value, func(_ string, item json.RawMessage) json.RawMessage {
		if !rawjson.IsObject(item) {
			return item
		}
		return rawjson.Map(item, inMember)
	})
}

// mapValues changes each property, default and option of a script that nothing else shares.
func (s *Script) mapValues(change func(json.RawMessage) json.RawMessage) {
	for _, node := range s.Nodes {
		for name, value := range node.Properties {
			node.Properties[name] = change(value)
		}
	}
	for i := range s.Variables {
		s.Variables[i].Default = change(s.Variables[i].Default)
	}
	for i := range s.Sources {
		s.Sources[i] = s.Sources[i].mapValues(change)
	}
}

// mapValues returns a copy with each option changed.
func (s Source) mapValues(change func(json.RawMessage) json.RawMessage) Source {
	s.Schemas = slices.Clone(s.Schemas)
	for i := range s.Schemas {
		options := maps.Clone(s.Schemas[i].Options)
		for name, option := range options {
			options[name] = change(option)
		}
		s.Schemas[i].Options = options
	}
	return s
}
