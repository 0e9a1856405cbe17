package rawjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Spacing is how the members of one object or list are laid out.
type Spacing uint8

// The spacings.
const (
	OneLine Spacing = iota
	// OwnLines puts each member on a line of its own.
	OwnLines
	// Apart also puts an empty line between two members. Git merges changes to two lines only if another lies between them.
	Apart
)

// Format lays out compact JSON, and ends it with a line break. A path has the keys that lead to a value, with "" for a list's item.
func Format(value json.RawMessage, spacingOf func(path []string, value json.RawMessage) Spacing) []byte {
	f := formatter{spacingOf: spacingOf}
	f.write(value, nil, "")
	f.out.WriteByte('\n')
	return f.out.Bytes()
}

type formatter struct {
	out       bytes.Buffer
	spacingOf func(path []string, value json.RawMessage) Spacing
}

func (f *formatter) write(value json.RawMessage, path []string, indent string) {
	const deepest = 8 // each level reads its value again
	var members []Member
	if len(path) <= deepest {
		members = Members(value)
	}
	if len(members) == 0 {
		f.out.Write(value)
		return
	}

	before, between, after := "", " ", ""
	if spacing := f.spacingOf(path, value); spacing != OneLine {
		after = "\n" + indent
		indent += "  "
		before = "\n" + indent
		between = strings.Repeat("\n", int(spacing-OwnLines)) + before
	}

	f.out.WriteByte(value[0])
	separator := before
	for _, member := range members {
		f.out.WriteString(separator)
		if IsObject(value) {
			f.out.Write(Encode(member.Key))
			f.out.WriteString(": ")
		}
		f.write(member.Value, append(slices.Clip(path), member.Key), indent)
		separator = "," + between
	}
	f.out.WriteString(after)
	f.out.WriteByte(value[len(value)-1])
}
