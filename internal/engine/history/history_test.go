package history_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/history"
)

const figures = `"status": "succeeded", "read": 3, "copied": 0, "loaded": 2, "rejected": 1, "filtered": 0, "consumed": 0,
	"rolled_back": 0, "unattempted": 0, "in_doubt": 0, "in": 0, "out": 2, "written": 2, "seconds": 1.5, "variables": null`

// requireRoundTrip fails if a record has lost a field of a document, or spells one in another way.
func requireRoundTrip[T any](t *testing.T, document string) {
	t.Helper()
	var decoded T
	require.NoError(t, json.Unmarshal([]byte(document), &decoded))
	encoded, err := json.Marshal(decoded)
	require.NoError(t, err)
	require.JSONEq(t, document, string(encoded))
}

// These documents are spelled as released projects hold them. Add to them; never change one.
func TestStoredRecordsKeepTheirJSON(t *testing.T) {
	requireRoundTrip[history.Checkpoint](t, `{"Failed": true, "Handler": true, "Wrote": true, "Branches": {"if": "then"},
		"Nodes": {"read": {`+figures+`, "Made": 1, "Aside": true, "Inputs": ["0c908985dc8097d0"]}},
		"Links": {"read load": {"Rows": 2, "Schema": [{"name": "id", "type": "integer"}]}},
		"Variables": {"day": "2026-01-31", "read.error_type": null}, "Readings": {"read": {"sinks": []}},
		"Called": {"each/load": {`+figures+`, "Made": 0, "Aside": false}},
		"Files": [{"name": "in.csv", "size": 17, "sha256": "5102"}],
		"FollowUps": [{"Node": "stage", "Connection": "dw", "Statements": ["SELECT 1"], "Key": "k", "Value": {"a": 1}}],
		"Claims": [{"Key": "ab12", "Title": "the watermark of orders"}],
		"Paths": [{"Place": "out", "Name": "s3://b/k", "Dir": ".", "Store": "s3", "Writes": true, "ErrorData": true}]}`)

	const transaction = `{"Connection": "dw", "Ticket": "731", "Marks": [4]}`
	const file = `{"From": ".out.csv", "To": "out.csv", "Written": "2026-01-31T02:00:00Z", "Connection": "lake", "Upload": "u",
		"Marks": [5]}`
	requireRoundTrip[history.PendingCommit](t, `{"Tickets": [`+transaction+`], "Moves": [`+file+`], "Unrepeatable": "load"}`)
	requireRoundTrip[history.PendingMark](t, `{"ticket": `+transaction+`, "move": `+file+`, "unfinished": "load"}`)

	requireRoundTrip[history.RejectContext](t, `{"Node": "read", "Port": "in", "Schema": [{"name": "id", "type": "integer"}],
		"Stage": "each/f31b-9d64#1/read", "Path": "each/f31b-9d64#1/", "Prefix": "each/", "CallerDir": ".",
		"Call": {"Script": "child.json", "Variables": null, "Inject": null, "MaxDepth": 0},
		"Variables": {"today": "2026-01-31"}, "Targets": ["load"]}`)
	requireRoundTrip[history.RejectContext](t, `{"Node": "map", "Port": "in", "Schema": null, "Stage": "read", "Path": "", "Prefix": "",
		"Variables": null, "Source": "read", "Toward": "load"}`)
	requireRoundTrip[history.Checkpoint](t, `{"Branches": null, "Nodes": null, "Links": null, "Variables": null,
		"Sources": {"read": {"Schema": [{"name": "id", "type": "integer"}], "Files": {"{}": ["in.csv"]}}}}`)
	requireRoundTrip[history.Checkpoint](t, `{"Branches": null, "Nodes": null, "Links": null, "Variables": null,
		"Sheets": [{"Workbook": {"Place": "out", "Name": "a.xlsx", "Dir": ".", "Writes": true, "Sheet": "Orders"},
			"Stage": "read", "Checksum": "1c291ca3-512", "Position": [1], "Sequence": 0}]}`)
	requireRoundTrip[history.GivenCall](t, `{"script": "one", "max_depth": 20, "variables": {"n": {"type": "integer", "text": "1"}},
		"inject": [{"node": "map", "property": "columns", "value": {"type": "text", "null": true, "text": ""}, "items": []}]}`)
	requireRoundTrip[history.Checkpoint](t, `{"TookFiles": true, "Branches": null, "Nodes": null, "Links": null, "Variables": null}`)
	requireRoundTrip[history.Task](t, `{"node": "load", "reason": "1 row rejected", "rejected": 1, "strict": true, "stage": "read",
		"files": [{"name": "in.csv", "size": 17, "sha256": "5102"}], "input": "9f"}`)
}

// lockCalls lists what a project is asked to do.
type lockCalls []string

func (c *lockCalls) LockWork(_ string, isResumed bool) error {
	*c = append(*c, fmt.Sprint("lock ", isResumed))
	return nil
}

func (c *lockCalls) UnlockWork(string) error {
	*c = append(*c, "unlock")
	return nil
}

func TestAWorkLockIsTakenOnceAndOnlyANewOneIsGivenBack(t *testing.T) {
	var calls lockCalls
	locks := history.WorkLocks{Store: &calls}
	require.NoError(t, locks.Lock("", "orders", "orders"))
	require.NoError(t, locks.Lock("", "orders", "orders"))
	require.NoError(t, locks.Lock("", "visits", "visits"))
	require.NoError(t, locks.UnlockAfter("", 1))
	require.NoError(t, locks.UnlockAfter("", 1))

	resumed := history.WorkLocks{Store: &calls}
	require.NoError(t, resumed.Restore("", locks.After("", 0)))
	require.Equal(t, lockCalls{"lock false", "lock false", "unlock", "lock true"}, calls)
}
