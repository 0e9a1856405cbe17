package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/script"
)

// Sources returns the project's data sources, by name.
func (w *Workspace) Sources() (sources []script.Source, err error) {
	if w.Project == nil {
		return nil, nil
	}
	documents, err := w.Project.Sources()
	sources = make([]script.Source, len(documents))
	for i, document := range documents {
		if err := json.Unmarshal(document, &sources[i]); err != nil {
			return nil, errcode.ProjectFailed.Errorf("a data source in the project is damaged: %w", err)
		}
	}
	return sources, err
}

// Source returns one of them.
func (w *Workspace) Source(name string) (script.Source, error) {
	sources, err := w.Sources()
	if i := slices.IndexFunc(sources, func(s script.Source) bool { return s.Name == name }); i >= 0 {
		return sources[i], nil
	} else if err == nil {
		err = errcode.UnknownSource.Errorf("there is no data source %q; add it to the project, or to the script's sources", name)
	}
	return script.Source{}, err
}

// SaveSource adds a data source to the project, or replaces the one of that name.
func (w *Workspace) SaveSource(source script.Source) error {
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
	return w.Project.SaveSource(source.Name, document)
}

// checkUnshared keeps the source that one script carries from changing what another script reads.
func (w *Workspace) checkUnshared(carried script.Source, carrier string) error {
	present, err := w.Source(carried.Name)
	old, _ := json.Marshal(present) // both were read as JSON
	fresh, _ := json.Marshal(carried)
	if err != nil || bytes.Equal(old, fresh) {
		return nil
	}
	names, err := w.Project.Scripts()
	for _, name := range names {
		if other, err := w.Script(name); err == nil && name != carrier && slices.Contains(other.SourceNames(), carried.Name) {
			return errcode.InvalidScript.Errorf("%s carries a data source %s that differs from the project's, which %s uses; rename it, or import with --replace-sources", carrier, carried.Name, name)
		}
	}
	return err
}

// WithSources returns a script that carries the project's data sources that it uses, as an export does.
func (w *Workspace) WithSources(s *script.Script) *script.Script {
	whole := s.Clone()
	for _, name := range s.SourceNames() {
		if source, err := w.Source(name); err == nil && !slices.ContainsFunc(s.Sources, func(own script.Source) bool { return own.Name == name }) {
			whole.Sources = append(whole.Sources, source)
		}
	}
	return whole
}

// SampleFields proposes a data schema's fields, from its table or from a sample of its files.
func (w *Workspace) SampleFields(ctx context.Context, setup Setup, source script.Source, schema script.DataSchema) ([]script.SourceField, error) {
	node := script.Node{ID: "sample", Type: "file.read", Properties: maps.Clone(schema.Options)}
	switch {
	case schema.Table != "":
		node.Type = "table.read"
		node.Set("schema", script.Plain(source.Location))
		node.Set("table", script.Plain(schema.Table))
	case strings.Contains(source.Location, "://"):
		node.Set("path", script.Plain(strings.TrimSuffix(source.Location, "/")+"/"+schema.Files))
	default:
		node.Set("path", script.Plain(path.Join(source.Location, schema.Files)))
	}
	node.Set("connection", script.Plain(source.Connection))
	e, err := w.Engine(setup)
	if err != nil {
		return nil, err
	}
	s := script.New("Sample")
	s.Nodes = []script.Node{node}
	sample, err := e.Preview(ctx, s, node.ID, engine.PreviewOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	var fields []script.SourceField
	for _, field := range sample.Rows.Schema {
		if schema.Table == "" { // the next file's numbers may be larger than the sample's
			field.Type.Precision, field.Type.Scale = 0, 0
		}
		fields = append(fields, script.SourceField{Name: field.Name, Type: field.Type})
	}
	return fields, nil
}
