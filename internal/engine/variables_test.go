package engine_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
)

func TestVariablesFillTextNumbersAndCheckboxes(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in-20260228.csv", "n\n1\n2\n")
	f.Variables = map[string]string{"today": "2026-03-01", "make": "yes"}
	result := f.MustRun(scriptOf(`"variables": [{"name": "make", "type": "boolean", "required": true},
		{"name": "some", "type": "integer", "default": 3}]`, []string{
		read("read", "in-${bizdate}.csv"), node("few", "limit", `"count": {"expr": "${some} - 2"}`),
		with(`"assign": {"insert_count": "some"}`, load("load", "t", `"create": "${make}"`)),
		say("tell", "${some} of ${read.read_count}, $${kept}"),
	}, "read > few", "few > load", "load.success > tell"))
	require.Contains(t, result.Log, "tell: 1 of 2, ${kept}\n")
	require.Equal(t, "1", result.Variable("some"))
}

func TestAVariableThatCannotWorkIsRefusedBeforeAnythingRuns(t *testing.T) {
	for want, c := range map[string]struct{ variables, text, given string }{
		"${n} is required; give it with --var n=VALUE":          {`{"name": "n", "required": true}`, "", ""},
		`${n} is of type integer, and "1.5"`:                    {`{"name": "n", "type": "integer"}`, "", "1.5"},
		"${m} is not declared":                                  {`{"name": "n"}`, "${m}", ""},
		"is not set until the stage of node \"last\" has ended": {`{"name": "n"}`, "${last.error_type}", ""},
		`Log has no variable "rows"`:                            {`{"name": "n"}`, "${first.rows}", ""},
		"must be unique":                                        {`{"name": "n"}, {"name": "n"}`, "", ""},
	} {
		f := scripttest.New(t)
		if c.given != "" {
			f.Variables["n"] = c.given
		}
		result := f.Run(scriptOf(`"variables": [`+c.variables+`]`, []string{mark("first"), say("tell", c.text), mark("last")}))
		require.NotNil(t, result.Error, want)
		require.Contains(t, result.Error.Message, want)
		require.True(t, result.Error.Invalid)
		require.Empty(t, marks(result.Log))
	}
}

func TestAnErrorSetsTheSixVariables(t *testing.T) {
	f := scripttest.New(t)
	result := f.Run(scriptOf("", []string{mark("fine"), read("read", "missing.csv"), write("out", "out.csv"),
		say("tell", "${read.error_type}")}, "read > out", "read.failure > tell"))
	for name, want := range map[string]string{
		"message_category": "file", "message_code": "STV-2001", "message_level": "error", "error_type": "file_not_found",
		"error_message": "missing.csv does not exist", "error_trace": "caused by",
	} {
		require.Contains(t, result.Variable("read."+name), want)
		require.Equal(t, "NULL", result.Variable("fine."+name))
	}
	require.Contains(t, result.Log, "tell: file_not_found\n")
}

func TestSetVariablesGoesInOrderAndNeverRounds(t *testing.T) {
	f := scripttest.New(t)
	set := func(second string) string {
		return scriptOf(`"variables": [{"name": "a", "type": "integer", "default": 1}, {"name": "b", "type": "integer"}]`,
			[]string{node("set", "variables.set",
				`"variables": [{"name": "a", "value": "${a} + 1"}, {"name": "b", "value": "`+second+`"}]`)})
	}
	require.Equal(t, "20", f.MustRun(set("${a} * 10")).Variable("b"))
	require.Equal(t, "invalid_variable", f.Run(set("${a} * 1.25")).FailureType())
}

func TestSecretsReachNoLogErrorOrVariable(t *testing.T) {
	t.Setenv("API_TOKEN", "hush-one")
	t.Setenv("PLAIN", "hush-two")
	f := scripttest.New(t)
	f.Variables["key"] = "hush-three"
	result := f.Run(scriptOf(`"variables": [{"name": "copy", "default": "${env:API_TOKEN}"}, {"name": "key"}]`, []string{
		say("tell", "${copy} secret_access_key '${key}' token=x;token=${env:PLAIN} master_symmetric_key 'hush-four'"),
		node("stop", "fail", `"message": "${env:API_TOKEN} ${key} ${env:PLAIN}"`),
	}))
	report, err := json.Marshal(result.Report)
	require.NoError(t, err)
	require.NotContains(t, string(report)+result.Log, "hush")
	require.Equal(t, "****** ****** ******", result.Variable("stop.error_message"))
}
