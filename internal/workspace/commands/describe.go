package commands

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"stevedore/components"
	"stevedore/internal/base/commandline"
	"stevedore/internal/script"
)

// This file puts a command in words. It cuts nothing short, since what is not shown would still be run.

func placeOf(s *script.Script, node *script.Node, spec *components.Spec) string {
	title := node.Type
	if spec != nil {
		title = spec.Title
	}
	return printable(cmp.Or(node.Name, title) + " (" + node.ID + ") in " + cmp.Or(s.Name, "the script"))
}

// describeCommand takes the property on the node's card for the program.
func describeCommand(node *script.Node, spec *components.Spec) (line string, details []string) {
	words := []string{"(no program)"}
	for _, p := range spec.Properties {
		value := node.Properties[p.Name]
		var items []json.RawMessage
		switch {
		case value == nil:
		case p.Name == spec.Caption:
			words[0] = shown(value)
		case p.Kind == components.Texts && json.Unmarshal(value, &items) == nil:
			for _, item := range items {
				words = append(words, shown(item))
			}
		default:
			details = append(details, p.Label+": "+shown(value))
		}
	}
	return strings.Join(words, " "), details
}

func describeSource(s *script.Script, node *script.Node, spec *components.Spec) string {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
		settings = append(settings, printable(name)+": "+shown(node.Properties[name]))
	}
	if node.Assign != nil {
		settings = append(settings, "assign: "+shownPlain(decoded(node.Assign)))
	}
	return "Values come from " + placeOf(s, node, spec) + ", with " + cmp.Or(strings.Join(settings, ", "), "no settings")
}

// shown is a property's value, with fewer quotes than JSON has.
func shown(value json.RawMessage) string { return shownPlain(decoded(value)) }

func shownPlain(plain any) string {
	var parts []string
	switch plain := plain.(type) {
	case string:
		return commandline.Quote(plain)
	case []any:
		for _, item := range plain {
			parts = append(parts, shownPlain(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(plain)) {
			parts = append(parts, printable(key)+": "+shownPlain(plain[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return canonical(plain)
}

// printable escapes the characters that do not show, or that would move the text around them.
func printable(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
