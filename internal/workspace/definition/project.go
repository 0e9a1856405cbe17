package definition

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/workspace/connurl"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// Reader reads a project file's definition, in a form that holds on any machine.
// A path inside the project's folder becomes relative, and each .sql file is read into its node.
type Reader struct {
	Components *components.Registry
	Drivers    connurl.Drivers
	Project    *projectstore.Store
}

// Read returns the definition as it is saved.
func (r Reader) Read() (Definition, error) {
	d := Definition{}
	for _, add := range []func(Definition) error{r.addScripts, r.addConnections, r.addSources, r.addEnvironments, r.addSchedules} {
		if err := add(d); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (r Reader) dir() string { return filepath.Dir(r.Project.Path()) }

func (r Reader) addScripts(d Definition) error {
	names, err := r.Project.Scripts.Names()
	if err != nil {
		return err
	}

	files := sqlfile.Files{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		revision, err := r.Project.Scripts.Latest(name)
		if err != nil {
			return err
		}
		s, err := r.Revision(name, revision)
		if err != nil {
			return fmt.Errorf("%s: %w", Key{Script, name}, err)
		}
		d.Put(Script, OfScript(files.Claim(r.Components, s)))
	}
	return nil
}

// Revision returns one saved version of a script, in that form.
func (r Reader) Revision(name string, revision projectstore.Revision) (*script.Script, error) {
	s, err := script.Parse(revision.Document)
	if err != nil {
		return nil, err
	}

	s.Name = name // it may have been renamed since
	s = edit.Applied(edit.ChangePaths(r.Components, r.relative), s)
	s, faults := sqlfile.Inline(r.Components, s, r.dir())
	return s, sqlfile.FirstError(faults)
}

func (r Reader) relative(path string) string { return below(r.dir(), "", path) }

// below returns a path inside a folder from that folder, which prefix then stands for. It returns any other as it is.
func below(folder, prefix, path string) string {
	rest, isInside := strings.CutPrefix(filepath.ToSlash(path), filepath.ToSlash(folder)+"/")
	if !isInside || !filepath.IsLocal(rest) {
		return path
	}
	if prefix == "" && strings.ContainsAny(rest[:1], "$~-") { // these mean more at the start of a path
		prefix = "./"
	}
	return prefix + rest
}

func (r Reader) addConnections(d Definition) error {
	connections, err := r.Project.Connections.All()
	for _, connection := range connections {
		connection.URL = r.portableURL(connection.URL)
		d.Put(Connection, rawjson.Encode(ConnectionDocument(connection)))
	}
	return err
}

func (r Reader) portableURL(url string) string {
	address, err := r.Drivers.Parse(url)
	if err != nil { // its connector is not in this program
		return url
	}

	portable := address
	portable.Path = r.relative(address.Path)
	portable.Options = maps.Clone(address.Options)
	home, homeErr := os.UserHomeDir()
	for _, option := range r.Drivers.Find(address.Kind).Options {
		path := address.Options[option.Name]
		if !option.FromProject || path == "" {
			continue
		}
		portable.Options[option.Name] = r.relative(path)
		if homeErr == nil {
			portable.Options[option.Name] = below(home, "~/", r.relative(path))
		}
	}

	if portable.URL() == address.URL() {
		return url
	}
	return portable.URL()
}

func (r Reader) addSources(d Definition) error {
	documents, err := r.Project.Sources.All()
	if err != nil {
		return err
	}

	for _, document := range documents {
		var source script.Source
		if err := json.Unmarshal(document, &source); err != nil {
			return fmt.Errorf("a data source in the project is damaged: %w", err)
		}
		source.Location = r.relative(source.Location)
		d.Put(Source, rawjson.Encode(source))
	}
	return nil
}

func (r Reader) addEnvironments(d Definition) error {
	environments, err := r.Project.Environments.All()
	for _, environment := range environments {
		d.Put(Environment, rawjson.Encode(EnvironmentDocument(environment)))
	}
	return err
}

func (r Reader) addSchedules(d Definition) error {
	schedules, err := SchedulesOf(r.Project)
	for _, s := range schedules {
		s.Files = r.relative(s.Files)
		d.Put(Schedule, s.JSON())
	}
	return err
}

// SchedulesOf returns a project's schedules as they are saved, by name.
func SchedulesOf(project *projectstore.Store) ([]schedule.Schedule, error) {
	stored, err := project.Schedules.All()
	if err != nil {
		return nil, err
	}

	schedules := make([]schedule.Schedule, len(stored))
	for i, s := range stored {
		schedules[i], err = schedule.Parse(s.Document)
		if err != nil {
			return nil, errcode.ProjectFailed.Errorf("the %s is damaged: %w", Key{Schedule, s.Name}, err)
		}
	}
	return schedules, nil
}

// AbsolutePaths returns those in a thing. Another machine may not have them.
// That of a variable stays as it is even in the project's folder, since nothing tells from where it is followed.
func (r Reader) AbsolutePaths(kind Kind, document json.RawMessage) []string {
	var paths []string
	switch kind {
	case Script:
		s := ScriptIn(document)
		paths = edit.Paths(r.Components, s)
		for _, variable := range s.Variables {
			text, _ := rawjson.Text(variable.Default)
			paths = append(paths, text)
		}
	case Environment:
		paths = slices.Sorted(maps.Values(EnvironmentIn(document).Variables))
	case Schedule:
		s := ScheduleIn(document)
		paths = append(slices.Sorted(maps.Values(s.Variables)), s.Files)
	case Source:
		paths = []string{SourceIn(document).Location}
	case Connection:
		address, _ := r.Drivers.Parse(ConnectionIn(document).URL)
		paths = append(slices.Sorted(maps.Values(address.Options)), address.Path)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}
