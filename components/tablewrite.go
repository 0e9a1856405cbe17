package components

import "stevedore/connectors"

// TableWrite is what a step does to a table, by its resolved properties.
type TableWrite struct {
	Connection string
	Table      connectors.TableName
	Found      *connectors.Table // nil until it has been described, or while it is missing
	Empties    bool
	Key        []string // by which it overwrites rows; empty but not nil is the primary key of a table not yet described
	// Syncs says that it deletes the rows that its input lacks.
	Syncs bool
	// OnlyNewRows says that the user wants only each run's new rows in it.
	OnlyNewRows bool
	// SQLBefore and SQLAfter run in the load's transaction.
	SQLBefore, SQLAfter string
}

// TableWriter is a target that fills one table. The engine asks it in order to keep watermarks, replays and resumed runs right.
// It may be asked before Prepare. A step that embeds tablewriter.Writer is one.
type TableWriter interface{ TableWrite() TableWrite }
