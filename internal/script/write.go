package script

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// JSON returns the script's stored form. Each property, list item, link and
// position has a line of its own, so that diffs show what changed.
func (s *Script) JSON() []byte {
	whole := *s
	whole.Nodes = append([]Node{}, s.Nodes...)
	whole.Links = append([]Link{}, s.Links...)
	var out bytes.Buffer
	writeValue(&out, marshal(whole), nil)
	out.WriteByte('\n')
	return out.Bytes()
}

func marshal[T Script | string | []string | []json.RawMessage](value T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only a property that is not JSON could fail, and none gets in
	}
	return bytes.TrimSpace(out.Bytes())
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

// writeValue lays out compact, valid JSON, keeping the order of its keys.
func writeValue(out *bytes.Buffer, value []byte, path []string) {
	const deepest = 8
	isList := value[0] == '['
	isScalar := !isList && value[0] != '{'
	isEmpty := len(value) == len("{}")
	if isScalar || isEmpty || len(path) > deepest {
		out.Write(value)
		return
	}

	before := ""
	between := " "
	after := ""
	if isMultiline(path, isList) {
		after = "\n" + strings.Repeat("  ", len(path))
		before = after + "  "
		between = before
	}

	out.WriteByte(value[0])
	decoder := json.NewDecoder(bytes.NewReader(value))
	_, _ = decoder.Token()
	for separator := before; decoder.More(); separator = "," + between {
		out.WriteString(separator)
		key := ""
		if !isList {
			token, _ := decoder.Token()
			key, _ = token.(string)
			out.Write(marshal(key))
			out.WriteString(": ")
		}
		var member json.RawMessage
		_ = decoder.Decode(&member)
		writeValue(out, member, append(slices.Clip(path), key))
	}

	out.WriteString(after)
	out.WriteByte(value[len(value)-1])
}
