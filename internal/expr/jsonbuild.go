package expr

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"stevedore/connectors/record"
)

var jsonBuildFunctions = []function{
	define("json_object(key, value, ...)", "A JSON object. NULL becomes null. A key that is NULL or repeated fails the row.",
		takes().builds(buildObject), takesAny(1, buildObject)),
	define("json_build_object(key, value, ...)", "The same as json_object.", takes().builds(buildObject), takesAny(1, buildObject)),
	define("json_array(value, ...)", "A JSON array. NULL becomes null.", takes().builds(buildArray), takesAny(1, buildArray)),
	define("json_build_array(value, ...)", "The same as json_array.", takes().builds(buildArray), takesAny(1, buildArray)),
	define("to_json(value)", "A value as JSON. Text becomes a JSON string; to read text as JSON, CAST it.", takesAny(1, buildToJSON)),
}

func buildToJSON(args []*term) (*term, error) {
	if len(args) > 1 {
		return nil, errors.New("to_json takes one value; for several, use json_array or json_object")
	}

	var w jsonWriter
	return strict(jsonType, func(c *call) error {
		out, err := w.appendValue(c.buffer(), c, 0)
		if err != nil {
			return err
		}
		return c.returnBuilt(out)
	}, args...), nil
}

func buildArray(args []*term) (*term, error) {
	var w jsonWriter
	return lenient(jsonType, func(c *call) (err error) {
		out := append(c.buffer(), '[')
		for arg := range c.args {
			if arg > 0 {
				out = append(out, ',')
			}

			out, err = w.appendValue(out, c, arg)
			if err != nil {
				return err
			}
		}

		return c.returnBuilt(append(out, ']'))
	}, args...), nil
}

func buildObject(args []*term) (*term, error) {
	if err := checkKeys(args); err != nil {
		return nil, err
	}

	w := jsonWriter{keys: map[string]bool{}}
	return lenient(jsonType, func(c *call) (err error) {
		clear(w.keys)
		out := append(c.buffer(), '{')
		for arg := 0; arg < len(c.args); arg += 2 {
			if arg > 0 {
				out = append(out, ',')
			}

			out, err = w.appendKey(out, c, arg)
			if err != nil {
				return err
			}

			out, err = w.appendValue(append(out, ':'), c, arg+1)
			if err != nil {
				return err
			}
		}

		return c.returnBuilt(append(out, '}'))
	}, args...), nil
}

// checkKeys finds the faults that would fail every row.
func checkKeys(args []*term) error {
	if len(args)%2 == 1 {
		return errorAt(args[len(args)-1].at, "this key has no value; an object takes a key, a value, a key, a value, and so on")
	}

	seen := map[string]bool{}
	for arg := 0; arg < len(args); arg += 2 {
		key := args[arg]
		if key.typ.Kind == record.JSON {
			return errorAt(key.at, "a key cannot be JSON; take its text with ->> or json_value")
		}
		if !key.known() {
			continue
		}

		text := key.constant.Value(0).Text
		if seen[text] {
			return errorAt(key.at, "%v", errRepeatedKey([]byte(text)))
		}
		seen[text] = true
	}

	return nil
}

func errRepeatedKey(key []byte) error {
	return fmt.Errorf("the object would have the key %s twice; give each value a key of its own", excerpt(key))
}

// jsonWriter writes a call's arguments as JSON.
type jsonWriter struct {
	text []byte
	keys map[string]bool // of the object so far
}

func (w *jsonWriter) appendKey(out []byte, c *call, arg int) ([]byte, error) {
	if c.null(arg) {
		return nil, fmt.Errorf("key %d of the object is NULL; give it a name with coalesce", arg/2+1)
	}

	w.text = c.format(w.text[:0], arg)
	if w.keys[string(w.text)] {
		return nil, errRepeatedKey(w.text)
	}
	w.keys[string(w.text)] = true

	return appendJSONString(out, w.text)
}

// keepsSpelling drops only the space between the parts of a nested value.
var keepsSpelling = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true)}

func (w *jsonWriter) appendValue(out []byte, c *call, arg int) ([]byte, error) {
	if len(out) > maxValueBytes { // or many long arguments could fill the memory before the result is measured
		return nil, errValueTooLong
	}
	if c.null(arg) {
		return append(out, "null"...), nil
	}

	w.text = c.format(w.text[:0], arg)
	kind := c.args[arg].Type.Kind
	switch {
	case kind == record.JSON:
		return appendNested(out, w.text)
	case kind == record.Boolean, kind.IsNumeric() && !record.IsNamedNumber(w.text): // JSON has no number for NaN or Infinity
		return append(out, w.text...), nil
	case kind == record.Timestamp:
		w.text[len(time.DateOnly)] = 'T' // as ISO 8601 has it
	}

	return appendJSONString(out, w.text)
}

func appendNested(out, value []byte) ([]byte, error) {
	out, err := jsontext.AppendFormat(out, value, keepsSpelling...)
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("%s is not valid JSON at byte %d: %w", excerpt(value), fault.ByteOffset+1, fault.Err)
	}
	return out, err
}

func appendJSONString(out, text []byte) ([]byte, error) {
	out, err := jsontext.AppendQuote(out, text)
	if err != nil {
		return nil, fmt.Errorf("%s is not valid UTF-8, which JSON must be", excerpt(text))
	}
	return out, nil
}
