// Package ledger is the record of what each staging activity has loaded. It is a
// table of the target database, so that it commits with the rows, and the project has a mirror of it.
package ledger

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Activity is one schema of a data source, staged into one table. Names of scripts
// and nodes are no part of it, so that renaming them loses nothing.
type Activity struct {
	Source string `json:"source"`
	Schema string `json:"schema"`
	Target string `json:"target_table"` // empty for the staging table
	Label  string `json:"label"`        // tells apart activities that are otherwise the same
}

// ID names the activity in the ledger.
func (a Activity) ID() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{a.Source, a.Schema, strings.ToLower(a.Target), a.Label})))
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// StagingTable returns the generated name, which fits the 30 bytes of the strictest database.
func (a Activity) StagingTable() string {
	a.Target = ""
	words := notInName.ReplaceAllString(strings.ToLower("stg_"+a.Source+"_"+a.Schema), "_")
	return strings.TrimSuffix(fmt.Sprintf("%.23s", words), "_") + "_" + a.ID()[:6]
}

// LockTable returns the name whose lock a run of the activity holds. A database that locks only real tables has an empty one.
func (a Activity) LockTable() string { return "stevedore_lock_" + a.ID() }

// LoadIDColumn ties each row of a keyless target table to its entry.
const LoadIDColumn = "stevedore_load_id"

// LoadID returns that column's value for an entry's rows.
func (a Activity) LoadID(entry int64) string { return fmt.Sprintf("%s-%d", a.ID(), entry) }

// The states of an entry. Only Loaded counts.
const (
	Pending   = "pending" // its run has not succeeded
	Loaded    = "loaded"
	Forgotten = "forgotten"
)

// Entry is one load of one file or table.
type Entry struct {
	Number   int64     `json:"entry"`
	Name     string    `json:"name"` // within the source's location
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	SHA256   string    `json:"sha256,omitempty"`
	Rows     int64     `json:"rows"`
	Dropped  int64     `json:"dropped"`
	Run      int64     `json:"run"` // 0 without a project
	State    string    `json:"state"`
	// Mark is a table's watermark after this load, as JSON.
	Mark string `json:"-"`
	// Attempt is the try that wrote the entry. It is empty for one that the ledger does not have yet.
	Attempt string `json:"-"`
	// KeysSince is set if the ledger has the keys of the file's rows. It is the time by which the file ranks among the others.
	KeysSince time.Time `json:"-"`
}

// MirrorPrefix begins the keys under which a project keeps its mirror.
const MirrorPrefix = "ledger/"

// Mirrored is an entry as the project has it.
type Mirrored struct {
	Entry
	Activity
	Watermark *string `json:"watermark,omitempty"`
	// The ledger's own place.
	Connection string `json:"connection"`
	InSchema   string `json:"ledger_schema,omitempty"`
}

// Key returns where the project keeps it.
func (m Mirrored) Key() string {
	return fmt.Sprintf("%s%s/%s/%s/%012d", MirrorPrefix, m.Connection, m.InSchema, m.ID(), m.Number)
}
