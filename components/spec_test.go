package components_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

func TestOutputsAndVariablesCanDependOnProperties(t *testing.T) {
	properties := map[string]json.RawMessage{"case": json.RawMessage("big")}
	spec := components.Spec{Outputs: []components.Port{{Name: "otherwise"}}, Variables: []components.Variable{{Name: "count"}}}
	assert.Equal(t, []components.Port{{Name: "otherwise"}}, spec.OutputsFor(properties))
	assert.Equal(t, []components.Variable{{Name: "count"}}, spec.VariablesFor(properties))

	spec.MoreOutputs = func(p map[string]json.RawMessage) []components.Port {
		return []components.Port{{Name: string(p["case"])}}
	}
	spec.MoreVariables = func(p map[string]json.RawMessage) []components.Variable {
		return []components.Variable{{Name: string(p["case"]) + "_count"}}
	}
	assert.Equal(t, []components.Port{{Name: "big"}, {Name: "otherwise"}}, spec.OutputsFor(properties))
	assert.Equal(t, []components.Variable{{Name: "big_count"}, {Name: "count"}}, spec.VariablesFor(properties))
}

func TestConnectionKinds(t *testing.T) {
	outside := connectors.Driver{Kind: "outside", Capabilities: []connectors.Capability{connectors.BatchWrites}}
	drivers := append(builtin.Drivers(), outside)
	kinds := func(p components.Property) []string { return p.ConnectionKinds(drivers) }

	assert.Nil(t, kinds(components.Property{}), "it takes any")
	assert.Equal(t, []string{"vertica"}, kinds(components.Property{Choices: []string{"vertica"}}))
	assert.Equal(t, []string{"s3", "sftp"}, kinds(components.Property{Needs: connectors.FileStore}))
	assert.Equal(t, []string{"postgres", "mysql", "oracle", "outside"}, kinds(components.Property{Needs: connectors.BatchWrites}))
	assert.Equal(t, []string{}, kinds(components.Property{Needs: "telepathy"}), "it takes none, which is not nil")
}

func TestBuiltInComponentsNameAVendorOnlyIfTheyAreForOne(t *testing.T) {
	for _, spec := range builtin.Specs() {
		for _, property := range spec.Properties {
			if property.Kind == components.Connection && property.Choices != nil {
				vendor, _, _ := strings.Cut(spec.Type, ".")
				assert.Equal(t, []string{vendor}, property.Choices, "%s %s", spec.Type, property.Name)
			}
		}
	}
}

func TestPropertyErrorsNameTheirPlaceAndKeepTheirKind(t *testing.T) {
	invalid := components.InvalidPropertyf("threads", "can be at most %d", 64)
	assert.EqualError(t, invalid, "threads: can be at most 64")
	assert.True(t, errcode.InvalidProperty.Is(invalid))

	inItem := components.ErrorInItem("by", 2, io.EOF)
	assert.EqualError(t, inItem, "by, item 2: EOF")
	assert.ErrorIs(t, inItem, io.EOF)
}

func TestMeansAllColumns(t *testing.T) {
	for _, names := range [][]string{nil, {"*"}, {""}} {
		assert.True(t, components.MeansAllColumns(names), "%q", names)
	}
	for _, names := range [][]string{{"id"}, {"*", "id"}} {
		assert.False(t, components.MeansAllColumns(names), "%q", names)
	}
}
