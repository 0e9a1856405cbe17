package tablewriter

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
)

func TestOrderPutsParentsFirstAndKeepsACycleTogether(t *testing.T) {
	var graph dependencies
	for _, link := range [][2]int32{{0, 3}, {1, 2}, {2, 4}, {3, 1}, {4, 1}} { // 1, 2 and 4 are a cycle
		graph.add(link[0], link[1])
	}
	ranks, err := graph.order(t.Context(), 6)

	require.NoError(t, err)
	require.Equal(t, []loadRank{
		newLoadRank(4, false), newLoadRank(0, false), newLoadRank(1, true), newLoadRank(3, false), newLoadRank(2, true),
		newLoadRank(5, false),
	}, ranks)
}

func TestARowStaysInACycleOnlyIfTheRejectedRowsBeforeItWereInIt(t *testing.T) {
	joined := []bool{false, true, true, false, true}
	require.Equal(t, []bool{false, true, false}, joinedAmong(joined, []int{0, 2, 4}))
}

func TestSentRowsAreFoundByTheirNumberAcrossBatches(t *testing.T) {
	schema := record.Schema{{Name: "n", Type: record.Type{Kind: record.Integer}}}
	sent := newCopiedRows(schema)
	defer sent.close()
	for first := int64(0); first < 9; first += 3 {
		batch := record.NewBatch(schema)
		for n := first; n < first+3; n++ {
			batch.Columns[0].AppendInt(n)
			batch.EndRow(record.Origin{}, nil)
		}
		require.NoError(t, sent.keep(batch))
	}

	for _, number := range []int{1, 2, 8} {
		batch, row, err := sent.find(t.Context(), number)
		require.NoError(t, err)
		require.EqualValues(t, number, batch.Columns[0].Ints[row])
	}

	batch, _, err := sent.find(t.Context(), 9)
	require.NoError(t, err)
	require.Nil(t, batch)
}
