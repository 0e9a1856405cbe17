package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"stevedore/assets"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/script"
	"stevedore/internal/workspace/library"
	"stevedore/internal/workspace/projectdir"
	"stevedore/projectstore"
)

// SampleScript is the sample project's first script.
const SampleScript = "Load orders"

// WriteSample puts the sample project, its data and its tests in a folder. Files that are there already are left as they are.
func WriteSample(dir string) (projectPath string, err error) {
	var documents [][]byte
	err = fs.WalkDir(assets.Sample(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}

		contents, err := fs.ReadFile(assets.Sample(), name)
		if err != nil {
			return err
		}

		path := filepath.Join(dir, name)
		if filepath.Ext(path) == ".json" && !strings.HasSuffix(path, projectdir.TestEnding) {
			documents = append(documents, contents)
		} else if isMissing(path) {
			return atomicfile.WriteFile(path, contents)
		}

		return nil
	})
	if err != nil {
		return "", err
	}

	projectPath = filepath.Join(dir, "sample.stv")
	if isMissing(projectPath) {
		err = writeSampleProject(projectPath, documents)
	}

	return projectPath, err
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func writeSampleProject(path string, documents [][]byte) error {
	project, err := projectstore.OpenOrCreate(path)
	if err != nil {
		return err
	}
	fillErr := fillSampleProject(project, documents)
	closeErr := project.Close()
	return errors.Join(fillErr, closeErr)
}

func fillSampleProject(project *projectstore.Store, documents [][]byte) error {
	for _, name := range []string{"warehouse", "scratch"} {
		if err := project.Connections.Save(projectstore.Connection{Name: name, URL: "sqlite:" + name + ".db"}); err != nil {
			return err
		}
	}

	err := project.Environments.Save(projectstore.Environment{
		Name:        "development",
		Connections: map[string]string{"warehouse": "scratch"},
		Variables:   map[string]string{"max_quantity": "1000"},
	})
	if err != nil {
		return err
	}

	for _, document := range documents {
		s, err := script.Parse(document)
		if err != nil {
			return err
		}
		if _, err := library.ScriptsOf(project).Save(s); err != nil {
			return err
		}
	}

	return nil
}
