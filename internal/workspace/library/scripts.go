// Package library reads and saves a project's scripts and data sources. The project stores them as documents;
// this package parses those, and refuses to save what a project may not hold.
package library

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/workspace/projectview"
	"stevedore/projectstore"
)

// Scripts is a project's scripts.
type Scripts struct {
	store   *projectstore.Store
	project projectview.View
}

// ScriptsOf takes nil for no project. Then scripts can be found in files, but not saved.
func ScriptsOf(store *projectstore.Store) Scripts {
	return Scripts{store: store, project: projectview.Of(store)}
}

// In returns the scripts that a view has.
func (l Scripts) In(view projectview.View) Scripts { return Scripts{store: l.store, project: view} }

// Get returns the newest revision of one of the project's scripts.
func (l Scripts) Get(name string) (*script.Script, error) { return l.project.Script(name) }

// Find finds a script by its name in the project, or else by its file's path from dir.
// It also returns the folder where the script's own paths start.
func (l Scripts) Find(name, dir string) (*script.Script, string, error) {
	return l.project.FindScript(name, dir)
}

// Save stores a script in the project under its name. Data sources that it carries become the project's.
func (l Scripts) Save(s *script.Script) (revision int, err error) {
	if strings.TrimSpace(s.Name) == "" {
		return 0, errcode.InvalidScript.Errorf("a script needs a name")
	}
	if err := s.CheckStorable(); err != nil {
		return 0, err
	}

	for _, source := range s.Sources {
		if err := l.checkUnshared(source, s.Name); err != nil {
			return 0, err
		}
	}

	for _, source := range s.Sources {
		if err := SourcesOf(l.store).Save(source); err != nil {
			return 0, err
		}
	}

	bare := *s
	bare.Sources = nil
	return l.store.Scripts.Save(s.Name, bare.JSON())
}

// checkUnshared keeps the source that one script carries from changing what another script reads.
func (l Scripts) checkUnshared(carried script.Source, carrier string) error {
	stored, err := SourcesOf(l.store).Get(carried.Name)
	if err != nil || sameSource(stored, carried) {
		return nil // it is new, or changes nothing
	}

	names, err := l.store.Scripts.Names()
	if err != nil {
		return err
	}

	for _, name := range names {
		if name == carrier {
			continue
		}
		if other, err := l.Get(name); err == nil && slices.Contains(other.SourceNames(), carried.Name) {
			return errcode.InvalidScript.Errorf("%s carries a data source %s that differs from the project's, which %s uses; "+
				"rename it, or import with --replace-sources", carrier, carried.Name, name)
		}
	}

	return nil
}

func sameSource(a, b script.Source) bool {
	aJSON, _ := json.Marshal(a) // both were read as JSON
	bJSON, _ := json.Marshal(b)
	return bytes.Equal(aJSON, bJSON)
}
