package projectdir

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/workspace/definition"
)

// Folder is a project's folder as it was read.
type Folder struct {
	Dir        string
	Definition definition.Definition
	// Paths has each thing's file, from Dir and with slashes.
	Paths map[definition.Key]string
	// IsNew says that it has no Marker yet, or does not exist.
	IsNew bool

	components *components.Registry
	sqlFiles   []string // that its scripts name
	stamp      string
}

// Read reads every thing in a folder. An error lists each file that cannot be read, since leaving one out would look like a deletion.
func Read(registry *components.Registry, dir string) (*Folder, error) {
	f := &Folder{
		Dir: dir, Definition: definition.Definition{}, Paths: map[definition.Key]string{}, IsNew: !IsProject(dir), components: registry,
	}
	if err := f.checkFormat(); err != nil {
		return nil, err
	}

	before, err := f.stampOf(nil)
	if err != nil {
		return nil, err
	}

	var faults []error
	for _, kind := range definition.Kinds {
		files, err := f.list(kind)
		faults = append(faults, err)
		for _, file := range files {
			faults = append(faults, f.add(kind, file))
		}
	}
	faults = append(faults, f.takeCarriedSources())
	if err := listFaults(faults); err != nil {
		return nil, err
	}

	f.nameCalledScripts()
	f.stamp, err = f.stampOf(f.sqlFiles)
	if err == nil && !strings.HasPrefix(f.stamp, before) {
		err = f.errChanging()
	}
	return f, err
}

// listFaults gives all but the first a line of their own.
func listFaults(faults []error) (all error) {
	for _, fault := range faults {
		switch {
		case fault == nil:
		case all == nil:
			all = fault
		default:
			all = fmt.Errorf("%w\n  %s", all, fault.Error())
		}
	}
	return all
}

// PathOf returns the file of a thing, as a message should show it.
func (f *Folder) PathOf(key definition.Key) string { return f.path(f.Paths[key]) }

func (f *Folder) path(name string) string { return filepath.Join(f.Dir, filepath.FromSlash(name)) }

func (f *Folder) errChanging() error {
	return errcode.FileChanged.Errorf("another program is changing %s; try again", f.Dir)
}

func (f *Folder) checkFormat() error {
	if f.IsNew {
		return nil
	}

	data, err := scriptfile.ReadText(f.path(Marker))
	if err != nil {
		return err
	}
	var found marker
	if err := json.Unmarshal(data, &found); err != nil || found.Format < 1 {
		return errcode.InvalidScript.Errorf(`%s must hold {"format": %d}`, f.path(Marker), format)
	}
	if found.Format > format {
		return errcode.NewerFormat.Errorf("%s has format %d and this program reads up to %d; upgrade Stevedore",
			f.Dir, found.Format, format)
	}
	return nil
}

// list returns the files of a kind, also those in folders below its own.
func (f *Folder) list(kind definition.Kind) (files []string, err error) {
	subfolder := subfolderOf(kind)
	if _, err := os.Lstat(f.path(subfolder)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	err = scriptfile.Walk(f.Dir, subfolder, func(name string, _ fs.DirEntry) {
		if lower := strings.ToLower(name); path.Ext(lower) == ".json" && !strings.HasSuffix(lower, TestEnding) {
			files = append(files, name)
		}
	})
	if err != nil {
		return files, errcode.FileUnreadable.Errorf("cannot read %s: %w", f.Dir, err)
	}
	return files, nil
}

// checkInside keeps a link that came with a repository from leading to the user's other files.
func (f *Folder) checkInside(name string) error {
	inside, err := filepath.Rel(fileid.Resolve(f.Dir), fileid.Resolve(f.path(name)))
	if err != nil || !filepath.IsLocal(inside) || !filepath.IsLocal(name) {
		return errcode.InvalidScript.Errorf("%s leads out of the folder %s; put the file itself there", name, f.Dir)
	}
	return nil
}

func (f *Folder) add(kind definition.Kind, file string) error {
	if err := f.checkInside(file); err != nil {
		return err
	}
	data, err := scriptfile.ReadText(f.path(file))
	if err != nil {
		return err
	}

	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	document, err := f.parse(kind, data, stem)
	if err != nil {
		return fmt.Errorf("%s: %w", f.path(file), err)
	}

	key := definition.Key{Kind: kind, Name: definition.NameOf(document)}
	if f.Paths[key] != "" {
		return errcode.InvalidScript.Errorf("%s and %s both hold the %s; change the name in one, or remove it",
			f.PathOf(key), f.path(file), key)
	}
	f.Definition[key] = document
	f.Paths[key] = file
	return nil
}

// parse names a thing after its file, if it has no name.
func (f *Folder) parse(kind definition.Kind, data []byte, stem string) (json.RawMessage, error) {
	if err := script.CheckKeys(data); err != nil {
		return nil, err
	}

	named := func(name *string) {
		if strings.TrimSpace(*name) == "" {
			*name = stem
		}
	}

	switch kind {
	case definition.Connection:
		var connection definition.ConnectionDocument
		err := script.Decode(data, &connection)
		named(&connection.Name)
		return rawjson.Encode(connection), err
	case definition.Environment:
		var environment definition.EnvironmentDocument
		err := script.Decode(data, &environment)
		named(&environment.Name)
		return rawjson.Encode(environment), err
	case definition.Schedule:
		s, err := ParseSchedule(data)
		named(&s.Name)
		return s.JSON(), err
	case definition.Source:
		source, err := script.ParseSource(data)
		named(&source.Name)
		return rawjson.Encode(source), err
	}

	s, err := script.Parse(data)
	if err != nil {
		return nil, err
	}
	named(&s.Name)
	return f.withSQL(s)
}

func (f *Folder) withSQL(s *script.Script) (json.RawMessage, error) {
	for _, name := range sqlfile.Names(f.components, s) {
		if err := f.checkInside(name); err != nil {
			return nil, err
		}
		f.sqlFiles = append(f.sqlFiles, path.Clean(name))
	}

	s, faults := sqlfile.Inline(f.components, s, f.Dir)
	return definition.OfScript(s), sqlfile.FirstError(faults)
}

// takeCarriedSources makes the data sources in a script the project's own, as saving that script does.
func (f *Folder) takeCarriedSources() error {
	for _, s := range f.Definition.Scripts() {
		carrier := definition.Key{Kind: definition.Script, Name: s.Name}
		for _, source := range s.Sources {
			key := definition.Key{Kind: definition.Source, Name: source.Name}
			if other := f.Definition[key]; other != nil && !rawjson.Equal(other, rawjson.Encode(source)) {
				return errcode.InvalidScript.Errorf("%s carries a %s that differs from the folder's; remove one", f.PathOf(carrier), key)
			}
			f.Definition[key] = rawjson.Encode(source)
		}
	}
	return nil
}

// nameCalledScripts has a call of a script's file use that script's name, by which a project knows it.
func (f *Folder) nameCalledScripts() {
	byFile := map[string]string{}
	for key, file := range f.Paths {
		byFile[file] = key.Name
	}

	for _, s := range f.Definition.Scripts() {
		key := definition.Key{Kind: definition.Script, Name: s.Name}
		s.Sources = nil
		f.Definition[key] = definition.OfScript(edit.Applied(edit.ChangeCalls(f.components, func(called string) string {
			if f.Definition[definition.Key{Kind: definition.Script, Name: called}] != nil {
				return called
			}
			for _, file := range []string{path.Clean(called), path.Join(path.Dir(f.Paths[key]), called)} {
				if name, isOurs := byFile[file]; isOurs {
					return name
				}
			}
			return called
		}), s))
	}
}

// HasChanged tells whether a file has come, gone or been written since the folder was read. It opens none of them.
func (f *Folder) HasChanged() bool {
	stamp, err := f.stampOf(f.sqlFiles)
	return err != nil || stamp != f.stamp
}

// stampOf is a digest of the sizes and times of the things' files, followed by one of some other files.
func (f *Folder) stampOf(others []string) (string, error) {
	files := map[string]bool{Marker: true}
	for _, kind := range definition.Kinds {
		found, err := f.list(kind)
		if err != nil {
			return "", err
		}
		for _, file := range found {
			files[file] = true
		}
	}

	stamp := f.digest(slices.Sorted(maps.Keys(files)))
	if others != nil {
		stamp += f.digest(others)
	}
	return stamp, nil
}

func (f *Folder) digest(files []string) string {
	digest := sha256.New()
	for _, file := range files {
		if info, err := os.Stat(f.path(file)); err == nil {
			fmt.Fprintln(digest, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(digest.Sum(nil))
}
