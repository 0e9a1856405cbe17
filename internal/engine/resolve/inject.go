package resolve

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

// Inject sets a property of a called script, whose name is given for the error.
func Inject(registry *components.Registry, called *script.Script, name string, injection script.Injection) error {
	if err := inject(registry, called, injection); err != nil {
		return errcode.InvalidProperty.Errorf("cannot set %s.%s in %s: %w", injection.Node, injection.Property, name, err)
	}
	return nil
}

func inject(registry *components.Registry, called *script.Script, injection script.Injection) error {
	node := called.Node(injection.Node)
	if node == nil || registry.Spec(node.Type) == nil {
		return fmt.Errorf("it has no node %q", injection.Node)
	}

	spec := registry.Spec(node.Type)
	property := spec.Property(injection.Property)
	if property == nil {
		return fmt.Errorf("%s has no property %q", spec.Title, injection.Property)
	}

	value, err := injectedValue(property, injection.Value)
	if injection.Items != nil {
		value, err = injectedItems(property, injection.Items)
	}

	node.Set(property.Name, value)
	return err
}

// injectedValue writes a value as the property's JSON. A NULL leaves the property at its default.
func injectedValue(p *components.Property, value record.Value) (json.RawMessage, error) {
	isJSONList := strings.HasPrefix(strings.TrimSpace(value.Text), "[")
	switch {
	case value.Null:
		return nil, nil
	case p.Kind == components.SQL, p.Kind == components.Expression:
		return script.Text(value.Text), nil
	case p.Kind == components.Texts:
		return injectedTexts(p, value.Text)
	case p.Fields != nil, p.Kind == components.Grid, isJSONList && isNameList(p):
		if !isJSONList || !json.Valid([]byte(value.Text)) {
			return nil, fmt.Errorf("it is a list, so it takes a JSON list or the rows of the items inlet, not %.40q", value.Text)
		}
		return json.RawMessage(value.Text), nil
	case p.Variables:
		// Data stays data: a ${...} in it is not a reference.
		return script.Plain(value.Text), nil
	}

	return script.Text(value.Text), nil
}

// injectedTexts takes each item of a JSON list as data, in which a ${...} is not a reference.
func injectedTexts(p *components.Property, list string) (json.RawMessage, error) {
	var cells []components.Cell
	if json.Unmarshal([]byte(list), &cells) != nil {
		return nil, fmt.Errorf("it is a list, so it takes a JSON list or the rows of the items inlet, not %.40q", list)
	}

	items := make([]json.RawMessage, len(cells))
	for i, cell := range cells {
		items[i] = script.Text(cell.Text)
		if p.Variables {
			items[i] = script.Plain(cell.Text)
		}
	}
	return json.Marshal(items)
}

func isNameList(p *components.Property) bool {
	return p.Kind == components.Names || p.Kind == components.InputColumns || p.Kind == components.Texts
}

// injectedItems makes a list property from rows, taking each of an item's fields from the column of that name.
func injectedItems(p *components.Property, rows []map[string]record.Value) (json.RawMessage, error) {
	fields := p.Fields
	if isNameList(p) {
		fields = []components.Property{{Name: "name", Variables: p.Variables}}
	}
	if fields == nil {
		return nil, errors.New("it is not a list, so it cannot take rows")
	}

	items := make([]json.RawMessage, len(rows))
	for i, row := range rows {
		item, err := injectedItem(fields, row)
		if err != nil {
			return nil, err
		}
		if len(item) == 0 {
			return nil, fmt.Errorf("row %d of the items has no value in a column named %q", i+1, fields[0].Name)
		}
		if isNameList(p) {
			items[i] = item["name"]
		} else {
			items[i], _ = json.Marshal(item) // every part is JSON already
		}
	}

	return json.Marshal(items)
}

func injectedItem(fields []components.Property, row map[string]record.Value) (Properties, error) {
	item := Properties{}
	for _, field := range fields {
		value, isPresent := row[field.Name]
		if !isPresent || value.Null {
			continue
		}
		written, err := injectedValue(&field, value)
		if err != nil {
			return nil, err
		}
		item[field.Name] = written
	}

	return item, nil
}

// MaskInjections returns injections as they may be saved, with a placeholder for each value that holds a secret.
func MaskInjections(injections []script.Injection, secrets *secret.Redactor) []script.Injection {
	mask := func(value record.Value) record.Value {
		if secrets.Holds(value.Text) {
			return record.TextValue(lost)
		}
		return value
	}

	masked := slices.Clone(injections)
	for i := range masked {
		masked[i].Value = mask(masked[i].Value)
		masked[i].Items = slices.Clone(masked[i].Items)
		for j, item := range masked[i].Items {
			masked[i].Items[j] = map[string]record.Value{}
			for name, value := range item {
				masked[i].Items[j][name] = mask(value)
			}
		}
	}

	return masked
}
