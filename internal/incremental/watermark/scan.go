package watermark

import (
	"crypto/rand"
	"encoding/binary"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/spill/spool"
)

// The values of Read table's on_change.
const (
	Stop     = "stop"
	SameMark = "same_mark"
	NewMark  = "new_mark"
)

// Request is what a source says of itself, so that its marks can be found.
type Request struct {
	Connection string
	Origin     string               // as its rows name it
	Table      connectors.TableName // as the catalog spells it; empty for a query
	Column     string
	// Selection is a digest of the where or the query as it is written. Condition is its text as it is sent.
	Selection, Condition string
	// Equalities has a digest of the one value that the condition allows in a column, by the column's name.
	Equalities map[string]string

	OnChange, AfterFailure string
	TakesChanged, IsDate   bool

	// Format1Key is the key of the mark in a project of format 1. If Varies, each value of a variable had another key.
	Format1Key string
	Varies     bool
	SplitsRows bool // each value of such a variable has rows of its own
}

// Scan is one run's pass over a source. The source reads for the Cursors, and fills in the rest.
type Scan struct {
	// Origin is the name that the rows must have. If TracksLines, their lines must count up in the order in which they are sent.
	Origin      string    `json:"origin"`
	TracksLines bool      `json:"tracks_lines"`
	Cursors     []*Cursor `json:"cursors"`
	// InOrder says that a target overwrites rows by a key that is not the source's, so the newest row must come last.
	InOrder bool `json:"-"`

	// Next is the mark of a target that has dealt with every row. It holds once the scan IsComplete.
	Next         Mark          `json:"next"`
	Fingerprints spool.Records `json:"-"`
	IsComplete   bool          `json:"is_complete"`
}

// Cursor is where reading starts for a group of targets that have had the same rows.
type Cursor struct {
	Mark         Mark         `json:"mark"`
	Fingerprints spool.Chunks `json:"-"` // nil without a mark
	TakesChanged bool         `json:"takes_changed"`
	// Overwrites says that its targets are merged by a key, so a row may come twice.
	Overwrites bool `json:"-"`
	// ConditionEdited says that the where or the query is not written as it was for the mark.
	ConditionEdited bool `json:"-"`
	// AlreadyLoaded is the lines that these targets have had already, and that were sent only for other cursors.
	AlreadyLoaded LineSet `json:"had"`

	// ListsNewRows says that a target may deal with only some of the rows. The source must then list each new row.
	ListsNewRows bool `json:"may_leave_rows"`
	// NewRows has the fingerprint and the line of each of those.
	NewRows spool.Records `json:"-"`
}

// NoteKey sets InOrder if a target is merged by a key that does not include the source's own.
func (r *Scan) NoteKey(key []string) {
	isInKey := func(name string) bool {
		return slices.ContainsFunc(key, func(other string) bool { return strings.EqualFold(name, other) })
	}
	own := r.Next.Progress.Key
	isOwnKey := len(own) > 0 && !slices.ContainsFunc(own, func(name string) bool { return !isInKey(name) })
	if len(key) > 0 && !isOwnKey {
		r.InOrder = true
	}
}

// AddNewRow lists a row that is new to these targets.
func (c *Cursor) AddNewRow(f Fingerprint, line int64) error {
	return c.NewRows.Add(binary.BigEndian.AppendUint64(f[:], uint64(line)))
}

// After returns the mark of a target that has dealt with only some lines, given the fingerprints that it had.
// Its floor stays, so the other lines are read again.
func (c *Cursor) After(had spool.Chunks, dealtWith func(line int64) bool) (Mark, spool.Chunks) {
	mark := c.Mark
	mark.Progress.Floor = c.Mark.Floor()
	mark.Progress.Version = rand.Text()
	return mark, func(use func([]byte) error) error {
		var all spool.Records
		defer all.Close()
		if err := had(all.Add); err != nil {
			return err
		}

		err := spool.Chunks(c.NewRows.Chunks).Each(FingerprintSize+8, func(taken []byte) error {
			if !dealtWith(int64(binary.BigEndian.Uint64(taken[FingerprintSize:]))) {
				return nil
			}
			return all.Add(taken[:FingerprintSize])
		})
		if err != nil {
			return err
		}

		return all.Chunks(use)
	}
}

// Close frees the temporary files.
func (r *Scan) Close() {
	r.Fingerprints.Close()
	for _, cursor := range r.Cursors {
		cursor.NewRows.Close()
	}
}
