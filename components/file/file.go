// Package file has the components that read and write files.
package file

import (
	"strings"

	"stevedore/components"
	"stevedore/connectors"
)

// Specs returns the family's components.
func Specs() []components.Spec { return []components.Spec{readSpec, writeSpec} }

var storeProperty = components.Property{
	Name: "connection", Label: "S3 or SFTP connection", Group: "Advanced", Kind: components.Connection, Needs: connectors.FileStore,
	Variables: true, Applies: mayUseStore,
	Help: "For an s3:// or sftp:// path. If empty, S3 takes the usual AWS credentials, and SFTP the connection to the path's host.",
}

func inStore(path string) bool { return strings.Contains(path, "://") }

var delimiterNames = map[string]string{`\t`: "\t", "tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}

// delimiterOf accepts a name for a character that is hard to type.
func delimiterOf(typed string) (string, error) {
	if strings.ContainsAny(typed, "\r\n\"") {
		return "", components.InvalidPropertyf("delimiter", "cannot hold a line break or a quote")
	}
	if named := delimiterNames[strings.ToLower(typed)]; named != "" {
		return named, nil
	}
	return typed, nil
}
