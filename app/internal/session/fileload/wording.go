package fileload

import (
	"slices"
	"strings"

	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/session/starters"
	"stevedore/internal/formats/profile"
)

// This file puts labels in the place of the engine's names for properties.

// AboutFile rewords a message of the reader.
func (m *Model) AboutFile(message string) string { return m.reword(0, message) }

// AboutTable rewords a message of the writer.
func (m *Model) AboutTable(message string) string { return m.reword(1, message) }

// reword leaves out the names of the card and the file, since there are no cards yet and only one file.
func (m *Model) reword(node int, message string) string {
	names := labels.Names{Script: starters.LoadFile("", starters.FileReader(m.path), m.to), Registry: m.project.Components}
	names.IsColumn = func(name string) bool {
		return slices.ContainsFunc(m.found, func(c profile.FoundColumn) bool { return c.Name == name })
	}

	id := names.Script.Nodes[node].ID
	message = strings.TrimPrefix(message, id+": ")
	message = strings.TrimPrefix(message, m.project.Portable(m.path)+": ")
	reworded := names.Message(id + ": " + message)
	return strings.TrimPrefix(reworded, names.Title(id)+": ")
}
