package components

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/record"
)

// Registry is the set of components that a program offers.
type Registry struct {
	specs  []*Spec
	byType map[string]*Spec
}

// NewRegistry completes each Spec with what all components share: the error
// variables and, for a target, the error policy.
func NewRegistry(specs ...Spec) (*Registry, error) {
	registry := &Registry{byType: map[string]*Spec{}}
	for _, spec := range specs {
		if spec.Type == "" || spec.New == nil {
			return nil, fmt.Errorf("component %q needs a Type and a New function", spec.Title)
		}
		if registry.byType[spec.Type] != nil {
			return nil, fmt.Errorf("two components have the type %q", spec.Type)
		}
		if err := checkFields(spec); err != nil {
			return nil, err
		}
		if spec.Role == Source {
			spec.Variables = append(slices.Clip(spec.Variables), readCount)
		}
		if spec.HasErrors() {
			spec.Variables = append(slices.Clip(spec.Variables), rejectedCount)
		}

		spec.Variables = slices.Concat(spec.Variables, errorVariables)
		if _, hasOwnRule := spec.New().(OwnErrorRule); spec.Role == Target && !hasOwnRule {
			spec.Properties = slices.Concat(spec.Properties, errorPolicy)
		}

		registry.specs = append(registry.specs, &spec)
		registry.byType[spec.Type] = &spec
	}

	return registry, nil
}

// checkFields finds a property that the step has no field for, and so would silently go without.
func checkFields(spec Spec) error {
	for _, property := range spec.Properties {
		decoder := json.NewDecoder(strings.NewReader(fmt.Sprintf(`{%q: null}`, property.Name)))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(spec.New()); err != nil && strings.Contains(err.Error(), "unknown field") {
			return fmt.Errorf("the step of %s has no JSON field for its property %q", spec.Type, property.Name)
		}
	}
	return nil
}

// Substituted returns a registry with what change makes of each Spec, which must keep its Type.
func (r *Registry) Substituted(change func(Spec) Spec) *Registry {
	substituted := &Registry{byType: map[string]*Spec{}}
	for _, original := range r.specs {
		spec := change(*original)
		substituted.specs = append(substituted.specs, &spec)
		substituted.byType[spec.Type] = &spec
	}
	return substituted
}

// Spec returns the component of this type, or nil.
func (r *Registry) Spec(componentType string) *Spec { return r.byType[componentType] }

// Specs returns every component, in the order given.
func (r *Registry) Specs() []*Spec { return slices.Clone(r.specs) }

var readCount = Variable{Name: "read_count", Type: record.Type{Kind: record.Integer}, Help: "The rows that it read, rejects included."}

var rejectedCount = Variable{
	Name: "rejected_count", Type: record.Type{Kind: record.Integer},
	Help: "The rows that it rejected; for a target, also those rejected on the way to it.",
}

var errorVariables = []Variable{
	{Name: "message_category", Help: "The category of the error's message, such as file."},
	{Name: "message_code", Help: "The message's code, such as STV-2001."},
	{Name: "message_level", Help: "The message's severity."},
	{Name: "error_type", Help: "The kind of error, such as file_not_found."},
	{Name: "error_message", Help: "The error's text."},
	{Name: "error_trace", Help: "The error's chain of causes."},
}
