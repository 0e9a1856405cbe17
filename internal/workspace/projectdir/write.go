package projectdir

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script/jsonschema"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/workspace/definition"
)

// gitFiles are written into a folder that lacks them, the first time.
var gitFiles = map[string]string{
	// A project file holds rejected rows, which must not be committed with its folder.
	".gitignore": "*.stv\n*.stv-*\n",
	// Git merges line by line until a driver of this name is configured. It must not change the line breaks of SQL.
	".gitattributes": "scripts/**/*.json merge=stevedore\nschedules/**/*.json merge=stevedore\n*.test.json !merge\n*.sql -text\n",
}

// Write makes the folder hold a definition. It touches only the files of the things that differ, so the others keep their layout.
func (f *Folder) Write(next definition.Definition) error {
	old := f.render(f.Definition, f.Paths)
	wanted := f.render(next, placeAll(next, f.Paths))
	changed := maps.Clone(wanted)
	maps.DeleteFunc(changed, func(name string, contents []byte) bool { return bytes.Equal(contents, old[name]) })
	if err := f.checkWritable(changed, old); err != nil {
		return err
	}

	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if err := atomicfile.WriteFile(f.path(name), changed[name]); err != nil {
			return err
		}
	}
	for name := range old {
		if wanted[name] != nil {
			continue
		}
		if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return errcode.FileUnwritable.Errorf("%w", err)
		}
	}

	if len(changed) > 0 && len(next.Schedules()) > 0 {
		if err := f.renew(ScheduleSchemaFile, jsonschema.OfSchedules()); err != nil {
			return err
		}
	}
	return f.writeOwnFiles(len(changed) > 0)
}

func (f *Folder) checkWritable(changed, old map[string][]byte) error {
	for _, name := range []string{Marker, SchemaFile, ScheduleSchemaFile} {
		if err := f.checkInside(name); err != nil {
			return err
		}
	}

	for name, contents := range changed {
		if err := f.checkInside(name); err != nil {
			return err
		}
		if found, err := os.ReadFile(f.path(name)); err == nil && old[name] == nil && !bytes.Equal(found, contents) {
			return errcode.MergeConflict.Errorf("%s is there already, and holds something else; move it away", f.path(name))
		}
	}

	if f.HasChanged() {
		return f.errChanging()
	}
	return nil
}

// writeOwnFiles renews the schema only along with other files, or two versions of the program would change it back and forth.
func (f *Folder) writeOwnFiles(withOthers bool) error {
	_, notWrittenYet := os.Stat(f.path(SchemaFile))
	if notWrittenYet != nil || withOthers {
		if err := f.renew(SchemaFile, jsonschema.OfScripts(f.components)); err != nil {
			return err
		}
	}
	if !f.IsNew && notWrittenYet == nil {
		return nil
	}

	for name, contents := range gitFiles {
		if _, err := os.Lstat(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := atomicfile.WriteFile(f.path(name), []byte(contents)); err != nil {
			return err
		}
	}
	return atomicfile.WriteFile(f.path(Marker), formatSettings(rawjson.Encode(marker{format})))
}

func (f *Folder) renew(name string, contents []byte) error {
	if found, err := os.ReadFile(f.path(name)); err == nil && bytes.Equal(found, contents) {
		return nil
	}
	return atomicfile.WriteFile(f.path(name), contents)
}

// render returns the contents of each file. A thing with no path, as a data source that a script carries, has none.
func (f *Folder) render(d definition.Definition, paths map[definition.Key]string) map[string][]byte {
	contents := map[string][]byte{}
	sqlFiles := sqlfile.Files{}
	for _, key := range d.Keys() {
		path := paths[key]
		switch {
		case path == "":
		case key.Kind == definition.Script:
			s := sqlFiles.Claim(f.components, definition.ScriptIn(d[key]))
			schema := strings.Repeat("../", strings.Count(path, "/")) + SchemaFile
			contents[path] = sqlfile.Extract(f.components, s).Mergeable(schema)
		case key.Kind == definition.Schedule:
			contents[path] = FormatSchedule(d[key], strings.Repeat("../", strings.Count(path, "/"))+ScheduleSchemaFile)
		case key.Kind == definition.Source:
			contents[path] = definition.SourceIn(d[key]).Readable()
		default:
			contents[path] = formatSettings(d[key])
		}
	}

	for name, text := range sqlFiles {
		contents[name] = []byte(text)
	}
	return contents
}

func formatSettings(document json.RawMessage) []byte {
	return rawjson.Format(document, func(path []string, _ json.RawMessage) rawjson.Spacing {
		if len(path) == 0 {
			return rawjson.OwnLines
		}
		return rawjson.Apart
	})
}
