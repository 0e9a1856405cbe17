package resolve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

// Text returns the text that one written value stands for. A NULL variable in it gives ErrNotYetKnown.
func Text(written json.RawMessage, lookup template.Lookup) (string, error) {
	if len(written) == 0 {
		return "", nil
	}
	value, err := Resolver{Mode: Provisional, Lookup: lookup}.scalar(written, true)
	return value.Text, err
}

// scalar reads a plain value, text with references, or {"expr": ...}.
func (r Resolver) scalar(raw json.RawMessage, takesVariables bool) (record.Value, error) {
	var cell components.Cell
	switch {
	case raw[0] == '{' && takesVariables:
		return r.expression(raw)
	case raw[0] == '{' || raw[0] == '[' || json.Unmarshal(raw, &cell) != nil:
		return record.Value{}, invalid("must be a single value")
	case !takesVariables:
		return record.TextValue(cell.Text), nil
	}

	unknown := false
	text, err := template.Expand(cell.Text, func(name string) (record.Value, error) {
		value, err := r.Lookup(name)
		if r.Mode == Static || r.Mode == Provisional && value.Null {
			unknown = true
		}
		return value, err
	})
	if err == nil && unknown {
		err = ErrNotYetKnown
	}

	return record.TextValue(text), err
}

func (r Resolver) expression(raw json.RawMessage) (record.Value, error) {
	var form map[string]string
	if json.Unmarshal(raw, &form) != nil || len(form) != 1 || form["expr"] == "" {
		return record.Value{}, invalid(`must be a single value, or {"expr": "..."}`)
	}

	if r.Mode == Static {
		if err := r.checkExpression(form["expr"]); err != nil {
			return record.Value{}, err
		}
		return record.Value{}, ErrNotYetKnown
	}

	value, err := expr.Value(form["expr"], r.Lookup)
	if err == nil && value.Null && r.Mode == Provisional {
		err = ErrNotYetKnown
	}

	return value, err
}

func (r Resolver) checkExpression(text string) error {
	names, err := expr.Check(text)
	for _, name := range names {
		if _, err := r.Lookup(name); err != nil {
			return err
		}
	}
	return err
}

// Default returns the value with which a script variable starts.
func (r Resolver) Default(variable script.Variable) (record.Value, error) {
	null := record.Value{Type: variable.Type, Null: true}
	raw := bytes.TrimSpace(variable.Default)
	if len(raw) == 0 || string(raw) == "null" || string(raw) == `""` && variable.Type.Kind != record.Text {
		return null, nil
	}
	if r.Mode == Static && bytes.Equal(raw, script.Text(secret.Mask)) { // the mask stands for a value of any type
		return null, nil
	}

	value, err := r.scalar(raw, true)
	if errors.Is(err, ErrNotYetKnown) {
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
