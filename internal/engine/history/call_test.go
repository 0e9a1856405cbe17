package history_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
	"stevedore/internal/engine/history"
	"stevedore/internal/script"
	_ "stevedore/internal/testkit/testseed"
)

func TestAGivenCallKeepsEveryValueWithItsType(t *testing.T) {
	types := []record.Type{
		{}, {Kind: record.Text, Length: 9}, {Kind: record.Integer}, {Kind: record.Float}, {Kind: record.Date}, {Kind: record.TimestampTZ},
		{Kind: record.Decimal}, {Kind: record.Decimal, Precision: 12, Scale: 2}, {Kind: record.Boolean}, {Kind: record.JSON},
	}
	value := rapid.Custom(func(t *rapid.T) record.Value {
		return record.Value{Type: rapid.SampledFrom(types).Draw(t, "type"), Null: rapid.Bool().Draw(t, "null"),
			Text: rapid.String().Draw(t, "text")}
	})
	values := rapid.MapOf(rapid.String(), value)

	rapid.Check(t, func(t *rapid.T) {
		call := script.Call{Script: "one", MaxDepth: 20, Variables: values.Draw(t, "variables"), Inject: []script.Injection{
			{Node: "read", Property: "path", Value: value.Draw(t, "value")},
			{Node: "map", Property: "columns", Items: rapid.SliceOf(values).Draw(t, "items")},
		}}

		encoded, err := json.Marshal(history.NewGivenCall(call))
		require.NoError(t, err)
		var decoded history.GivenCall
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		require.Equal(t, call, decoded.Call())
	})
}
