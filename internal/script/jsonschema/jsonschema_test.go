package jsonschema_test

import (
	"bytes"
	"io/fs"
	"reflect"
	"strings"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"stevedore/assets"
	"stevedore/internal/script"
	"stevedore/internal/script/jsonschema"
	"stevedore/internal/testkit/scripttest"
)

func checker(t *testing.T) func(document string) error {
	written, err := validator.UnmarshalJSON(bytes.NewReader(jsonschema.OfScripts(scripttest.Toolbox(t).Components)))
	require.NoError(t, err)
	compiler := validator.NewCompiler()
	require.NoError(t, compiler.AddResource("script.schema.json", written))
	schema, err := compiler.Compile("script.schema.json")
	require.NoError(t, err)

	return func(document string) error {
		value, err := validator.UnmarshalJSON(strings.NewReader(document))
		require.NoError(t, err)
		return schema.Validate(value)
	}
}

func TestTheSamplesFitTheSchemaInEveryForm(t *testing.T) {
	check := checker(t)
	names, err := fs.Glob(assets.Sample(), "*.json")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		written, err := fs.ReadFile(assets.Sample(), name)
		require.NoError(t, err)
		s, err := script.Parse(written)
		require.NoError(t, err)
		require.NoError(t, check(string(written)), name)
		require.NoError(t, check(string(s.Mergeable("script.schema.json"))), name)
	}
}

func TestTheSchemaChecksEachComponentsOwnProperties(t *testing.T) {
	check := checker(t)
	for node, isValid := range map[string]bool{
		`"type": "sql", "properties": {"sql": {"lines": ["a", "b"]}, "autocommit": "${x}"}`: true,
		`"type": "table.write", "properties": {"mode": {"expr": "'sync'"}, "key": "a, b"}`:  true,
		`"type": "table.write", "properties": {"max_errors": "5"}`:                          true,
		`"type": "table.wirte"`:                                              false,
		`"type": "table.write", "properties": {"tabel": "t"}`:                false,
		`"type": "table.write", "properties": {"mode": "merge"}`:             false,
		`"type": "table.write", "properties": {"max_errors": -2}`:            false,
		`"type": "table.write", "properties": {"create": "maybe"}`:           false,
		`"type": "filter", "properties": {"table": "t"}`:                     false,
		`"type": "mapper", "properties": {"columns": [{"expression": "a"}]}`: false,
	} {
		err := check(`{"format": 2, "nodes": [{"id": "a", ` + node + `}]}`)
		require.Equal(t, isValid, err == nil, "%s: %v", node, err)
	}
}

func TestTheSchemaHasEveryKeyOfAScript(t *testing.T) {
	schema := string(jsonschema.OfScripts(scripttest.Toolbox(t).Components))
	for _, part := range []reflect.Type{
		reflect.TypeFor[script.Script](), reflect.TypeFor[script.Node](),
		reflect.TypeFor[script.Variable](), reflect.TypeFor[script.Link](),
		reflect.TypeFor[script.Note](), reflect.TypeFor[script.Source](), reflect.TypeFor[script.DataSchema](),
	} {
		for field := range part.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" {
				require.Contains(t, schema, `"`+key+`": {`)
			}
		}
	}
}
