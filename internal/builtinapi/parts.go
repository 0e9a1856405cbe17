package builtinapi

import (
	"context"
	"encoding/json"

	"stevedore/components"
	"stevedore/internal/script"
)

// PartRunner is the part of a Node that lets an action divide its work into transactions, as Copy does for its tables.
// Each Part has its own counts, log and error data, and a checkpoint by which a resumed run passes over it.
type PartRunner interface {
	// RunParts runs some parts in order, in one transaction. Several goroutines may call it at once, except in a rehearsal.
	// A failure is logged, and is not retried. Its error starts with the Item.
	RunParts(ctx context.Context, parts ...Part) error
	// IsPartDone tells whether an earlier attempt at the run has committed a part. It fails if that had other Settings.
	IsPartDone(id PartID) (bool, error)
}

// AllItems is the Item of a Part that is about all the others.
const AllItems = "all tables"

// PartID is how a later attempt knows a part, whatever else has changed in the action's properties.
type PartID struct {
	// Name tells it from the action's other parts.
	Name string
	// Settings stands for all that decides its result.
	Settings string
}

// Part is one piece of an action's work.
type Part struct {
	PartID
	// Item is what it works on, such as a table. The paths of its nodes are ACTION/ITEM/ID.
	Item string

	// It runs Script or, without one, a node of Spec whose id is the Spec's Type. Only the rejects of a Script can be replayed.
	Script *script.Script
	Spec   components.Spec

	// Snapshots has the connections that its sources read on sessions of their own, outside its transaction.
	// Each such session starts on the snapshot that is named here, unless that is "".
	Snapshots map[string]string
}

// WorkSender is the part of a Node that has workers do pieces of an action's work.
type WorkSender interface {
	// UsesWorkers is false where the action must do its work itself: in a rehearsal, a replay, or on a worker.
	UsesWorkers() bool
	// SendWork returns the error of each piece, once none of them can commit any more. A piece that fails does not stop the others.
	// With isInTurn, only one is handed out at a time.
	SendWork(ctx context.Context, connection string, isInTurn bool, pieces []Work, ended func(piece int)) []error
}

// Work is one piece.
type Work struct {
	Item string
	// Parts are all that it may run. The first tells it from the other pieces.
	Parts []PartID
	// Payload is what the step's RunWork is given. It must hold no secret.
	Payload json.RawMessage
}

// WorkRunner is a Step that sends Work. On the worker, none of its fields is set.
type WorkRunner interface {
	RunWork(ctx context.Context, node components.Node, payload json.RawMessage) error
}
