package sqlfile

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
)

// Files is the text of each .sql file of a project's folder, by its path.
type Files map[string]string

// Claim adds a script's files. It returns the script without the names of those that cannot be written: one that lies outside
// the folder, or one that an earlier node has claimed for another text. Such SQL stays in its node.
func (f Files) Claim(registry *components.Registry, s *script.Script) *script.Script {
	claimed := s.Clone()
	for _, node := range claimed.Nodes {
		for _, property := range slices.Sorted(maps.Keys(node.SQLFiles)) {
			text, _ := rawjson.Text(node.Properties[property])
			if filePropertyOf(registry, node, property) == "" || !f.claim(node.SQLFiles[property], text) {
				delete(node.SQLFiles, property)
			}
		}
	}
	return claimed
}

func (f Files) claim(name, text string) bool {
	isPlain := filepath.IsLocal(name) && !strings.ContainsAny(name, `\:`) && !strings.Contains(name, "${")
	if !isPlain || !hasExtension(name) || !scriptfile.SurvivesAsFile(text) {
		return false
	}

	name = path.Clean(name)
	for other, itsText := range f {
		if strings.EqualFold(other, name) {
			return other == name && itsText == text
		}
	}
	f[name] = text
	return true
}

// filePropertyOf returns the property that can name the file of another, or nothing.
func filePropertyOf(registry *components.Registry, node script.Node, textProperty string) string {
	if spec := registry.Spec(node.Type); spec != nil {
		for _, property := range spec.Properties {
			if property.FileOf != "" && property.FileOf == textProperty {
				return property.Name
			}
		}
	}
	return ""
}

// Extract undoes Inline, for a script whose files have been claimed.
func Extract(registry *components.Registry, s *script.Script) *script.Script {
	extracted := s.Clone()
	for i := range extracted.Nodes {
		node := &extracted.Nodes[i]
		for property, name := range node.SQLFiles {
			node.Set(property, nil)
			node.Set(filePropertyOf(registry, *node, property), script.Text(name))
		}
		node.SQLFiles = nil
	}
	return extracted
}

// Detach returns a script that holds its SQL, and no longer says which files that came from.
func Detach(s *script.Script) *script.Script {
	detached := s.Clone()
	for i := range detached.Nodes {
		detached.Nodes[i].SQLFiles = nil
	}
	return detached
}

// Names returns the files that Inline would read, as they are written.
func Names(registry *components.Registry, s *script.Script) (names []string) {
	for _, node := range s.Nodes {
		for _, property := range fileProperties(registry, node) {
			name, _ := rawjson.Text(node.Properties[property.Name])
			names = append(names, name)
		}
	}
	return names
}
