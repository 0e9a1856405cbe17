package script

import (
	"bytes"
	"encoding/json"
	"slices"

	"stevedore/internal/base/rawjson"
)

// JSON returns the form in which a project stores the script. Each text is one JSON string.
func (s *Script) JSON() []byte { return rawjson.Format(rawjson.Encode(s.forWriting()), spacingOf) }

// Readable returns the form for people: each property, list item, link, position and line of text has a line of its own.
func (s *Script) Readable() []byte {
	return rawjson.Format(rawjson.Encode(s.withLines()), spacingOf)
}

// Mergeable is Readable for a file that several people change. It names the JSON Schema at a path.
func (s *Script) Mergeable(schema string) []byte {
	whole := s.withLines()
	whole.Format = NewestFormat
	whole.Schema = schema
	return rawjson.Format(rawjson.Encode(whole), func(path []string, value json.RawMessage) rawjson.Spacing {
		isProperties := len(path) == 3 && path[0] == "nodes" && path[2] == "properties"
		if isProperties || slices.Equal(path, []string{"variables"}) || slices.Equal(path, []string{"layout"}) {
			return rawjson.Apart
		}
		return spacingOf(path, value)
	})
}

// Readable returns the data source as a file of its own has it.
func (s Source) Readable() []byte {
	return rawjson.Format(rawjson.Encode(s.mapValues(toLines)), func(path []string, value json.RawMessage) rawjson.Spacing {
		return spacingOf(append([]string{"sources", ""}, path...), value)
	})
}

// forWriting returns a copy whose lists are never null, with the oldest format that can hold it.
func (s *Script) forWriting() *Script {
	whole := *s
	whole.Nodes = append([]Node{}, s.Nodes...)
	whole.Links = append([]Link{}, s.Links...)
	if slices.ContainsFunc(s.Nodes, func(n Node) bool { return len(n.SQLFiles) > 0 }) {
		whole.Format = NewestFormat
	}
	return &whole
}

func (s *Script) withLines() *Script {
	whole := s.Clone()
	hasLines := false
	whole.mapValues(func(value json.RawMessage) json.RawMessage {
		split := toLines(value)
		hasLines = hasLines || !bytes.Equal(split, value)
		return split
	})
	if hasLines {
		whole.Format = NewestFormat
	}
	return whole.forWriting()
}

func spacingOf(path []string, value json.RawMessage) rawjson.Spacing {
	isLines := len(path) > 0 && path[len(path)-1] == linesKey && rawjson.IsList(value)
	if isLines || isMultiline(path, rawjson.IsList(value)) {
		return rawjson.OwnLines
	}
	return rawjson.OneLine
}

// isMultiline tells whether the object or list at this path puts each member on its own line.
func isMultiline(path []string, isList bool) bool {
	if len(path) > 0 && path[0] == "sources" {
		isFieldList := len(path) == 5 && path[4] == "fields"
		return len(path) < 5 || isFieldList
	}

	switch len(path) {
	case 0, 1:
		return true
	case 2:
		return path[0] == "nodes"
	case 3:
		return path[0] == "nodes" && path[2] == "properties"
	}

	return len(path) == 4 && isList && path[2] == "properties"
}
