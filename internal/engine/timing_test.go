package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
)

func TestEachNodeHasItsOwnPartOfTheStagesTime(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "n\n1\n2\n3\n")
	result := f.Run(doubling(`"comment": ""`))
	require.Len(t, result.Nodes, 4)
	for id, node := range result.Nodes {
		require.Positive(t, node.BusySeconds, id)
		require.LessOrEqual(t, node.BusySeconds, node.Seconds, id)
	}
}
