// Package copyplan works out what a copy will do: the DDL for each table, the order of the loads, and what cannot be carried.
// It reads the two catalogs, and changes nothing.
package copyplan

import (
	"fmt"

	"stevedore/components/internal/tableset"
	"stevedore/connectors"
)

// The modes of a copy. They say what becomes of a table that the target has.
const (
	Create  = "create"
	Append  = "append"
	Replace = "replace"
	Sync    = "sync"
)

// Plan is all that a copy does.
type Plan struct {
	// Prepare makes the schemas, types and sequences that the tables need.
	Prepare []Statements
	Tables  []*Table
	// Groups has every table once.
	Groups []*Group
	// NotCarried is what belongs to no table.
	NotCarried []string
}

// Statements are some DDL. In it, a name with no schema is one of Schema.
type Statements struct {
	Schema string
	SQL    []string
}

// Table is the plan for one table.
type Table struct {
	tableset.Pair
	// Err, if set, is why it cannot be copied. Nothing else is then to be relied on.
	Err error

	// Source and Target are the two tables, as their catalogs spell them.
	Source, Target connectors.TableName
	// IsNew says that this run creates it, or has in an earlier attempt.
	IsNew bool
	// HasRows says that the target has rows.
	HasRows bool
	// IsLoaded says that an earlier attempt has committed its rows.
	IsLoaded      bool
	EstimatedRows int64

	Create []string // before the load
	Keys   []string // after it
	// UnenforcedKeys are the columns of each key that the target declares and does not check. They are checked before the load commits.
	UnenforcedKeys [][]string
	// ForeignKeys come after the loads of both their tables.
	ForeignKeys []ForeignKey
	NotCarried  []string

	Load Load
	// Rehearsed is what a rehearsal takes a new table to be. It is nil in a run.
	Rehearsed *Rehearsed `json:"-"`

	outline outline
}

// Load is how a table's rows are moved.
type Load struct {
	// Columns are those that are read. Compared also has those that the target computes.
	Columns, Compared []string
	// Where picks the source's rows, and Scope the target's that those stand for. Each is ready to be sent, or empty.
	Where, Scope string
	// Key is what a sync goes by, or nil if no columns identify a row.
	Key []string
	// SplitColumn is a primary key that is one integer, if there is one.
	SplitColumn string
	// OwnRowsOnly says that other tables inherit from the source, whose rows are not its own.
	OwnRowsOnly bool
	// IsUnparsed says that the rows can go through a connectors.RowCopier.
	IsUnparsed bool
	// FillsIdentity says that the target's identity column takes values only if it is asked to.
	FillsIdentity bool
}

// Rehearsed is a table with its columns alone.
type Rehearsed struct {
	Table      connectors.Table
	Definition string
}

// ForeignKey is one that a copy adds.
type ForeignKey struct {
	// TableForeignKey has the target's names.
	connectors.TableForeignKey
	// ParentTable is nil for a key from a table to itself.
	ParentTable *Table
	// Add is empty if the table is created with the key, which is then only to be checked.
	Add string
	// Prepare, if set, comes before Add, and only makes that quicker.
	Prepare string
}

// Group is tables that are loaded in one transaction, since they refer to one another in the target.
type Group struct {
	Tables []*Table
	// After are the groups that must be loaded first.
	After []*Group
	// SuspendsKeys says that its foreign keys are checked only once all its tables are loaded.
	SuspendsKeys bool
	// EmptiesFirst says that all its tables are emptied, the last first, before any is filled.
	EmptiesFirst bool
	// ImmediateKeys names the foreign keys between its tables that the target checks at each statement all the same.
	ImmediateKeys []string
}

func (t *Table) notCarriedf(format string, args ...any) {
	t.NotCarried = append(t.NotCarried, fmt.Sprintf(format, args...))
}

// AllNotCarried lists what the source has and the target will lack. Each line about a table starts with its label.
func (p *Plan) AllNotCarried() (lines []string) {
	for _, table := range p.Tables {
		for _, what := range table.NotCarried {
			lines = append(lines, table.Label+": "+what)
		}
	}
	return append(lines, p.NotCarried...)
}
