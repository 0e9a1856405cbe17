// Package resolve turns a node's properties, as they are written, into the settings that its step decodes.
// It also holds the variables that those properties refer to, and keeps their secrets out of what is shown or saved.
package resolve

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
	"stevedore/internal/sqltext"
)

// Properties are a node's properties by name, or the fields of one item of a list.
type Properties = map[string]json.RawMessage

// Mode says how much a Resolver may assume of the variables' values.
type Mode uint8

// The modes.
const (
	// Final is for a stage that is about to run: each variable has the value that it will be used with.
	Final Mode = iota
	// Provisional is for a look ahead: a NULL variable gives ErrNotYetKnown, since the run may still set it.
	Provisional
	// Static only checks the references: every variable gives ErrNotYetKnown, which Object leaves out of its errors.
	Static
)

// ErrNotYetKnown is the error of a property that cannot be resolved before its stage starts.
var ErrNotYetKnown = errors.New("it depends on a value that is known only when the script runs")

// Resolver resolves properties.
type Resolver struct {
	Mode   Mode
	Lookup template.Lookup
	// CheckConnection says why a property cannot take the connection of that name.
	CheckConnection func(property *components.Property, name string) error
	// IsDeclared tells whether the script declares a variable.
	IsDeclared func(name string) bool
	// HasRows says that the node's inlet "in" is linked. Only a Static resolver needs to know.
	HasRows bool
}

// NewStep makes a component's step, with its fields set. It also returns the JSON that they were set from.
func (r Resolver) NewStep(spec *components.Spec, written Properties) (step components.Step, settings []byte, err error) {
	resolved, errs := r.Object(spec.Properties, written)
	if len(errs) > 0 {
		return nil, nil, errs[0]
	}

	settings, err = json.Marshal(resolved)
	if err != nil {
		return nil, nil, err
	}

	step = spec.New()
	if err := json.Unmarshal(settings, step); err != nil {
		return nil, nil, errcode.InvalidProperty.Errorf("%w", err)
	}

	return step, settings, nil
}

// PartialStep makes a step from those of its properties that can be resolved by now. Its own stage reports what is wrong.
func (r Resolver) PartialStep(spec *components.Spec, written Properties) components.Step {
	resolved, _ := r.Object(spec.Properties, written)
	step := spec.New()
	Decode(resolved, step)
	return step
}

// Decode sets the fields of a struct from resolved properties, and leaves any that do not fit as they are.
func Decode[T any](resolved Properties, into T) {
	settings, _ := json.Marshal(resolved) // each value is JSON already
	_ = json.Unmarshal(settings, into)
}

// Object resolves a node's properties, or the fields of one item of a list.
func (r Resolver) Object(declared []components.Property, written Properties) (resolved Properties, errs []error) {
	resolved = Properties{}
	var names []string
	for i := range declared {
		property := &declared[i]
		names = append(names, property.Name)
		if property.EnabledBy != "" && string(resolved[property.EnabledBy]) != "true" {
			continue
		}

		if isInUnreadFile(declared, written, property.Name) {
			continue
		}

		value, err := r.Property(property, written[property.Name])
		if property.FileOf != "" && value != nil && r.Mode != Static {
			err = invalid("its file has not been read")
		}
		if value != nil {
			resolved[property.Name] = value
		}
		if err == nil || r.Mode == Static && errors.Is(err, ErrNotYetKnown) {
			continue
		}
		if named, ok := errors.AsType[*components.PropertyError](err); !ok || named.Property != property.Name {
			err = &components.PropertyError{Property: property.Name, Err: err}
		}

		errs = append(errs, err)
	}

	for _, name := range slices.Sorted(maps.Keys(written)) {
		if !slices.Contains(names, name) {
			errs = append(errs, invalid("there is no property %q; use %s", name, strings.Join(names, ", ")))
		}
	}

	return resolved, errs
}

// isInUnreadFile tells a property whose text is in a file that could not be read. The plan has that problem already.
func isInUnreadFile(declared []components.Property, written Properties, name string) bool {
	return slices.ContainsFunc(declared, func(p components.Property) bool { return p.FileOf == name && IsSet(&p, written[p.Name]) })
}

func invalid(format string, args ...any) error {
	return errcode.InvalidProperty.Errorf(format, args...)
}

// Property resolves one property. It returns nil if that is not set and has no default.
func (r Resolver) Property(p *components.Property, raw json.RawMessage) (json.RawMessage, error) {
	raw = bytes.TrimSpace(raw)
	if isUnset(p, raw) {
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
	case components.Texts:
		return r.texts(p, raw)
	case components.JSONTemplate:
		return r.jsonTemplate(raw)
	case components.Grid:
		if json.Unmarshal(raw, new([][]components.Cell)) != nil {
			return nil, invalid("must be a list of rows, each a list of values")
		}
		return raw, nil
	case components.SQL, components.Expression:
		return r.code(p, raw)
	}

	if p.RowValues {
		return r.code(p, raw)
	}

	if p.Secret && !envReference.Match(raw) {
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

var envReference = regexp.MustCompile(`^"\$\{env:\w+\}"$`)

func isUnset(p *components.Property, raw json.RawMessage) bool {
	switch string(raw) {
	case "", "null", "[]":
		return true
	case `""`: // the empty text is a value of an optional Text
		return p.Kind != components.Text || p.Required
	}
	return false
}

// code passes SQL and expressions on as they are written: their steps put variables in as values.
func (r Resolver) code(p *components.Property, raw json.RawMessage) (json.RawMessage, error) {
	if raw[0] == '{' && p.Kind != components.Expression && p.Variables {
		value, err := r.expression(raw)
		return script.Plain(value.Text), err
	}

	var cell components.Cell
	if raw[0] == '{' || raw[0] == '[' || json.Unmarshal(raw, &cell) != nil {
		return nil, invalid("must be text")
	}

	var err error
	switch {
	case p.Kind == components.Text:
		err = r.checkRowText(cell.Text)
	case r.Mode != Static:
	case p.Kind == components.Expression:
		err = r.checkExpression(cell.Text)
	case p.RowValues && r.HasRows:
		err = r.checkRowSQL(cell.Text)
	default:
		_, err = template.Expand(cell.Text, r.Lookup)
	}

	return script.Text(cell.Text), err
}

// checkRowText looks up the variables of a Text with RowValues. Only a Static resolver knows whether rows are linked.
func (r Resolver) checkRowText(text string) error {
	parts, err := template.Parse(text)
	for _, part := range parts {
		_, isOfRow := part.RowColumn()
		if part.Name == "" || isOfRow && (r.HasRows || r.Mode != Static) {
			continue
		}

		value, err := r.Lookup(part.Name)
		if err != nil {
			return err
		}
		if r.Mode == Provisional && value.Null {
			return ErrNotYetKnown
		}
	}
	return err
}

// checkRowSQL leaves the names of columns to the step, which knows its input.
func (r Resolver) checkRowSQL(text string) error {
	sql, err := sqltext.ParseRowSQL(text)
	if err != nil {
		return err
	}

	for _, name := range sql.Variables {
		if _, err := r.Lookup(name); err != nil {
			return err
		}
	}
	return nil
}

// typed checks resolved text against the property's kind.
func (r Resolver) typed(p *components.Property, text string) (json.RawMessage, error) {
	switch p.Kind {
	case components.Integer:
		number, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || number < p.Min {
			return nil, invalid("%q is not a whole number of at least %d", text, p.Min)
		}
		return json.RawMessage(strconv.Itoa(number)), nil
	case components.Boolean:
		value, err := record.ParseValue(text, record.Type{Kind: record.Boolean})
		if err != nil {
			return nil, invalid("%q is neither true nor false", text)
		}
		return json.RawMessage(value.Text), nil
	case components.Choice:
		chosen, err := choice(p, text)
		if err != nil {
			return nil, err
		}
		text = chosen
	case components.DataType:
		if _, err := record.ParseType(text); err != nil {
			return nil, invalid("%w", err)
		}
	case components.ScriptVariable:
		if !r.IsDeclared(text) {
			return nil, errcode.InvalidVariable.Errorf("the script declares no variable %q", text)
		}
	case components.Connection:
		if err := r.CheckConnection(p, text); err != nil {
			return nil, err
		}
	}

	return script.Text(text), nil
}

func (r Resolver) list(p *components.Property, raw json.RawMessage) (json.RawMessage, error) {
	var items []Properties
	if json.Unmarshal(raw, &items) != nil {
		return nil, invalid("must be a list of objects")
	}
	for i, written := range items {
		resolved, errs := r.Object(p.Fields, written)
		if len(errs) > 0 {
			return nil, &components.PropertyError{Property: p.Name, Item: i + 1, Err: errs[0]}
		}
		items[i] = resolved
	}
	return json.Marshal(items)
}

// names reads a list of strings, or one string of names with commas between them.
func (r Resolver) names(p *components.Property, raw json.RawMessage) (json.RawMessage, error) {
	var items []json.RawMessage
	isList := json.Unmarshal(raw, &items) == nil
	if !isList {
		items = []json.RawMessage{raw}
	}

	names, err := r.items(p, items)
	if err != nil {
		return nil, err
	}
	if !isList {
		names = strings.Split(names[0], ",")
		for i := range names {
			names[i] = strings.TrimSpace(names[i])
		}
	}

	for i := 0; i < len(names) && p.Choices != nil; i++ {
		names[i], err = choice(p, names[i])
		if err != nil {
			return nil, err
		}
	}

	return json.Marshal(names)
}

// texts takes only a list, since any rule for splitting one string would also split the values of its variables.
func (r Resolver) texts(p *components.Property, raw json.RawMessage) (json.RawMessage, error) {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		return nil, invalid(`must be a list, such as ["first", "second"]`)
	}

	texts, err := r.items(p, items)
	if err != nil {
		return nil, err
	}
	return json.Marshal(texts)
}

// items goes on past an item that is not yet known, so that the references of the others are checked too.
func (r Resolver) items(p *components.Property, items []json.RawMessage) (texts []string, notYetKnown error) {
	for _, item := range items {
		value, err := r.scalar(item, p.Variables)
		if errors.Is(err, ErrNotYetKnown) {
			notYetKnown = err
		} else if err != nil {
			return nil, err
		}
		texts = append(texts, value.Text)
	}
	return texts, notYetKnown
}

// choice returns a choice as the property spells it.
func choice(p *components.Property, text string) (string, error) {
	i := slices.IndexFunc(p.Choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if i < 0 {
		return "", invalid("%q is not one of %s", text, strings.Join(p.Choices, ", "))
	}
	return p.Choices[i], nil
}
