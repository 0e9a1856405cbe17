// Package sqlfile moves SQL between a script and the .sql files that its nodes name.
//
// A file is read into its node before the script is checked or run, so every check sees the SQL, and a run's record has it.
package sqlfile

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
)

// Extension ends the name of every such file, so that a script from elsewhere cannot have any other file read.
const Extension = ".sql"

// Fault says why a node's file could not be read.
type Fault struct {
	Node, Property string
	Err            error
}

func (f *Fault) Error() string { return fmt.Sprintf("%s: %s: %v", f.Node, f.Property, f.Err) }
func (f *Fault) Unwrap() error { return f.Err }

// FirstError returns the first of the faults, or nil.
func FirstError(faults []*Fault) error {
	if len(faults) == 0 {
		return nil
	}
	return faults[0]
}

// Inline returns the script with the text of each file in its node. Relative paths start from dir.
// A node whose file has a fault stays as it is. A script that names no file is returned itself.
func Inline(registry *components.Registry, s *script.Script, dir string) (inlined *script.Script, faults []*Fault) {
	inlined = s
	for i, node := range s.Nodes {
		for _, property := range fileProperties(registry, node) {
			if inlined == s {
				inlined = s.Clone()
			}
			path, err := inline(&inlined.Nodes[i], property, dir)
			if err != nil {
				faults = append(faults, &Fault{Node: node.ID, Property: property.Name, Err: err})
				continue
			}
			inlined.Includes = append(slices.Clip(inlined.Includes), path)
		}
	}
	return inlined, faults
}

// fileProperties returns those of a node's properties that name a file.
func fileProperties(registry *components.Registry, node script.Node) (found []components.Property) {
	spec := registry.Spec(node.Type)
	if spec == nil {
		return nil
	}
	for _, property := range spec.Properties {
		if name, _ := rawjson.Text(node.Properties[property.Name]); property.FileOf != "" && name != "" {
			found = append(found, property)
		}
	}
	return found
}

func inline(node *script.Node, property components.Property, dir string) (path string, err error) {
	name, _ := rawjson.Text(node.Properties[property.Name])
	text, isText := rawjson.Text(node.Properties[property.FileOf])
	hasOwnText := text != "" || !isText && node.Properties[property.FileOf] != nil
	switch {
	case hasOwnText && node.SQLFiles[property.FileOf] == "":
		return "", errcode.InvalidProperty.Errorf("give either %s or %s", property.FileOf, property.Name)
	case strings.Contains(name, "${"):
		return "", errcode.InvalidProperty.Errorf(
			"the file is read before any variable has a value; to choose one, inject it by Run script")
	case !hasExtension(name):
		return "", errcode.InvalidProperty.Errorf("%s must be a file whose name ends in %s", name, Extension)
	}

	path = name
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	text, err = Read(path)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(text) == "" {
		return "", errcode.InvalidProperty.Errorf("%s is empty", name)
	}

	node.Set(property.Name, nil)
	node.Set(property.FileOf, script.Text(text))
	if node.SQLFiles == nil {
		node.SQLFiles = map[string]string{}
	}
	node.SQLFiles[property.FileOf] = name
	return path, nil
}

func hasExtension(name string) bool { return strings.EqualFold(filepath.Ext(name), Extension) }

// Read returns the text of a file.
func Read(path string) (string, error) {
	data, err := scriptfile.ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", errcode.InvalidProperty.Errorf("there is no file %s", path)
	case err != nil:
		return "", err
	case !utf8.Valid(data):
		return "", errcode.InvalidProperty.Errorf("%s is not UTF-8; save it in that encoding", path)
	}
	return string(data), nil
}
