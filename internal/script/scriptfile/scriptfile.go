// Package scriptfile reads what a user offers as a script: Stevedore's own JSON, or a DataWorks job.
package scriptfile

import (
	"errors"
	"fmt"
	"io/fs"

	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/script/dataworks"
)

// Parse reads either form, with warnings about what an import repaired or left out.
func Parse(data []byte) (s *script.Script, warnings []string, err error) {
	if dataworks.IsJob(data) {
		return dataworks.Import(data)
	}
	if err := script.CheckKeys(data); err != nil {
		return nil, nil, err
	}
	s, err = script.Parse(data)
	return s, nil, err
}

// Read does the same for a file, and leaves the path and the warnings in the script.
func Read(path string) (*script.Script, error) {
	data, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errcode.ScriptNotFound.Errorf("there is no script file %q", path)
	}
	if err != nil {
		return nil, err
	}

	s, warnings, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	s.Path = path
	s.Warnings = warnings
	return s, nil
}
