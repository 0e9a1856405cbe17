package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"stevedore/assets"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// SampleScript is the sample project's first script.
const SampleScript = "Load orders"

// WriteSample puts the sample project and its data in a folder. Files that are there already are left as they are.
func WriteSample(dir string) (projectPath string, err error) {
	var documents [][]byte
	err = fs.WalkDir(assets.Sample(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := fs.ReadFile(assets.Sample(), name)
		if path := filepath.Join(dir, name); filepath.Ext(path) == ".json" {
			documents = append(documents, contents)
		} else if err == nil && isMissing(path) {
			err = atomicfile.WriteFile(path, contents)
		}
		return err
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
	errs := []error{
		project.SaveConnection(projectstore.Connection{Name: "warehouse", URL: "sqlite:warehouse.db"}),
		project.SaveConnection(projectstore.Connection{Name: "scratch", URL: "sqlite:scratch.db"}),
		project.SaveEnvironment(projectstore.Environment{
			Name: "development", Connections: map[string]string{"warehouse": "scratch"}, Variables: map[string]string{"max_quantity": "1000"},
		}),
	}
	for _, document := range documents {
		s, err := script.Parse(document)
		if err == nil {
			_, err = (&Workspace{Project: project}).SaveScript(s)
		}
		errs = append(errs, err)
	}
	return errors.Join(append(errs, project.Close())...)
}
