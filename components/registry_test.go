package components_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/connectors/record"
)

type step struct {
	Size int `json:"size"`
}

func (*step) Prepare(context.Context, components.Node) (record.Schema, error) { return nil, nil }
func (*step) Run(context.Context, components.Node) error                      { return nil }

type stepWithRule struct{ step }

func (*stepWithRule) ErrorRule() components.ErrorRule { return components.ErrorRule{} }

func specOf(componentType string, role components.Role) components.Spec {
	return components.Spec{Type: componentType, Role: role, New: func() components.Step { return &step{} }}
}

func TestNewRegistryRefusesABadSpec(t *testing.T) {
	misspelt := specOf("a", components.Source)
	misspelt.Properties = []components.Property{{Name: "size"}, {Name: "sise"}}

	for want, specs := range map[string][]components.Spec{
		`component "Nameless" needs a Type and a New function`:    {{Title: "Nameless", New: misspelt.New}},
		`component "Stepless" needs a Type and a New function`:    {{Title: "Stepless", Type: "a"}},
		`two components have the type "a"`:                        {specOf("a", components.Source), specOf("a", components.Target)},
		`the step of a has no JSON field for its property "sise"`: {misspelt},
	} {
		_, err := components.NewRegistry(specs...)
		assert.EqualError(t, err, want)
	}
}

func TestRegistryKeepsTheOrderOfItsSpecs(t *testing.T) {
	registry, err := components.NewRegistry(specOf("b", components.Source), specOf("a", components.Target))
	require.NoError(t, err)

	assert.Equal(t, []*components.Spec{registry.Spec("b"), registry.Spec("a")}, registry.Specs())
	assert.Equal(t, "a", registry.Spec("a").Type)
	assert.Nil(t, registry.Spec("c"))
}

func TestRegistryAddsTheVariablesOfEachRole(t *testing.T) {
	for role, want := range map[components.Role][]string{
		components.Source:      {"read_count", "rejected_count"},
		components.Transformer: {"rejected_count"},
		components.Target:      {"rejected_count"},
		components.Action:      nil,
	} {
		registry, err := components.NewRegistry(specOf("a", role))
		require.NoError(t, err)
		var names []string
		for _, variable := range registry.Spec("a").Variables {
			names = append(names, variable.Name)
		}
		want = append(want, "message_category", "message_code", "message_level", "error_type", "error_message", "error_trace")
		assert.Equal(t, want, names, "role %d", role)
	}
}

func TestOnlyATargetWithNoRuleOfItsOwnGetsTheErrorPolicy(t *testing.T) {
	ruled := components.Spec{Type: "ruled", Role: components.Target, New: func() components.Step { return &stepWithRule{} }}
	registry, err := components.NewRegistry(specOf("target", components.Target), specOf("source", components.Source), ruled)
	require.NoError(t, err)

	for _, name := range []string{"on_error", "max_errors", "over_limit"} {
		assert.NotNil(t, registry.Spec("target").Property(name), name)
		assert.Nil(t, registry.Spec("source").Property(name), name)
		assert.Nil(t, registry.Spec("ruled").Property(name), name)
	}
}

func TestRegistryLeavesASharedListOfVariablesAlone(t *testing.T) {
	shared := make([]components.Variable, 1, 20)
	spec := specOf("a", components.Source)
	spec.Variables = shared
	_, err := components.NewRegistry(spec)
	require.NoError(t, err)

	assert.Empty(t, shared[:2][1].Name)
}
