package labels

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

func namesOf(t *testing.T) Names {
	registry, err := components.NewRegistry(builtin.Specs()...)
	require.NoError(t, err)
	parse := func(text string) *script.Script {
		s, err := script.Parse([]byte(`{"format": 1, ` + text + `}`))
		require.NoError(t, err)
		return s
	}

	called := parse(`"name": "One table", "nodes": [{"id": "write", "type": "table.write", "name": "Copy"}]`)
	return Names{
		Registry: registry,
		Script: parse(`"name": "Night", "nodes": [
			{"id": "read", "type": "file.read", "name": "Orders"}, {"id": "write", "type": "table.write", "name": "Facts"},
			{"id": "table", "type": "table.read"},
			{"id": "set", "type": "variables.set", "properties": {"variables": [{"name": "total"}, {}]}},
			{"id": "each", "type": "script.run", "name": "Each table", "properties": {"script": "One table"}}]`),
		Called:   func(name string) *script.Script { return map[string]*script.Script{called.Name: called}[name] },
		IsColumn: func(name string) bool { return name == "batch_size" },
	}
}

func TestMessagesUseTheNamesThatTheWindowShows(t *testing.T) {
	names := namesOf(t)
	inCalled := runreport.Problem{Node: "each", Property: "script", Message: "in One table: write: table: is required"}
	require.Equal(t, "Script: in One table: Copy: Table: is required", names.Describe(inCalled).String())

	for text, want := range map[string]string{
		"write: 2 rows rejected, and max_errors is 1":  "Facts: 2 rows rejected, and “Rejected rows allowed” is 1",
		"write: table: there is no table t":            "Facts: Table: there is no table t",
		"write: it failed, because on_error is stop":   "Facts: it failed, because “When a row fails” is “Fail at once”",
		"each: One table: write: mode: is wrong":       "Each table › Copy: Mode: is wrong",
		"each/write: turn on create.":                  "Each table › Copy: turn on “Create the table if it is missing”.",
		"set: variables, item 1: value: is required":   "Set variables: Variables › total › Value: is required",
		"set: variables, item 2: is empty":             "Set variables: Variables › item 2: is empty",
		`it cannot share a stage with node "write"`:    "it cannot share a stage with “Facts”",
		"set transaction to stage, or raise memory_mb": "set “Transaction” to “One for each stage”, or raise “Memory budget (MB)”",
		"it is invalid:\n  write: table: is required":  "it is invalid:\n  Facts: Table: is required",
		"table: on_change to same_mark":                "Read table: “If the feed changes” to “Go on from the same mark”",
		"each: for a.csv line 2: One table: write: no": "Each table › Copy, for a.csv line 2: no",
	} {
		require.Equal(t, want, names.Message(text))
	}
}

func TestCardsWithNoNameAreToldApart(t *testing.T) {
	names := namesOf(t)
	var err error
	names.Script, err = script.Parse([]byte(`{"format": 1, "name": "s", "nodes": [
		{"id": "a", "type": "table.write", "properties": {"table": "orders"}},
		{"id": "b", "type": "table.write", "properties": {"table": "items"}},
		{"id": "c", "type": "table.write", "properties": {"table": "items"}},
		{"id": "d", "type": "file.read", "properties": {"path": "in/x.csv"}}]}`))
	require.NoError(t, err)

	require.Equal(t, "Write table (orders)", names.Title("a"))
	require.Equal(t, "Write table (c)", names.Title("c"))
	require.Equal(t, "Read file", names.Title("d"))
}

func TestTheUsersOwnWordsAreLeftAlone(t *testing.T) {
	names := namesOf(t)
	for _, text := range []string{
		`cannot read the table, or write to it`,
		`max_errors.csv line 2, batch_size "max_errors": is not a number`,
		"use `stevedore run --var on_error=stop`, and ${max_errors}",
		`there is no node "other"`,
		`there is no table time_zone, for UPDATE t SET mode = 1`,
	} {
		require.Equal(t, text, names.Reword("write", text))
	}

	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom([]string{"set ", "max_errors ", "node ", `"write" `, "\\", "to ", "stop", "\n"})
		words := rapid.SliceOf(word).Draw(t, "words")
		quoted := "the value " + strconv.Quote(strings.Join(words, "")) + " is wrong"
		require.Equal(t, quoted, names.Reword("write", quoted))
	})
}

func TestAFailureLeadsToTheFieldThatWouldMendIt(t *testing.T) {
	names := namesOf(t)
	for _, c := range []struct {
		kind    *errcode.Kind
		message string
		want    Field
	}{
		{errcode.TooManyErrors, "write: max_errors is 0", Field{Node: "write", Property: "max_errors", Label: "Rejected rows allowed"}},
		{errcode.TableNotFound, "write: there is none", Field{Node: "write", Property: "table", Label: "Table"}},
		{errcode.LoginFailed, "write: the password is wrong", Field{Node: "write", Property: "connection", Label: "Connection"}},
		{errcode.FileNotFound, "read: there is no such file", Field{Node: "read", Property: "path", Label: "File"}},
		{errcode.InvalidProperty, "set: variables, item 2: no", Field{Node: "set", Property: "variables", Item: 2, Label: "Variables"}},
		{errcode.SQLFailed, "each: One table: write: key: no", Field{Script: "One table", Node: "write", Property: "key", Label: "Key"}},
		{errcode.Unexpected, "read: it has a defect", Field{Node: "read", Label: "Orders"}},
		{errcode.Cancelled, "the run was cancelled", Field{}},
	} {
		require.Equal(t, c.want, names.FieldToMend(*runreport.NewFailure(c.kind.Errorf("%s", c.message))), c.message)
	}

	advice := runreport.Failure{Message: "write: it has no such column; turn on the reader's tidy_names"}
	require.Equal(t, "read", names.FieldToMend(advice).Node)
}
