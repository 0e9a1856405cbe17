package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
	"stevedore/internal/script"
	"stevedore/internal/script/template"
	"stevedore/internal/secret"
)

// resolver turns properties as they are written into the plain JSON that a Step decodes.
type resolver struct {
	lookup template.Lookup
	// static checks references without using their values, which may change before the stage starts.
	static bool
	// designing makes a NULL variable errNotYetKnown, since the run may give it a value.
	designing bool

	checkConnection func(property *components.Property, name string) error
	declared        func(name string) bool
}

var errNotYetKnown = errors.New("it depends on a value that is known only when the script runs")

type properties = map[string]json.RawMessage

// object resolves a node's properties, or the fields of one item of a list.
func (r *resolver) object(declared []components.Property, given properties) (resolved properties, errs []error) {
	resolved = properties{}
	var names []string
	for i := range declared {
		property := &declared[i]
		names = append(names, property.Name)
		if property.EnabledBy != "" && string(resolved[property.EnabledBy]) != "true" {
			continue
		}
		value, err := r.property(property, given[property.Name])
		if value != nil {
			resolved[property.Name] = value
		}
		if err == nil || r.static && errors.Is(err, errNotYetKnown) {
			continue
		}
		if e, ok := errors.AsType[*components.PropertyError](err); !ok || e.Property != property.Name {
			err = &components.PropertyError{Property: property.Name, Err: err}
		}
		errs = append(errs, err)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			errs = append(errs, errcode.InvalidProperty.Errorf("there is no property %q; use %s", name, strings.Join(names, ", ")))
		}
	}
	return resolved, errs
}

func invalid(format string, args ...any) error {
	return errcode.InvalidProperty.Errorf(format, args...)
}

func (r *resolver) property(p *components.Property, raw json.RawMessage) (json.RawMessage, error) {
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 || string(raw) == "null" || string(raw) == "[]" || string(raw) == `""` && (p.Kind != components.Text || p.Required) {
		if p.Default == "" && p.Required {
			return nil, invalid("%s is required", p.Label)
		}
		if p.Default == "" {
			return nil, nil
		}
		raw = script.Text(p.Default)
	}
	switch p.Kind {
	case components.List, components.Columns, components.Mapping, components.FieldMap, components.StagedSchemas:
		return r.list(p, raw)
	case components.Names, components.InputColumns:
		return r.names(p, raw)
	case components.Grid:
		if json.Unmarshal(raw, new([][]components.Cell)) != nil {
			return nil, invalid("must be a list of rows, each a list of values")
		}
		return raw, nil
	case components.SQL, components.Expression:
		return r.code(p, raw)
	}
	if p.Secret && !envOnly.Match(raw) {
		return nil, invalid("is a secret, which a script never holds; write ${env:NAME}")
	}
	value, err := r.scalar(raw, p.Variables || p.Secret)
	if err != nil {
		return nil, err
	}
	if value.Text == "" && p.Required {
		return nil, invalid("%s is required, and its variable is empty", p.Label)
	}
	return r.typed(p, value.Text)
}

var envOnly = regexp.MustCompile(`^"\$\{env:\w+\}"$`)

// scalar reads a plain value, text with references, or {"expr": ...}.
func (r *resolver) scalar(raw json.RawMessage, variables bool) (record.Value, error) {
	var cell components.Cell
	switch {
	case raw[0] == '{' && variables:
		return r.expression(raw)
	case raw[0] == '{' || raw[0] == '[' || json.Unmarshal(raw, &cell) != nil:
		return record.Value{}, invalid("must be a single value")
	case !variables:
		return record.TextValue(cell.Text), nil
	}
	unknown := false
	text, err := template.Expand(cell.Text, func(name string) (record.Value, error) {
		value, err := r.lookup(name)
		unknown = unknown || r.static || r.designing && value.Null
		return value, err
	})
	if err == nil && unknown {
		err = errNotYetKnown
	}
	return record.TextValue(text), err
}

func (r *resolver) expression(raw json.RawMessage) (record.Value, error) {
	var form map[string]string
	if json.Unmarshal(raw, &form) != nil || len(form) != 1 || form["expr"] == "" {
		return record.Value{}, invalid(`must be a single value, or {"expr": "..."}`)
	}
	if r.static {
		if err := r.checkExpression(form["expr"]); err != nil {
			return record.Value{}, err
		}
		return record.Value{}, errNotYetKnown
	}
	value, err := expr.Value(form["expr"], r.lookup)
	if err == nil && value.Null && r.designing {
		err = errNotYetKnown
	}
	return value, err
}

func (r *resolver) checkExpression(text string) error {
	names, err := expr.Check(text)
	for _, name := range names {
		if _, err := r.lookup(name); err != nil {
			return err
		}
	}
	return err
}

// code passes SQL and expressions on as they are written: their steps put variables in as values.
func (r *resolver) code(p *components.Property, raw json.RawMessage) (json.RawMessage, error) {
	var cell components.Cell
	if raw[0] == '{' && p.Kind == components.SQL && p.Variables {
		value, err := r.expression(raw)
		return script.Plain(value.Text), err
	}
	if raw[0] == '{' || raw[0] == '[' || json.Unmarshal(raw, &cell) != nil {
		return nil, invalid("must be text")
	}
	var err error
	if r.static && p.Kind == components.Expression {
		err = r.checkExpression(cell.Text)
	} else if r.static {
		_, err = template.Expand(cell.Text, r.lookup)
	}
	return script.Text(cell.Text), err
}

// typed checks resolved text against the property's kind.
func (r *resolver) typed(p *components.Property, text string) (json.RawMessage, error) {
	switch p.Kind {
	case components.Integer:
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < p.Min {
			return nil, invalid("%q is not a whole number of at least %d", text, p.Min)
		}
		return json.RawMessage(strconv.Itoa(n)), nil
	case components.Boolean:
		value, err := record.ParseValue(text, record.Type{Kind: record.Boolean})
		if err != nil {
			return nil, invalid("%q is neither true nor false", text)
		}
		return json.RawMessage(value.Text), nil
	case components.Choice:
		i := slices.IndexFunc(p.Choices, func(choice string) bool { return strings.EqualFold(choice, text) })
		if i < 0 {
			return nil, invalid("%q is not one of %s", text, strings.Join(p.Choices, ", "))
		}
		text = p.Choices[i]
	case components.DataType:
		if _, err := record.ParseType(text); err != nil {
			return nil, invalid("%w", err)
		}
	case components.ScriptVariable:
		if !r.declared(text) {
			return nil, errcode.InvalidVariable.Errorf("the script declares no variable %q", text)
		}
	case components.Connection:
		if err := r.checkConnection(p, text); err != nil {
			return nil, err
		}
	}
	return script.Text(text), nil
}

func (r *resolver) list(p *components.Property, raw json.RawMessage) (json.RawMessage, error) {
	var items []properties
	if json.Unmarshal(raw, &items) != nil {
		return nil, invalid("must be a list of objects")
	}
	for i := range items {
		var errs []error
		items[i], errs = r.object(p.Fields, items[i])
		if len(errs) > 0 {
			return nil, &components.PropertyError{Property: p.Name, Item: i + 1, Err: errs[0]}
		}
	}
	return json.Marshal(items)
}

// names reads a list of strings, or one string of names with commas between them.
func (r *resolver) names(p *components.Property, raw json.RawMessage) (json.RawMessage, error) {
	var names []string
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		value, err := r.scalar(raw, p.Variables)
		if err != nil {
			return nil, err
		}
		for name := range strings.SplitSeq(value.Text, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	for _, item := range items {
		value, err := r.scalar(item, p.Variables)
		if err != nil {
			return nil, err
		}
		names = append(names, value.Text)
	}
	return json.Marshal(names)
}

// defaultOf returns the value with which a script variable starts.
func (r *resolver) defaultOf(variable script.Variable) (record.Value, error) {
	null := record.Value{Type: variable.Type, Null: true}
	raw := bytes.TrimSpace(variable.Default)
	if len(raw) == 0 || string(raw) == "null" || string(raw) == `""` && variable.Type.Kind != record.Text {
		return null, nil
	}
	if r.static && bytes.Equal(raw, script.Text(secret.Mask)) { // the mask stands for a value of any type
		return null, nil
	}
	value, err := r.scalar(raw, true)
	if errors.Is(err, errNotYetKnown) {
		return null, nil
	}
	if err == nil {
		value, err = convertFor(variable, value)
	}
	if err != nil {
		return null, fmt.Errorf("the default of ${%s}: %w", variable.Name, err)
	}
	return value, nil
}
