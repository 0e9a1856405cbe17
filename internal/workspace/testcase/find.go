package testcase

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/projectdir"
	"stevedore/internal/workspace/projectview"
)

// subfolder is where a project's tests are made.
const subfolder = "tests"

// Find returns a file itself, or the tests in a folder and in all below it that are not hidden.
func Find(path string) (tests []string, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errcode.FileNotFound.Errorf("there is no test or folder %s", path)
	}
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}

	err = scriptfile.Walk(path, ".", func(name string, _ fs.DirEntry) {
		if isTestFile(name) {
			tests = append(tests, filepath.Join(path, name))
		}
	})
	if err != nil {
		return nil, errcode.FileUnreadable.Errorf("cannot look for tests in %s: %w", path, err)
	}
	return tests, nil
}

// HomeOf returns the folder that has a project's tests: the one that it is kept in step with, or else its own.
func HomeOf(w *workspace.Workspace) (string, error) {
	if w.Project == nil {
		return w.Dir(), nil
	}
	kept, err := w.Project.Folders.Kept()
	return projectview.Folder(w.Dir()).Expand(kept), err
}

// OfProject returns the tests in a project's home, and below its tests and scripts. The rest of that folder may be large.
func OfProject(w *workspace.Workspace) (tests []string, err error) {
	home, err := HomeOf(w)
	if err != nil {
		return nil, err
	}

	entries, _ := os.ReadDir(home) // a folder that is gone has none
	for _, entry := range entries {
		if !isTestFile(entry.Name()) && !slices.Contains([]string{subfolder, "scripts"}, entry.Name()) {
			continue
		}
		found, err := Find(filepath.Join(home, entry.Name()))
		if err != nil {
			return nil, err
		}
		tests = append(tests, slices.DeleteFunc(found, func(path string) bool { return !isTestFile(path) })...)
	}
	return tests, nil
}

// FollowRename has a project's tests use a script's new name. Call it before the script's own file has been renamed.
func FollowRename(w *workspace.Workspace, from, to string) error {
	paths, err := OfProject(w)
	for _, path := range paths {
		t, unreadable := Read(path)
		if unreadable != nil || t.scriptName() != from { // one that cannot be read says so when it is run
			continue
		}

		data, readErr := scriptfile.ReadText(path)
		if readErr != nil {
			return readErr
		}
		renamed := rawjson.Map(rawjson.Encode(json.RawMessage(data)), func(key string, value json.RawMessage) json.RawMessage {
			if key == "script" {
				return script.Text(to)
			}
			return value
		})
		err = errors.Join(err, atomicfile.WriteFile(path, format(renamed)))
	}
	return err
}

// scriptFile returns the path of the test's script, if it names a file that exists.
func (t *Test) scriptFile() (path string, isFile bool) {
	path = t.pathOf(t.Script)
	info, err := os.Stat(path)
	return path, err == nil && !info.IsDir() && strings.EqualFold(filepath.Ext(path), ".json")
}

// scriptName returns the name that the test's script has in a project, or nothing for a file that belongs to none.
func (t *Test) scriptName() string {
	path, isFile := t.scriptFile()
	if !isFile {
		return t.Script
	}
	if _, isInFolder := projectdir.RootOf(path); !isInFolder {
		return ""
	}

	s, _, err := projectview.Of(nil).FindScript(path, ".")
	if err != nil {
		return ""
	}
	return s.Name
}

// surroundingProject returns the nearest project above a folder: its text form, or else the only project file in a folder.
func surroundingProject(dir string) (path string, isFolder bool) {
	for shown := dir; ; shown = filepath.Join(shown, "..") {
		if projectdir.IsProject(shown) {
			return shown, true
		}
		if files, _ := fs.Glob(os.DirFS(shown), "*.stv"); len(files) == 1 {
			return filepath.Join(shown, files[0]), false
		}
		if absolute := projectview.Absolute(shown); absolute == filepath.Dir(absolute) {
			return "", false
		}
	}
}
