package library

import (
	"encoding/json"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/workspace/projectview"
	"stevedore/projectstore"
)

// Sources is a project's data sources.
type Sources struct {
	store   *projectstore.Store
	project projectview.View
}

// SourcesOf takes nil for no project. Then there are no data sources, and none can be saved.
func SourcesOf(store *projectstore.Store) Sources {
	return Sources{store: store, project: projectview.Of(store)}
}

// In returns the data sources that a view has.
func (l Sources) In(view projectview.View) Sources { return Sources{store: l.store, project: view} }

// All returns the data sources, by name.
func (l Sources) All() ([]script.Source, error) { return l.project.Sources() }

// Get returns the data source of a name.
func (l Sources) Get(name string) (script.Source, error) {
	sources, err := l.All()
	if err != nil {
		return script.Source{}, err
	}
	for _, source := range sources {
		if source.Name == name {
			return source, nil
		}
	}
	err = errcode.UnknownSource.Errorf("there is no data source %q; add it to the project, or to the script's sources", name)
	return script.Source{}, err
}

// Save adds a data source to the project, or replaces the one of that name.
func (l Sources) Save(source script.Source) error {
	if err := source.Check(); err != nil {
		return err
	}
	if err := source.CheckStorable(); err != nil {
		return err
	}
	document, err := json.Marshal(source)
	if err != nil {
		return err
	}
	return l.store.Sources.Save(source.Name, document)
}

// EmbedIn returns a copy of a script that carries the project's data sources that it uses, as an export does.
func (l Sources) EmbedIn(s *script.Script) *script.Script {
	whole := s.Clone()
	for _, name := range s.SourceNames() {
		if slices.ContainsFunc(s.Sources, func(own script.Source) bool { return own.Name == name }) {
			continue
		}
		if source, err := l.Get(name); err == nil { // validation reports one that is missing
			whole.Sources = append(whole.Sources, source)
		}
	}
	return whole
}
