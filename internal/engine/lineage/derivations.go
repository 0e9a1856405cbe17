package lineage

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/expr"
	"stevedore/internal/script"
)

// This file finds what a node's Spec, properties and step say about its columns.

// settings is a node's Spec with its resolved properties.
type settings struct {
	spec       *components.Spec
	properties resolve.Properties
}

// columnKinds are the kinds of property on which it can depend which column goes where.
var columnKinds = []components.PropertyKind{
	components.Boolean, components.InputColumn, components.InputColumns, components.Names, components.List,
	components.Mapping, components.FieldMap, components.DataSource, components.StagedSchemas,
}

// newSettings fails if a property that can decide about columns has no value yet. A path or a table's name need have none.
func newSettings(spec *components.Spec, written resolve.Properties, resolver resolve.Resolver) (settings, error) {
	resolved, errs := resolver.Object(spec.Properties, written)
	for _, err := range errs {
		fault, isNamed := errors.AsType[*components.PropertyError](err)
		if !isNamed {
			continue
		}
		if property := spec.Property(fault.Property); slices.Contains(columnKinds, property.Kind) {
			return settings{}, fmt.Errorf("%s: %w", property.Label, fault.Err)
		}
	}
	return settings{spec: spec, properties: resolved}, nil
}

// ofKind returns the value of the first property of a kind that is set, or nil.
func (s settings) ofKind(kind components.PropertyKind) json.RawMessage {
	for _, property := range s.spec.Properties {
		if value := s.properties[property.Name]; property.Kind == kind && value != nil {
			return value
		}
	}
	return nil
}

// declared returns what the step says, if it is a LineageProvider.
func (s settings) declared(schemas components.Schemas, findSource SourceFinder) (derived []components.Derivation, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the component has a defect: %v", cause)
		}
	}()

	provider, ok := s.spec.New().(components.LineageProvider)
	if !ok {
		return nil, nil
	}
	resolve.Decode(s.properties, provider)

	if reader, ok := provider.(builtinapi.DataSourceReader); ok {
		source, err := findSource(resolve.String(s.ofKind(components.DataSource)))
		if err != nil {
			return nil, err
		}
		reader.UseDataSource(source)
	}

	return provider.Lineage(schemas), nil
}

// ofMapping explains the columns of a property of the kind Mapping.
func (s settings) ofMapping() (derived []components.Derivation) {
	var items []struct{ Name, Expr, Type string }
	_ = json.Unmarshal(s.ofKind(components.Mapping), &items) // it has been resolved, or is not set

	for _, item := range items {
		d := components.Derivation{Column: item.Name, Expression: item.Expr}
		if item.Expr == "" {
			d.From = components.FromInput(item.Name)
		} else if name, isPlain := expr.PlainColumn(item.Expr); isPlain {
			d.From = components.FromInput(name)
			d.Expression = ""
		}
		if item.Type != "" {
			d.Rule = "as " + item.Type
		}
		derived = append(derived, d)
	}
	return derived
}

// ofTarget explains the columns that a target fills: by its FieldMap if it has one, and otherwise under the input's names.
func (s settings) ofTarget(schemas components.Schemas) (derived []components.Derivation) {
	var pairs []struct {
		Table  string `json:"table_field"`
		Stream string `json:"stream_field"`
	}
	_ = json.Unmarshal(s.ofKind(components.FieldMap), &pairs) // it has been resolved, or is not set

	for _, pair := range pairs {
		derived = append(derived, components.Derivation{Column: pair.Table, From: components.FromInput(pair.Stream)})
	}
	if derived != nil {
		return derived
	}

	places := map[string]int{}
	for link, input := range schemas.Inputs[script.In] {
		for _, field := range input {
			if _, isListed := places[field.Name]; !isListed {
				places[field.Name] = len(derived)
				derived = append(derived, components.Derivation{Column: field.Name})
			}
			d := &derived[places[field.Name]]
			d.From = append(d.From, components.InputRef{Link: link, Column: field.Name})
		}
	}
	return derived
}

// caption returns the text that the node's card shows, which for a source or a target names its file or table.
// One that has no value yet is given as it is written.
func (s settings) caption(written resolve.Properties) string {
	property := s.spec.Property(s.spec.Caption)
	if property == nil || property.Secret || property.Kind == components.SQL {
		return ""
	}
	return cmp.Or(resolve.String(s.properties[property.Name]), resolve.String(written[property.Name]))
}

// nameIndex finds the columns of a schema as Schema.Index does, but an exact name in constant time.
type nameIndex struct {
	schema record.Schema
	exact  map[string]int
}

// find looks first at the place where the column is likely to be.
func (x *nameIndex) find(name string, likely int) int {
	if likely < len(x.schema) && x.schema[likely].Name == name {
		return likely
	}

	if x.exact == nil {
		x.exact = make(map[string]int, len(x.schema))
		for i, field := range slices.Backward(x.schema) {
			x.exact[field.Name] = i
		}
	}
	if at, isExact := x.exact[name]; isExact {
		return at
	}
	return x.schema.Index(name)
}
