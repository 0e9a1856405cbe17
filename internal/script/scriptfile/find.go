package scriptfile

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/rawjson"
)

// Find returns the script files in a folder, and in all below it that are not hidden. It fails if there is none.
func Find(dir string) (paths []string, err error) {
	err = Walk(dir, ".", func(name string, entry fs.DirEntry) {
		path := filepath.Join(dir, name)
		if entry.Type().IsRegular() && strings.EqualFold(filepath.Ext(name), ".json") && mayBeScript(path) {
			paths = append(paths, path)
		}
	})

	switch {
	case err != nil:
		return nil, errcode.FileUnreadable.Errorf("cannot look for scripts in %s: %w", dir, err)
	case paths == nil:
		return nil, errcode.ScriptNotFound.Errorf("there is no script in the folder %s", dir)
	}
	return paths, nil
}

// mayBeScript tells a script from data. It is true of one that is damaged, which must be reported and not passed over.
func mayBeScript(path string) bool {
	data, err := ReadText(path)
	switch {
	case err != nil:
		return errcode.MergeConflict.Is(err)
	case !json.Valid(data):
		return bytes.Contains(data, []byte(`"nodes"`))
	}
	return rawjson.Find(rawjson.Members(data), "nodes") != nil && rawjson.Find(rawjson.Members(data), "format") != nil
}
