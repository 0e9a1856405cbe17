package transform

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

var limitSpec = components.Spec{
	Type: "limit", Title: "Limit", Summary: "Keep the first rows", Icon: "limit", NeedsAllRows: true,
	Help:     "Passes on a number of rows, after skipping some. It reads the rest too, and counts them as filtered.",
	Category: components.Transform, Inputs: oneInlet, Outputs: oneOutlet, KeepsColumns: true, Caption: "count",
	Keywords: []string{"top", "head", "first", "offset", "sample", "skip"},
	Properties: []components.Property{
		{
			Name: "count", Label: "Rows to keep", Kind: components.Integer, Required: true, Variables: true,
			Help: "The most rows to pass on.",
		},
		{Name: "skip", Label: "Rows to skip first", Kind: components.Integer, Default: "0", Variables: true, Help: "As OFFSET in SQL."},
	},
	New: func() components.Step { return &limiter{} },
}

type limiter struct {
	Count int `json:"count"`
	Skip  int `json:"skip"`
}

func (*limiter) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	return node.Input(inPort).Schema(), nil
}

// LeavesRowsForNextRun has a watermark upstream read the other rows again next time.
func (*limiter) LeavesRowsForNextRun() {}

func (l *limiter) Run(ctx context.Context, node components.Node) error {
	var kept []int
	return node.Input(inPort).Each(ctx, func(batch *record.Batch) error {
		first := min(l.Skip, batch.Len())
		count := min(l.Count, batch.Len()-first)
		l.Skip -= first
		l.Count -= count
		kept = kept[:0]
		for i := range count {
			kept = append(kept, first+i)
		}

		node.Count(components.Filtered, batch.Len()-count)
		builtinapi.Of(node).LeaveForNextRun(batch.Origins[:first])
		builtinapi.Of(node).LeaveForNextRun(batch.Origins[first+count:])
		batch.Keep(kept)
		return node.Emit(ctx, outPort, batch)
	})
}
