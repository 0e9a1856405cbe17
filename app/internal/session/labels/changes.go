package labels

import (
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/workspace/changes"
)

// Place says what has changed by the names of cards and fields, such as "Load facts › Table".
// The Script must have the nodes of both versions.
func (n Names) Place(change changes.Change) string {
	if link := change.Link; link != nil {
		return "Link from " + n.endTitle(link.From) + " to " + n.endTitle(link.To)
	}

	declared := settings
	parts := []string{}
	if change.Node != "" {
		declared = n.spec(change.Node).Properties
		parts = append(parts, n.Title(change.Node))
	}

	for i, key := range change.Path {
		at := slices.IndexFunc(declared, func(p components.Property) bool { return p.Name == key })
		switch isItemName := i%2 == 1; {
		case isItemName:
			parts = append(parts, key)
		case at >= 0:
			parts = append(parts, declared[at].Label)
			declared = declared[at].Fields
		case key == "url":
			parts = append(parts, "URL")
		default:
			parts = append(parts, strings.ToUpper(key[:min(1, len(key))])+strings.ReplaceAll(key[min(1, len(key)):], "_", " "))
		}
	}
	return strings.Join(parts, " › ")
}

func (n Names) endTitle(end string) string {
	id, port, hasPort := strings.Cut(end, ".")
	if hasPort {
		return n.Title(id) + " (" + port + ")"
	}
	return n.Title(id)
}
