package builtin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/components"
)

// eachField passes on every field that a form shows, with the path that leads to it.
func eachField(path string, properties []components.Property, check func(path string, p components.Property)) {
	for _, p := range properties {
		check(path+"."+p.Name, p)
		eachField(path+"."+p.Name, p.Fields, check)
		if p.Builder != nil {
			for _, field := range p.Builder.Fields {
				field.Choices = nil // a builder's choices are stored nowhere, so they are their own labels
				check(path+"."+p.Name+"."+field.Name, field)
			}
		}
	}
}

func TestEveryFieldHasHelpAndEveryChoiceALabel(t *testing.T) {
	registry, err := components.NewRegistry(Specs()...)
	require.NoError(t, err)
	for _, spec := range registry.Specs() {
		assert.NotEmpty(t, spec.Keywords, spec.Type)
		eachField(spec.Type, spec.Properties, func(path string, p components.Property) {
			assert.NotEmpty(t, p.Label, path)
			assert.NotEmpty(t, p.Help, path)
			for _, choice := range p.Choices {
				assert.True(t, p.Kind != components.Choice || p.ChoiceLabels[choice] != "", "%s: %s has no label", path, choice)
			}
		})
	}

	for _, driver := range Drivers() {
		for _, option := range driver.Options {
			assert.NotEmpty(t, option.Help, "%s: %s", driver.Kind, option.Name)
			for _, choice := range option.Choices {
				assert.NotEmpty(t, option.ChoiceLabels[choice], "%s: %s: %s", driver.Kind, option.Name, choice)
			}
		}
	}
}

func TestTheLoadersWordAndPlaceTheirErrorLimitsAlike(t *testing.T) {
	registry, err := components.NewRegistry(Specs()...)
	require.NoError(t, err)
	const when, limit, past = "When a row fails", "Rejected rows allowed", "Past that limit"
	for componentType, want := range map[string][]string{
		"table.write":   {when, limit, past},
		"staging":       {when, limit, past},
		"oracle.load":   {when, limit},
		"vertica.load":  {when, "Exceptions log file", "Rejected data log file", "Write the logs on"},
		"redshift.copy": {when},
	} {
		var labels []string
		eachField(componentType, registry.Spec(componentType).Properties, func(_ string, p components.Property) {
			if p.Group == components.ErrorsGroup {
				labels = append(labels, p.Label)
			}
		})
		assert.Equal(t, want, labels, componentType)
	}
}
