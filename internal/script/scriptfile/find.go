package scriptfile

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/rawjson"
)

// Find returns the script files in a folder, and in all below it that are not hidden. It fails if there is none.
func Find(dir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		isHidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch path := filepath.Join(dir, name); {
		case err != nil:
			return errcode.FileUnreadable.Errorf("cannot look for scripts in %s: %w", dir, err)
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case !isHidden && entry.Type().IsRegular() && strings.EqualFold(filepath.Ext(name), ".json") && mayBeScript(path):
			paths = append(paths, path)
		}
		return nil
	})

	if err == nil && paths == nil {
		err = errcode.ScriptNotFound.Errorf("there is no script in the folder %s", dir)
	}
	return paths, err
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
