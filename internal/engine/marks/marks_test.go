package marks

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/watermark"
)

// These documents are spelled as the checkpoints of released projects hold them.
func TestAScanKeepsItsJSON(t *testing.T) {
	const mark = `"node": "read", "table": "orders", "column": "id", "value": "4", "progress": {"key": ["id"]}`
	const document = `{"reading": {"origin": "orders", "tracks_lines": true, "is_complete": true, "next": {` + mark + `},
			"cursors": [{"mark": {` + mark + `}, "takes_changed": false, "had": null, "may_leave_rows": true}]},
		"sinks": [{"nodes": ["load"], "cursor": 0, "base": 1, "replaces": 2, "base_name": "old", "newest": 3, "on_change": "stop",
			"hands_on": true, "users": [{"node": "merge", "stage": "merge"}], "goes_back": true, "waiting": {` + mark + `}, "left": null,
			"feed": {` + mark + `, "source": {"address": "sqlite:a", "name": "orders"}, "target": {"address": "sqlite:b", "name": "copy"},
				"selection": "4f53", "route": "54db"}}]}`

	var decoded scan
	require.NoError(t, json.Unmarshal([]byte(document), &decoded))
	encoded, err := json.Marshal(&decoded)
	require.NoError(t, err)
	require.JSONEq(t, document, string(encoded))
}

func TestDatesAreTakenOutOfANameAndOtherNumbersStay(t *testing.T) {
	for name, expected := range map[string]string{
		"orders_20260131.csv":        "orders_DATE.csv",
		"orders-2026-01-31_0230.csv": "orders-DATE.csv",
		"2026/01/orders.csv":         "DATE/orders.csv",
		"orders 31.01.2026.csv":      "orders DATE.csv",
		"shop_2026.csv":              "shop_2026.csv",
		"shop_20261399.csv":          "shop_20261399.csv",
	} {
		require.Equal(t, expected, undated(name))
	}
}

func TestANodeDropsOnlyTheRowsThatEveryTargetAfterItHasHad(t *testing.T) {
	cursors := []*watermark.Cursor{{}, {}}
	cursors[0].AlreadyLoaded.Set(1, true)
	cursors[0].AlreadyLoaded.Set(2, true)
	cursors[1].AlreadyLoaded.Set(1, true)
	read := &scan{Scan: &watermark.Scan{Origin: "orders", Cursors: cursors}}
	bothTargets := []trackedScan{{scan: read, after: []*targetMark{{Cursor: 0}, {Cursor: 1}}}}

	batch := record.NewBatch(nil)
	for line := range int64(3) {
		batch.EndRow(record.Origin{File: "orders", Line: line + 1}, nil)
	}

	mapper := LineTracker{node: &plan.Node{Spec: &components.Spec{}}, scans: bothTargets}
	require.NoError(t, mapper.DropOldRows(batch))
	require.Equal(t, []record.Origin{{File: "orders", Line: 2}, {File: "orders", Line: 3}}, batch.Origins)

	noStep := func() components.Step { return nil }
	aggregate := LineTracker{node: &plan.Node{Spec: &components.Spec{NeedsAllRows: true, New: noStep}}, scans: bothTargets}
	require.Equal(t, errcode.MarkInDoubt, errcode.Of(aggregate.DropOldRows(batch)))
}
