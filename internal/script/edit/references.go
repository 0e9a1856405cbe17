package edit

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
)

// This file finds the names that a script refers to. Only a component's Spec tells a reference from text that looks like one.

// mapTexts changes every string in a value.
func mapTexts(value json.RawMessage, change func(string) string) json.RawMessage {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return rawjson.Map(value, func(_ string, member json.RawMessage) json.RawMessage { return mapTexts(member, change) })
	}
	if changed := change(text); changed != text {
		return script.Text(changed)
	}
	return value
}

// mapProperties changes the text of a node's chosen properties, those inside lists too.
func mapProperties(node *script.Node, specs *components.Registry, chosen propertyFilter, change func(string) string) {
	if spec := specs.Spec(node.Type); spec != nil {
		for _, p := range spec.Properties {
			node.Set(p.Name, mapProperty(p, node.Properties[p.Name], chosen, change))
		}
	}
}

// propertyFilter chooses the properties to change.
type propertyFilter func(components.Property) bool

func mapProperty(p components.Property, value json.RawMessage, chosen propertyFilter, change func(string) string) json.RawMessage {
	if chosen(p) {
		return mapTexts(value, change)
	}
	return rawjson.Map(value, func(_ string, item json.RawMessage) json.RawMessage {
		return rawjson.Map(item, func(key string, member json.RawMessage) json.RawMessage {
			if i := slices.IndexFunc(p.Fields, func(field components.Property) bool { return field.Name == key }); i >= 0 {
				return mapProperty(p.Fields[i], member, chosen, change)
			}
			return member
		})
	})
}

// replaceName changes the properties of a kind that hold exactly a name.
func replaceName(node *script.Node, specs *components.Registry, kind components.PropertyKind, from, to string) {
	mapProperties(node, specs, func(p components.Property) bool { return p.Kind == kind }, func(text string) string {
		if text == from {
			return to
		}
		return text
	})
}

func takesVariables(p components.Property) bool {
	return p.Variables || p.Kind == components.SQL || p.Kind == components.Expression
}

// reference also matches the escape $${, so that what follows one is passed over.
var reference = regexp.MustCompile(`\$\$\{|\$\{[^}:]+`)

// mapReferences changes the name in each ${name} of a script.
func mapReferences(s *script.Script, specs *components.Registry, change func(name string) string) {
	inText := func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(match string) string {
			if name, isReference := strings.CutPrefix(match, "${"); isReference && name != "env" {
				return "${" + change(name)
			}
			return match
		})
	}
	for i := range s.Nodes {
		mapProperties(&s.Nodes[i], specs, takesVariables, inText)
	}

	for i := range s.Variables {
		s.Variables[i].Default = mapTexts(s.Variables[i].Default, inText)
	}
}

// mapVariables changes each use of a script variable's name, and leaves its declaration.
func mapVariables(s *script.Script, specs *components.Registry, change func(name string) string) {
	mapReferences(s, specs, change)
	for i := range s.Nodes {
		node := &s.Nodes[i]
		mapProperties(node, specs, func(p components.Property) bool { return p.Kind == components.ScriptVariable }, change)
		for own, target := range node.Assign {
			node.Assign[own] = change(target)
		}
	}
}

// UsedVariables returns the names that a script reads or sets.
func UsedVariables(s *script.Script, specs *components.Registry) map[string]bool {
	used := map[string]bool{}
	mapVariables(s.Clone(), specs, func(name string) string {
		used[name] = true
		return name
	})
	return used
}
