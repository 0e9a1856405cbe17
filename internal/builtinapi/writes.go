package builtinapi

import (
	"stevedore/components"
	"stevedore/internal/incremental/dimensionlog"
	"stevedore/internal/spill/keyset"
)

// WriteHistory is the part of a Node that keeps a replay, or a late change, from undoing the work of later runs.
type WriteHistory interface {
	// NoteWrite records a write by a step that is no components.TableWriter.
	NoteWrite(write components.TableWrite)
	// KeyLog returns where an upsert lists its keys, or nil if nothing would keep them.
	KeyLog() *keyset.Log
	// NewerRows adds what has been written to a replay's table since its rejects failed.
	// It returns false if some keys are not known.
	NewerRows(newer *keyset.Newer) (complete bool, err error)

	// DimensionLoads returns those that the project has on record for the node's table, oldest first.
	DimensionLoads() ([]dimensionlog.Load, error)
	// NoteDimensionLoad puts one on record, with the stage's commit.
	NoteDimensionLoad(load dimensionlog.Load)
}
