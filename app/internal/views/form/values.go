package form

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"stevedore/components"
	"stevedore/internal/script"
)

// Values are a node's properties, or the fields of one item of a list.
type Values map[string]json.RawMessage

// Text returns a string's contents, and any other value as it is written.
func Text(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// FromText is the value for what was typed. Nothing typed is no value.
func FromText(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return script.Text(text)
}

// Set gives a field a value, or removes it if the value is nil.
func (v Values) Set(name string, value json.RawMessage) {
	v[name] = value
	if value == nil {
		delete(v, name)
	}
}

// Items reads a list of objects. Anything else is an empty list, which validation reports.
func Items(value json.RawMessage) []Values {
	var items []Values
	if json.Unmarshal(value, &items) != nil {
		return nil
	}
	for i := range items {
		if items[i] == nil {
			items[i] = Values{}
		}
	}
	return items
}

// FromItems writes a list of objects, with their keys in the order of the fields. Unknown keys are kept.
func FromItems(fields []components.Property, items []Values) json.RawMessage {
	objects := make([]json.RawMessage, len(items))
	for i, item := range items {
		names := slices.Sorted(maps.Keys(item))
		slices.SortStableFunc(names, func(a, b string) int { return indexOf(fields, a) - indexOf(fields, b) })
		members := make([]json.RawMessage, len(names))
		for n, name := range names {
			members[n] = slices.Concat(script.Text(name), []byte(":"), item[name])
		}
		objects[i] = enclose("{", members, "}")
	}
	return fromList(objects)
}

func indexOf(properties []components.Property, name string) int {
	return slices.IndexFunc(properties, func(p components.Property) bool { return p.Name == name })
}

func fromList(members []json.RawMessage) json.RawMessage {
	if len(members) == 0 {
		return nil
	}
	return enclose("[", members, "]")
}

func enclose(open string, members []json.RawMessage, end string) json.RawMessage {
	out := bytes.NewBufferString(open)
	for i, member := range members {
		if i > 0 {
			out.WriteByte(',')
		}
		out.Write(member)
	}
	out.WriteString(end)
	return out.Bytes()
}

// fromNumber keeps a whole number as one. Other text stays text: it may hold a variable, or else validation reports it.
func fromNumber(text string) json.RawMessage {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.AppendInt(nil, n, 10)
	}
	return FromText(text)
}

// formula reads the {"expr": ...} form.
func formula(value json.RawMessage) (source string, ok bool) {
	var object struct{ Expr *string }
	if json.Unmarshal(value, &object) != nil || object.Expr == nil {
		return "", false
	}
	return *object.Expr, true
}

func fromFormula(source string) json.RawMessage {
	return slices.Concat([]byte(`{"expr":`), script.Text(source), []byte("}"))
}

// Summary is a value in a few words, for a card's caption.
func Summary(value json.RawMessage) (text string, items int) {
	if source, ok := formula(value); ok {
		return source, 0
	}
	var list []json.RawMessage
	if json.Unmarshal(value, &list) == nil {
		return "", len(list)
	}
	return Text(value), 0
}

// swap exchanges an item with its neighbour, if it has one on that side.
func swap[T any](items []T, i, by int) {
	if other := i + by; other >= 0 && other < len(items) {
		items[i], items[other] = items[other], items[i]
	}
}

// ExpressionIn returns the expression that a value holds, or that its item holds, counted from 1.
func ExpressionIn(p components.Property, value json.RawMessage, item int) string {
	if items := Items(value); item > 0 && item <= len(items) {
		for _, field := range p.Fields {
			if source := ExpressionIn(field, items[item-1][field.Name], 0); source != "" {
				return source
			}
		}
	}
	if source, ok := formula(value); ok || p.Kind != components.Expression {
		return source
	}
	return Text(value)
}

var firstWord = regexp.MustCompile(`^(?s:[\pL\pN_]+|.?)`)

// SpanAt returns the bytes of the word, or else the character, at a position that is counted in characters.
func SpanAt(source string, position int) [2]int {
	runes := []rune(source)
	start := min(len(string(runes[:min(position, len(runes))])), len(source))
	return [2]int{start, start + len(firstWord.FindString(source[start:]))}
}
