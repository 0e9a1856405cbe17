// Package rawjson takes valid JSON apart and puts it together again, keeping the order of keys and the digits of numbers.
package rawjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
)

// Member is one member of an object, or with no Key one item of a list.
type Member struct {
	Key   string
	Value json.RawMessage
}

// IsObject tells whether a value is an object.
func IsObject(value json.RawMessage) bool {
	return bytes.HasPrefix(bytes.TrimSpace(value), []byte("{"))
}

// IsList tells whether a value is a list.
func IsList(value json.RawMessage) bool { return bytes.HasPrefix(bytes.TrimSpace(value), []byte("[")) }

// Members returns those of an object or a list. Any other value has none.
func Members(value json.RawMessage) (members []Member) {
	if !IsObject(value) && !IsList(value) {
		return nil
	}

	decoder := json.NewDecoder(bytes.NewReader(value))
	_, _ = decoder.Token() // the opening bracket
	for decoder.More() {
		var member Member
		if IsObject(value) {
			token, _ := decoder.Token()
			member.Key, _ = token.(string)
		}
		if decoder.Decode(&member.Value) != nil {
			return nil
		}
		members = append(members, member)
	}
	return members
}

// Find returns the value of a key, or nil.
func Find(members []Member, key string) json.RawMessage {
	if i := slices.IndexFunc(members, func(m Member) bool { return m.Key == key }); i >= 0 {
		return members[i].Value
	}
	return nil
}

// Object joins members into an object.
func Object(members []Member) json.RawMessage {
	parts := make([][]byte, len(members))
	for i, member := range members {
		parts[i] = slices.Concat(Encode(member.Key), []byte(":"), member.Value)
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}"))
}

// List joins the members' values into a list.
func List(members []Member) json.RawMessage {
	parts := make([][]byte, len(members))
	for i, member := range members {
		parts[i] = member.Value
	}
	return slices.Concat([]byte("["), bytes.Join(parts, []byte(",")), []byte("]"))
}

// Map changes each member of an object or a list. It returns the very same bytes if nothing changed.
func Map(value json.RawMessage, change func(key string, member json.RawMessage) json.RawMessage) json.RawMessage {
	members := Members(value)
	changed := false
	for i, member := range members {
		members[i].Value = change(member.Key, member.Value)
		changed = changed || !bytes.Equal(members[i].Value, member.Value)
	}

	switch {
	case !changed:
		return value
	case IsObject(value):
		return Object(members)
	}
	return List(members)
}

// Encode returns compact JSON in which <, > and & stay as they are. It panics on a value that has no JSON form.
func Encode[T any](value T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(out.Bytes())
}

// Text returns the text of a JSON string.
func Text(value json.RawMessage) (text string, isString bool) {
	isString = bytes.HasPrefix(bytes.TrimSpace(value), []byte(`"`)) && json.Unmarshal(value, &text) == nil
	return text, isString
}

// Equal ignores spacing, escapes and the order of keys. Nil, which stands for no value, equals only itself.
func Equal(a, b json.RawMessage) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return bytes.Equal(a, b) || reflect.DeepEqual(decode(a), decode(b))
}

func decode(value json.RawMessage) (plain any) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	_ = decoder.Decode(&plain) // it is valid
	return plain
}
