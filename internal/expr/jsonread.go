package expr

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"stevedore/connectors/record"
	"stevedore/internal/expr/jsonpath"
)

var jsonReadFunctions = []function{
	define("json_value(json, path)", "The string, number or boolean at a path, as text. An object or an array there fails the row.",
		readsPath(textType, (*jsonCall).scalarAt)...),
	define("json_query(json, path)", "The value at a path, as JSON.", readsPath(jsonType, (*jsonCall).jsonAt)...),
	define("json_exists(json, path)", "Whether there is a value at a path, even a JSON null.",
		readsPath(booleanType, (*jsonCall).existsAt)...),
	define("json_array_length(json)", "The number of elements. Anything but an array fails the row.",
		readsJSON(integerType, (*jsonCall).arrayLength)...),
	define("json_typeof(json)", "One of object, array, string, number, boolean and null.",
		readsJSON(textType, func(c *jsonCall) error { return c.returnBytes([]byte(jsonTypeName(c.document))) })...),
}

var jsonOperators = map[string][]overload{
	"->":  readsItem(jsonType, (*jsonCall).returnJSON),
	"->>": readsItem(textType, (*jsonCall).returnText),
}

// jsonCall is a call whose first argument has been checked to be JSON.
type jsonCall struct {
	*call
	reader   jsonpath.Reader
	document jsontext.Value
}

// begin checks all of the document, so that one which is cut short fails its row wherever the value stands.
func (c *jsonCall) begin(row *call) (err error) {
	c.call = row
	if err := c.meter.spend(len(c.bytes(0))); err != nil {
		return err
	}

	c.document, err = c.reader.Parse(c.bytes(0))
	if err != nil {
		return fmt.Errorf("%s %w", excerpt(c.bytes(0)), err)
	}
	return nil
}

// jsonOrText returns the overloads of a function whose first parameter is JSON, or text that holds it.
func jsonOrText(build builder, others ...record.Type) []overload {
	return []overload{
		takes(append([]record.Type{jsonType}, others...)...).builds(build),
		takes(append([]record.Type{textType}, others...)...).builds(build),
	}
}

func readsJSON(result record.Type, run func(*jsonCall) error, others ...record.Type) []overload {
	return jsonOrText(func(args []*term) (*term, error) {
		c := &jsonCall{}
		return strict(result, func(row *call) error {
			if err := c.begin(row); err != nil {
				return err
			}
			return run(c)
		}, args...), nil
	}, others...)
}

func readsPath(result record.Type, run func(*jsonCall, jsonpath.Path) error) []overload {
	return jsonOrText(func(args []*term) (*term, error) {
		c := &jsonCall{}
		return withParsedArg(result, 1, jsonpath.Parse, func(row *call, path jsonpath.Path) error {
			if err := c.begin(row); err != nil {
				return err
			}
			return run(c, path)
		})(args)
	}, textType)
}

// readsItem returns the overloads of an operator that takes an object's key, or an array's index.
func readsItem(result record.Type, give func(*jsonCall, jsontext.Value) error) []overload {
	byKey := func(c *jsonCall) error {
		found, err := c.reader.Member(c.document, string(c.bytes(1)))
		if err != nil {
			return err
		}
		return give(c, found)
	}

	byIndex := func(c *jsonCall) error {
		found, err := c.reader.Element(c.document, c.int(1))
		if err != nil {
			return err
		}
		return give(c, found)
	}

	return append(readsJSON(result, byKey, textType), readsJSON(result, byIndex, integerType)...)
}

// onlyValueAt returns nil if the path leads to nothing.
func (c *jsonCall) onlyValueAt(path jsonpath.Path) (found jsontext.Value, err error) {
	err = c.reader.Each(c.document, path, func(value jsontext.Value) error {
		if found != nil {
			return fmt.Errorf("the path %s leads to more than one value; choose an element of each array, as with [0]", excerpt(c.bytes(1)))
		}
		found = value
		return nil
	})
	return found, err
}

func (c *jsonCall) scalarAt(path jsonpath.Path) error {
	found, err := c.onlyValueAt(path)
	if err != nil {
		return err
	}

	if kind := found.Kind(); kind == '{' || kind == '[' {
		return fmt.Errorf("the path %s leads to an %s; go on to a value inside it, or use json_query",
			excerpt(c.bytes(1)), jsonTypeName(found))
	}
	return c.returnText(found)
}

func (c *jsonCall) jsonAt(path jsonpath.Path) error {
	found, err := c.onlyValueAt(path)
	if err != nil {
		return err
	}
	return c.returnJSON(found)
}

func (c *jsonCall) existsAt(path jsonpath.Path) error {
	exists := false
	err := c.reader.Each(c.document, path, func(jsontext.Value) error {
		exists = true
		return nil
	})
	if err != nil {
		return err
	}
	return c.returnBool(exists)
}

func (c *jsonCall) arrayLength() error {
	if c.document.Kind() != '[' {
		return fmt.Errorf("%s is a JSON %s, not an array; test it first with json_typeof", excerpt(c.document), jsonTypeName(c.document))
	}

	length, err := c.reader.Length(c.document)
	if err != nil {
		return err
	}
	return c.returnInt(length)
}

func (c *jsonCall) returnJSON(value jsontext.Value) error {
	if value == nil {
		return c.returnNull()
	}
	return c.returnBytes(value)
}

// returnText gives a string without its quotes and escapes, NULL for a JSON null, and any other value as it is written.
func (c *jsonCall) returnText(value jsontext.Value) error {
	switch value.Kind() {
	case 'n':
		return c.returnNull()
	case '"':
		text, err := jsontext.AppendUnquote(c.buffer(), value)
		if err != nil {
			return err
		}
		return c.returnBuilt(text)
	default:
		return c.returnJSON(value)
	}
}

var jsonTypeNames = map[jsontext.Kind]string{
	'{': "object", '[': "array", '"': "string", '0': "number", 't': "boolean", 'f': "boolean", 'n': "null",
}

func jsonTypeName(value jsontext.Value) string { return jsonTypeNames[value.Kind()] }
