// Package runrecord has the records of a run that the engine writes and the project stores, so that neither imports the other.
package runrecord

import "stevedore/internal/spill/spool"

// LoadedFiles is the Target of the marks that list loaded files, and are no watermarks. The key of a table has no capitals.
const LoadedFiles = "LOADED FILES"

// Mark is one version of a watermark.
type Mark struct {
	ID, Run             int64
	Script, Environment string
	Target              string // the key by which it is looked up
	Document            []byte
	// Commit is set until it is known whether the mark's rows were committed, and says how to find out.
	// If they were, the mark takes the place of the one that it Replaces.
	Commit   []byte
	Replaces int64
}

// Write says that a stage wrote to a table, or may have.
type Write struct {
	ID, Run int64
	Stage   string
	Target  string // the key by which it is looked up
	// AsOf is set for a replay: the write whose rejects it loaded.
	AsOf     int64
	Document []byte
	// Keys lists the keys of its rows. It is nil if they were not kept.
	Keys spool.Chunks
}

// State is a value that a script's runs keep under a key.
type State struct {
	Key   string
	Value []byte
}

// Stage is the record of a stage. It IsOpen while the outcome of its commit is not known.
type Stage struct {
	Key      string
	Document []byte
	IsOpen   bool
}

// Call is the record of one call of a loop, as it ended last.
type Call struct {
	Key, Status string
	Document    []byte
	// Result is all that it handed back, if a worker made it.
	Result []byte
	// Given has its values, unless they hold a secret.
	Given []byte
}

// CallSummary is the little that a resumed loop keeps of each earlier call.
type CallSummary struct {
	Key, Item, Status string
	// ReportedTo names the stages that have committed its success, from the loop's calls outlet.
	ReportedTo []string
}
