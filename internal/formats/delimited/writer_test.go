package delimited

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/testvalues"
)

func TestAValueThatIsNotCheckedForQuotesNeedsNone(t *testing.T) {
	schema := testvalues.Schema(testvalues.Types)
	rapid.Check(t, func(t *rapid.T) {
		batch := testvalues.Batch(schema, 1, 5).Draw(t, "batch")
		options := WriteOptions{
			Delimiter:     rapid.SampledFrom([]string{",", "\t", " ", ":", "-", ".", "T", "Z", "e", "0", "||"}).Draw(t, "delimiter"),
			GuardFormulas: rapid.Bool().Draw(t, "guard"),
		}
		fast := NewWriter(io.Discard, schema, options).(*writer)
		require.NoError(t, fast.Write(batch, nil)) // which chooses the columns that need no check
		checking := NewWriter(io.Discard, schema, options).(*writer)
		checking.neverQuoted = make([]bool, len(schema))

		for row := range batch.Len() {
			require.Equal(t, string(checking.appendRow(nil, batch.Columns, row)), string(fast.appendRow(nil, batch.Columns, row)))
		}
	})
}
