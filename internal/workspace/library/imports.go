package library

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/workspace/projectview"
)

// Imported is a script that has been read for an import.
type Imported struct {
	*script.Script
	// IsUnlisted says that it was read only because another calls it.
	IsUnlisted bool
}

// ReadForImport reads script files so that they work in a project whose paths start from projectDir.
// Each gets the text of its .sql files. A file that one calls is read too, and is then called by its name.
func ReadForImport(registry *components.Registry, paths []string, projectDir string) ([]Imported, error) {
	im := &importer{registry: registry, projectDir: projectDir, byFile: map[string]*importedFile{}}
	for _, path := range paths {
		file, err := im.read(path)
		if err != nil {
			return nil, err
		}
		im.add(file)
	}

	var scripts []Imported
	listed := len(im.files)
	for i := 0; i < len(im.files); i++ { // the list grows
		s, err := im.withCalls(im.files[i])
		if err != nil {
			return nil, err
		}
		if other := slices.IndexFunc(scripts, func(o Imported) bool { return o.Name == s.Name }); other >= 0 {
			const text = "%s and %s both hold a script named %q; change the name in one"
			return nil, errcode.InvalidScript.Errorf(text, scripts[other].Path, s.Path, s.Name)
		}
		scripts = append(scripts, Imported{s, i >= listed})
	}
	return scripts, nil
}

type importer struct {
	registry   *components.Registry
	projectDir string
	files      []*importedFile
	byFile     map[string]*importedFile
}

type importedFile struct {
	*script.Script
	dir string // where its paths start
}

func (im *importer) read(path string) (*importedFile, error) {
	if known := im.byFile[fileid.Resolve(path)]; known != nil {
		return known, nil
	}

	s, dir, err := projectview.Of(nil).FindScript(path, ".")
	if err != nil {
		return nil, err
	}
	s, faults := sqlfile.Inline(im.registry, s, dir)
	if err := sqlfile.FirstError(faults); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &importedFile{s, dir}, s.CheckStorable()
}

func (im *importer) add(file *importedFile) {
	if key := fileid.Resolve(file.Path); im.byFile[key] == nil {
		im.byFile[key] = file
		im.files = append(im.files, file)
	}
}

func (im *importer) withCalls(caller *importedFile) (s *script.Script, err error) {
	s = edit.Applied(edit.ChangeCalls(im.registry, func(called string) string {
		name, callErr := im.nameFor(caller, called)
		if callErr != nil && err == nil {
			err = fmt.Errorf("%s calls %s: %w", caller.Path, called, callErr)
		}
		return name
	}), caller.Script)
	return s, err
}

// nameFor returns what a call must say once its script is in the project.
func (im *importer) nameFor(caller *importedFile, called string) (string, error) {
	path := projectview.Folder(caller.dir).Expand(called)
	if strings.Contains(called, "${") || !strings.EqualFold(filepath.Ext(called), ".json") {
		return called, nil
	}

	isImported := im.byFile[fileid.Resolve(path)] != nil
	isFoundFromProject := fileid.Resolve(projectview.Folder(im.projectDir).Expand(called)) == fileid.Resolve(path)
	if isFoundFromProject && !isImported {
		return called, nil
	}

	callee, err := im.read(path)
	if errcode.ScriptNotFound.Is(err) { // an earlier stage may write it
		return called, nil
	}
	if err != nil {
		return called, err
	}

	// In a project, its paths would start from the same folder as its caller's, and so lead to other files.
	if fileid.Resolve(callee.dir) != fileid.Resolve(caller.dir) && im.usesItsFolder(callee.Script) {
		return filepath.ToSlash(projectview.Folder(projectview.Absolute(im.projectDir)).Shorten(path)), nil
	}

	im.add(callee)
	return callee.Name, nil
}

// usesItsFolder is also true where that cannot be told, as of a path that is computed, a data source or a command.
func (im *importer) usesItsFolder(s *script.Script) bool {
	return slices.ContainsFunc(s.Nodes, func(node script.Node) bool {
		spec := im.registry.Spec(node.Type)
		if spec == nil {
			return true
		}
		_, runsCommand := spec.New().(builtinapi.CommandRunner)
		return runsCommand || slices.ContainsFunc(spec.Properties, func(p components.Property) bool {
			written := node.Properties[p.Name]
			path, _ := rawjson.Text(written)
			isPath := p.Kind == components.InputPath || p.Kind == components.OutputPath || p.Kind == components.DataSource
			return isPath && written != nil && !filepath.IsAbs(path) && !strings.Contains(path, "://")
		})
	})
}
