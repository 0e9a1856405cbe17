package validate_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/validate"
	"stevedore/internal/script"
)

// problems validates a script of built-in components, whose connections all exist.
func problems(t *testing.T, members string) (texts []string) {
	registry, err := components.NewRegistry(builtin.Specs()...)
	require.NoError(t, err)
	s, err := script.Parse([]byte(`{"format": 1, ` + members + `}`))
	require.NoError(t, err)

	p := plan.Build(registry, s)
	validate.Plan(p, func(*components.Property, string) error { return nil })
	for _, problem := range p.Problems {
		texts = append(texts, problem.String())
	}
	return texts
}

// loading is the nodes and links of a load. Each argument is more properties, after a comma.
func loading(ofRead, ofLoad string) string {
	return `"links": [{"from": "read", "to": "load"}], "nodes": [
		{"id": "read", "type": "table.read", "properties": {"connection": "db", "table": "a"` + ofRead + `}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "b"` + ofLoad + `}}]`
}

func TestEachFaultIsFoundHoweverItsPropertyIsSpelled(t *testing.T) {
	require.Empty(t, problems(t, loading(`, "watermark": "id"`, `, "over_limit": "ask"`)))

	for members, expected := range map[string]string{
		`"transaction": "script", ` + loading("", `, "over_limit": "Ask"`):            "load: over_limit: " + validate.AskingNeedsStages,
		loading(`, "watermark": "id"`, `, "mode": "Replace"`):                         "so the older ones would be lost",
		loading("", `, "schema": "${read.read_count}"`):                               `not set until the stage of node "read" has ended`,
		`"variables": [{"name": "a", "default": "${b}"}, {"name": "b"}], "nodes": []`: "${b} is not declared before it",
	} {
		found := problems(t, members)
		require.Len(t, found, 1, members)
		require.Contains(t, found[0], expected)
	}
}
