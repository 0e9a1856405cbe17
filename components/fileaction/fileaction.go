// Package fileaction has the components that list, copy, move, delete and wait for files, on this machine or in any store.
package fileaction

import (
	"encoding/json"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// Specs returns the family's components.
func Specs() []components.Spec {
	return []components.Spec{listSpec, copySpec, moveSpec, deleteSpec, waitSpec}
}

// The inlet of List files and Wait for files takes paths, and that of the others takes files.
var (
	rowInput  = []components.Port{{Name: "in", Label: "Paths", Optional: true}}
	fileInput = []components.Port{{Name: "in", Label: "Files", Optional: true, Files: true}}
)

var (
	pathProperty = components.Property{
		Name: "path", Label: "Files", Kind: components.InputPath, Variables: true, TakesFolder: true,
		Help: "A file, a folder or a wildcard: on this machine, or at sftp://host/path or s3://bucket/key. " +
			"Leave it empty if the input rows name the files.",
	}
	connectionProperty = components.Property{
		Name: "connection", Label: "SFTP or S3 connection", Kind: components.Connection, Needs: connectors.FileStore, Variables: true,
		Help: "For an sftp:// or s3:// path. The rows of a files outlet bring their own.",
	}
	pathColumnProperty = components.Property{
		Name: "path_column", Label: "Column with the path", Group: "For each input row", Kind: components.InputColumn,
		Help:    "Empty is the column named path.",
		Applies: func(properties map[string]json.RawMessage) bool { return properties["path"] == nil },
	}
)

func counter(name, help string) components.Variable {
	return components.Variable{Name: name, Type: record.Type{Kind: record.Integer}, Help: help}
}

var leftCount = counter("left_count", "The files that it left where they were.")

func inStore(path string) bool { return strings.Contains(path, "://") }
