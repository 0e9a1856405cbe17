package resolve

import (
	"encoding/json"

	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
)

// jsonTemplate puts each variable into JSON as a value, so that none can change the JSON's structure.
// The JSON is written as a string, or else stands in the script as it is.
func (r Resolver) jsonTemplate(raw json.RawMessage) (json.RawMessage, error) {
	text := string(raw)
	var form map[string]json.RawMessage
	switch {
	case raw[0] == '"':
		text = String(raw)
	case json.Unmarshal(raw, &form) == nil && len(form) == 1 && form["expr"] != nil:
		return nil, invalid("takes no expression, which would not escape its values; write JSON with ${...} in it")
	}

	parts, err := template.Parse(text)
	if err != nil {
		return nil, err
	}

	var filled jsonText
	unknown := false
	for _, part := range parts {
		filled.addLiteral(part.Text)
		if part.Name == "" {
			continue
		}
		if filled.afterBackslash {
			return nil, invalid(`has a lone \ before ${%s}; write \\ for a backslash`, part.Name)
		}

		value, err := r.Lookup(part.Name)
		if err != nil {
			return nil, err
		}
		unknown = unknown || r.Mode == Static || r.Mode == Provisional && value.Null
		filled.addValue(value)
	}

	if err := json.Unmarshal(filled.bytes, new(json.RawMessage)); err != nil {
		return nil, invalid("is not JSON: %w", err)
	}
	if unknown {
		return nil, ErrNotYetKnown
	}
	return script.Text(string(filled.bytes)), nil
}

// jsonText is JSON that is being written, and knows whether it ends inside a string.
type jsonText struct {
	bytes                    []byte
	inString, afterBackslash bool
}

func (j *jsonText) addLiteral(text string) {
	j.bytes = append(j.bytes, text...)
	for _, r := range text {
		switch {
		case j.afterBackslash:
			j.afterBackslash = false
		case r == '\\':
			j.afterBackslash = true
		case r == '"':
			j.inString = !j.inString
		}
	}
}

func (j *jsonText) addValue(value record.Value) {
	quoted := script.Text(value.Text)
	switch {
	case j.inString:
		j.bytes = append(j.bytes, quoted[1:len(quoted)-1]...)
	case value.Null:
		j.bytes = append(j.bytes, "null"...)
	case isBareInJSON(value):
		j.bytes = append(j.bytes, value.Text...)
	default:
		j.bytes = append(j.bytes, quoted...)
	}
}

// isBareInJSON is false of a number such as NaN, which JSON lacks.
func isBareInJSON(value record.Value) bool {
	switch value.Type.Kind {
	case record.Integer, record.Decimal, record.Float, record.Boolean, record.JSON:
		return json.Valid([]byte(value.Text))
	}
	return false
}
