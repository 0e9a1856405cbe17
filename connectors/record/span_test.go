package record_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
)

func TestAppendSpansIsAppendBytesForEach(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.Byte(), 0, 80).Draw(t, "text")
		step := rapid.IntRange(1, 3).Draw(t, "step")
		var together, singly record.Column
		for range 2 {
			count := rapid.IntRange(0, 5).Draw(t, "count")
			spans := make([]record.Span, count*step)
			for i := range spans {
				start := rapid.Uint32Range(0, uint32(len(text))).Draw(t, "start")
				spans[i] = record.Span{Start: start, End: rapid.Uint32Range(start, uint32(len(text))).Draw(t, "end")}
				if i%step == 0 {
					singly.AppendBytes(text[spans[i].Start:spans[i].End])
				}
			}
			together.AppendSpans(text, spans, step, count)
		}

		require.Equal(t, singly.Len(), together.Len())
		for row := range singly.Len() {
			require.False(t, together.Nulls[row])
			require.Equal(t, string(singly.Bytes(row)), string(together.Bytes(row)))
		}
	})
}
