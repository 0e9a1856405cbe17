package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/connectors"
)

func TestAConnectionsChoicesAreTheKindsThatOfferWhatItNeeds(t *testing.T) {
	drivers := []connectors.Driver{
		{Kind: "slow"},
		{Kind: "fast", Capabilities: []connectors.Capability{connectors.BatchWrites}},
	}
	needing := components.Property{Kind: components.Connection, Needs: connectors.BatchWrites}
	described := describeProperties([]components.Property{
		needing,
		{Kind: components.Connection, Choices: []string{"slow"}},
		{Kind: components.Connection},
		{Kind: components.List, Fields: []components.Property{needing}},
	}, drivers)

	require.Equal(t, []string{"fast"}, described[0].Choices)
	require.Equal(t, []string{"slow"}, described[1].Choices)
	require.Empty(t, described[2].Choices)
	require.Equal(t, []string{"fast"}, described[3].Fields[0].Choices)
}
