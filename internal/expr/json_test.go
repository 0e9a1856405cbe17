package expr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
	"stevedore/internal/testkit/testpg"
)

// textRows returns a batch with one column of text, doc.
func textRows(t require.TestingT, texts ...string) *record.Batch {
	batch := record.NewBatch(record.Schema{{Name: "doc", Type: textType}})
	for _, text := range texts {
		require.NoError(t, batch.Columns[0].AppendValue(record.TextValue(text)))
		batch.EndRow(record.Origin{}, nil)
	}
	return batch
}

// evalOn returns an expression's value for one doc, or why that row fails.
func evalOn(t require.TestingT, expression, doc string) (record.Value, error) {
	batch := textRows(t, doc)
	program, err := Compile(expression, batch.Schema, nil)
	require.NoError(t, err, expression)

	column, failures := program.Eval(batch)
	require.Equal(t, doc, batch.Columns[0].Value(0).Text, "the input is read in place, and must stay as it is")
	if len(failures) > 0 {
		return record.Value{}, failures[0].Err
	}
	return column.Value(0), nil
}

func TestJSONValues(t *testing.T) {
	const doc = ` {"id": 123456789012345678901234567890, "price": 0.10, "e": 1E+400, "none": null, "ok": true, "same": 1, "same": 1,
		"a": [{"b": "x\"\n\u00e9\ud83d\ude00"}, {"b": 2, "c": [ 1 ]}], "unit price": 5, "\u006b": "escaped", "": 0, "two": 1, "two": 2} `

	for expression, want := range map[string]string{
		`json_value(doc, '$.id')`:                           "123456789012345678901234567890",
		`json_value(doc, '$.price')::decimal(3,2) * 2`:      "0.20",
		`json_value(doc::json, '$.e')`:                      "1E+400",
		`json_value(doc, '$.a[0].b')`:                       "x\"\né😀",
		`json_value(doc, '$.a[last].b')`:                    "2",
		`json_value(doc, '$."unit price"')`:                 "5",
		`json_value(doc, '$.""')`:                           "0",
		`json_value(doc, '$.k')`:                            "escaped",
		`json_value(doc, '$.same')`:                         "1",
		`json_value(doc, '$.none')`:                         "NULL",
		`json_value(doc, '$.a[7].b')`:                       "NULL",
		`json_value(NULL, '$.a')`:                           "NULL",
		`json_query(doc, '$.none')`:                         "null",
		`json_query(doc, '$.a[1].c')`:                       "[ 1 ]",
		`json_exists(doc, '$.none')`:                        "true",
		`json_exists(doc, '$.a[*].d')`:                      "false",
		`json_array_length(doc -> 'a')`:                     "2",
		`json_typeof(doc -> 'ok')`:                          "boolean",
		`doc->'a'->-1->>'b' || '!'`:                         "2!",
		`doc ->> 'ok' = 'true'`:                             "true",
		`doc -> 'a' -> -9223372036854775808`:                "NULL",
		`json_object()`:                                     "{}",
		`json_array()`:                                      "[]",
		`json_object('a': 1.50, 'b' VALUE NULL, 3, '[1]')`:  `{"a":1.50,"b":null,"3":"[1]"}`,
		`json_array(doc -> 'id', NULL, doc -> 'a' -> 1)`:    `[123456789012345678901234567890,null,{"b":2,"c":[1]}]`,
		`json_array('NaN'::float, '-Infinity'::float, '<')`: `["NaN","-Infinity","<"]`,
		`to_json(NULL)`:                                     "NULL",
	} {
		value, err := evalOn(t, expression, doc)
		require.NoError(t, err, expression)
		if value.Null {
			value.Text = "NULL"
		}
		assert.Equal(t, want, value.Text, expression)
	}
}

func TestJSONThatFailsItsRow(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	_, err := evalOn(t, `json_typeof(doc)`, nested(10_000))
	require.NoError(t, err)

	for _, c := range []struct{ expression, doc, want string }{
		{`doc ->> 'a'`, `{"a": 1, "b": `, "is not valid JSON"},
		{`json_exists(doc, '$.a')`, `{"a": 1} {"a": 2}`, "more follows its end, at byte 10"},
		{`json_value(doc, '$.a')`, `{"a": NaN}`, "is not valid JSON at byte 7"},
		{`json_value(doc, '$.a')`, `{"a": "\ud83d x"}`, "surrogate"},
		{`json_value(doc, '$.a')`, ``, "NULLIF"},
		{`json_typeof(doc)`, nested(10_001), "nested more than 10000 levels"},
		{`json_value(doc, '$.a')`, `{"a": {}}`, "leads to an object"},
		{`json_value(doc, '$.a')`, `{"a": [1]}`, "leads to an array"},
		{`json_query(doc, '$.a')`, `[{"a": 1}, {"a": 2}]`, "more than one value"},
		{`doc -> 'a'`, `{"a": 1, "\u0061": 2}`, `the key "a" twice`},
		{`json_array_length(doc)`, `{}`, "is a JSON object, not an array"},
		{`json_value('{}', doc)`, `a.b`, "must start with $"},
		{`json_object('a', 1, doc, 2)`, `a`, `the key "a" twice`},
		{`json_object(nullif(doc, ''), 1)`, ``, "key 1 of the object is NULL"},
		{`json_array(repeat(doc, 9000000), repeat(doc, 9000000))`, `x`, "longer than 16 MB"},
	} {
		_, err := evalOn(t, c.expression, c.doc)
		assert.ErrorContains(t, err, c.want, "%s of %.40s", c.expression, c.doc)
	}
}

func TestJSONFaultsThatShowWhileDesigning(t *testing.T) {
	for expression, want := range map[string]string{
		`json_value(doc, '$.a-b')`:    `at character 17: the path cannot be read at "-b"`,
		`json_value(doc, '$.a[-1]')`:  "[last]",
		`json_value(doc, '$."\x"')`:   "check its backslashes",
		`json_value(1, '$')`:          "cannot take (integer, text)",
		`doc -> true`:                 "a key in 'single quotes' or an index",
		`json_object('a', doc, 'b')`:  "this key has no value",
		`json_object('a', 1, 'a', 2)`: `at character 21: the object would have the key "a" twice`,
		`json_object(doc -> 'a', 1)`:  "a key cannot be JSON",
		`to_json(1, 2)`:               "takes one value",
	} {
		_, err := Compile(expression, textRows(t).Schema, nil)
		assert.ErrorContains(t, err, want, expression)
	}
}

func TestJSONKeepsToTheBudgetAndCanBeCancelled(t *testing.T) {
	long := `["` + strings.Repeat("x", 100_000) + `"]`
	batch := textRows(t, long, long, long)
	for _, expression := range []string{`doc -> 0`, `json_value(doc, '$[0]')`, `json_object('a', doc)`} {
		program, err := Compile(expression, batch.Schema, nil)
		require.NoError(t, err)

		_, _, err = program.EvalContext(t.Context(), batch, &Budget{Bytes: 150_000})
		require.ErrorIs(t, err, ErrOverBudget, expression)
	}

	program, err := Compile(`json_typeof(doc)`, batch.Schema, nil)
	require.NoError(t, err)
	_, _, err = program.EvalContext(&cancelledLater{t.Context(), 2}, batch, nil)
	require.ErrorContains(t, err, "canceled")
}

func TestWhatIsBuiltAsJSONIsReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.OneOf(rapid.Rune(), rapid.SampledFrom([]rune("\"\\/\n{}u")))).Draw(t, "text")
		built, err := evalOn(t, `json_object(doc, json_array(doc))`, text)
		require.NoError(t, err)

		var decoded map[string][]string
		require.NoError(t, json.Unmarshal([]byte(built.Text), &decoded))
		require.Equal(t, map[string][]string{text: {text}}, decoded)

		for _, expression := range []string{
			`json_object(doc, json_array(doc)) -> doc ->> 0`,
			`json_value(json_object(doc, doc), '$.' || to_json(doc)::text)`,
		} {
			value, err := evalOn(t, expression, text)
			require.NoError(t, err)
			require.Equal(t, record.TextValue(text), value)
		}

		number := rapid.StringMatching(`-?[1-9]\d{0,40}(\.\d{1,40})?`).Draw(t, "number")
		value, err := evalOn(t, `json_value(json_array(doc::decimal), '$[0]')`, number)
		require.NoError(t, err)
		require.Equal(t, number, value.Text)
	})
}

func drawJSON(t *rapid.T, depth int) string {
	scalars := []string{`null`, `true`, `false`, `-1`, `1.50`, `12345678901234567890123.000001`, `""`, `"é\n\"\\"`, `"\u00e9\ud83d\ude00"`}
	var items []string
	switch shape := rapid.IntRange(0, 4).Draw(t, "shape"); {
	case depth == 0 || shape == 4:
		return rapid.SampledFrom(scalars).Draw(t, "scalar")
	case shape%2 == 0:
		for _, key := range []string{"a", "b c"}[:rapid.SampledFrom([]int{2, 1, 0}).Draw(t, "keys")] {
			items = append(items, fmt.Sprintf("%q: %s", key, drawJSON(t, depth-1)))
		}
		return "{" + strings.Join(items, " , ") + "}"
	}

	for range rapid.IntRange(0, 3).Draw(t, "elements") {
		items = append(items, drawJSON(t, depth-1))
	}
	return "[ " + strings.Join(items, ",") + "]"
}

// decodeExactly makes two spellings of one JSON value equal, and keeps each number's digits.
func decodeExactly(t require.TestingT, text string) (value any) {
	decoder := json.NewDecoder(bytes.NewBufferString(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value), text)
	return value
}

func TestJSONAgreesWithPostgreSQL(t *testing.T) {
	server := testpg.Connect(t, testpg.URL(t))
	ctx := t.Context()

	agree := func(t require.TestingT, doc, ours, theirs string) {
		var want *string
		theirErr := server.QueryRow(ctx, "SELECT ("+theirs+")::text FROM (SELECT $1::text::json AS doc) d", doc).Scan(&want)
		got, err := evalOn(t, ours, doc)
		if theirErr != nil {
			require.Regexp(t, "SQLSTATE 2[12]", theirErr.Error(), "only a fault in the data counts")
			require.Error(t, err, "%s of %s", ours, doc)
			return
		}

		require.NoError(t, err, "%s of %s", ours, doc)
		require.Equal(t, want == nil, got.Null, "%s of %s", ours, doc)
		if want != nil && got.Type.Kind == record.JSON {
			require.Equal(t, decodeExactly(t, *want), decodeExactly(t, got.Text), "%s of %s", ours, doc)
		} else if want != nil {
			require.Equal(t, *want, got.Text, "%s of %s", ours, doc)
		}
	}

	for _, value := range []string{
		`1.50`, `9223372036854775807`, `0.1::float8`, `'NaN'::float8`, `true`, `'a"\é'::text`, `NULL::text`, `DATE '2026-01-31'`,
		`TIMESTAMP '2026-01-31 10:00:00.5'`, `TIME '10:00:00'`, `'\x00ff'::bytea`, `doc::json`,
	} {
		for _, call := range []string{`to_json(%s)`, `json_build_array(1, %s)`, `json_build_object('k', %s, 2, 'x')`} {
			expression := fmt.Sprintf(call, value)
			agree(t, `{"a": [1.0]}`, expression, expression)
		}
	}

	steps := rapid.SampledFrom([]string{`.a`, `."b c"`, `[0]`, `[1]`, `[last]`, `[last - 1]`, `[*]`})
	operands := rapid.SampledFrom([]string{`'a'`, `'b c'`, `0`, `1`, `-1`, `-3`, `'0'`})
	rapid.Check(t, func(t *rapid.T) {
		doc := drawJSON(t, 3)
		for range 5 {
			path := "'$" + strings.Join(rapid.SliceOfN(steps, 0, 3).Draw(t, "path"), "") + "'"
			found := "SELECT v FROM jsonb_path_query(doc::jsonb, " + path + ") v"
			agree(t, doc, "json_exists(doc, "+path+")", "jsonb_path_exists(doc::jsonb, "+path+")")
			agree(t, doc, "json_query(doc, "+path+")", found)

			// Older servers have no json_value. The cast fails an object or an array, as its ERROR ON ERROR does.
			agree(t, doc, "json_value(doc, "+path+")", "SELECT CASE WHEN jsonb_typeof(v) IN ('object', 'array') "+
				"THEN v::text::int::text ELSE v #>> '{}' END FROM ("+found+") f")

			item := "doc -> " + operands.Draw(t, "first")
			second := operands.Draw(t, "second")
			for _, expression := range []string{
				item + " -> " + second, item + " ->> " + second, "json_typeof(" + item + ")", "json_array_length(" + item + ")",
			} {
				agree(t, doc, expression, expression)
			}
		}
	})
}
