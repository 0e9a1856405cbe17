package resolve

import (
	"bytes"
	"encoding/json"

	"stevedore/components"
	"stevedore/internal/expr/template"
)

// Some checks come before a property can be resolved. These functions serve them: they find properties by the
// Kind that the component declares, never by name, and return them with their ${...} references still in place.

// String returns a value that is a JSON string. It returns "" for any other, such as {"expr": ...}.
func String(value json.RawMessage) string {
	var text string
	_ = json.Unmarshal(value, &text)
	return text
}

// IsSet tells whether a property has been given a value.
func IsSet(p *components.Property, written json.RawMessage) bool {
	return !isUnset(p, bytes.TrimSpace(written))
}

// Connection returns the written value of a node's first Connection property, or nil.
func Connection(spec *components.Spec, written Properties) json.RawMessage {
	for _, property := range spec.Properties {
		if property.IsDataConnection() {
			return written[property.Name]
		}
	}
	return nil
}

// StringsOfKind returns the strings in all the properties of one kind, those in the items of lists too.
func StringsOfKind(kind components.PropertyKind, declared []components.Property, written Properties) (texts []string) {
	for _, property := range declared {
		if text := String(written[property.Name]); property.Kind == kind && text != "" {
			texts = append(texts, text)
		}

		var items []Properties
		if property.Fields != nil && json.Unmarshal(written[property.Name], &items) == nil {
			for _, item := range items {
				texts = append(texts, StringsOfKind(kind, property.Fields, item)...)
			}
		}
	}

	return texts
}

// ExpressionParts returns the references in a node's expressions, and the text between them.
func ExpressionParts(spec *components.Spec, written Properties) (parts []template.Part) {
	for _, expression := range StringsOfKind(components.Expression, spec.Properties, written) {
		found, _ := template.Parse(expression) // the step reports a bad reference
		parts = append(parts, found...)
	}
	return parts
}
