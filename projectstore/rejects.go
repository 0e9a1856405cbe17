package projectstore

import (
	"database/sql"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// The states of a reject.
const (
	StateOpen      = "open"
	StateReplayed  = "replayed"
	StateDismissed = "dismissed"
)

// Reject is one row of a run's error data.
type Reject struct {
	ID int64 `json:"id"`
	record.Reject
	State string `json:"state"`
	Fixed bool   `json:"fixed"` // edited since it last failed
	// ContextID finds what it has in common with the other rejects of its node. The file's tables call that a scene.
	ContextID int64 `json:"-"`
}

// A reject that fails again keeps its origin and its fixes, and gets the rest anew.
const (
	failureNames = "scene, node, field, value, code, reason, raw, row, as_written, layout, mark_start, mark_end"
	rejectNames  = "item, file, line, row_key, " + failureNames
)

const selectRejects = "SELECT " + rejectNames + ", id, state, fixed, fixes FROM rejects "

func storedColumns(r *Reject) []any {
	return []any{
		&r.Item, &r.File, &r.Line, &r.Key, &r.ContextID, &r.Node, &r.Field, &r.Value, &r.Code, &r.Reason, &r.Raw,
		rowColumn{&r.Row}, flagsColumn{&r.Reject}, &r.Layout, &r.Mark[0], &r.Mark[1],
		&r.ID, &r.State, &r.Fixed, fixesColumn{&r.Fixes},
	}
}

// RejectQuery picks some of a run's error data. Each field that is set narrows it.
type RejectQuery struct {
	Run                     int64
	IDs                     []int64
	Node, Item, Code, State string
	NodePrefix              string // the start of the path of the node that rejected them
	Field, Value            *string
	At                      *record.Origin
	Search                  string // in the value, reason, raw text, file, key or item, in any letter case
	ContextID               int64
	Replay                  int64 // the run that has taken them, or has sent them through
	HasFixes                bool
	RowHolds                string // a part of one of Row's values, which JSON spells with no escape
	// SortBy is one of RejectOrders. Ties, and no order at all, go by file and line.
	SortBy     string
	Descending bool
}

// RejectOrders returns what error data can be sorted by.
func RejectOrders() []string {
	return []string{"line", "file", "node", "item", "field", "value", "code", "reason", "state"}
}

func (q RejectQuery) where() (string, []any) {
	var f filter
	f.add(true, "run = ?", q.Run)
	f.add(q.IDs != nil, "id IN (SELECT value FROM json_each(?))", asJSON(&q.IDs))
	f.add(q.Node != "", "node = ?", q.Node)
	f.add(q.Item != "", "item = ?", q.Item)
	f.add(q.NodePrefix != "", "instr(node, ?) = 1", q.NodePrefix)
	f.add(q.Code != "", "code = ?", q.Code)
	f.add(q.State != "", "state = ?", q.State)
	f.add(q.Field != nil, "field = ?", q.Field)
	f.add(q.Value != nil, "value = ?", q.Value)
	f.add(q.Search != "", "instr(lower(concat_ws(char(10), value, reason, raw, file, row_key, item)), lower(?))", q.Search)
	f.add(q.ContextID != 0, "scene = ?", q.ContextID)
	f.add(q.HasFixes, "fixes <> ''")
	f.add(q.RowHolds != "", "instr(row, ?)", q.RowHolds)
	f.add(q.Replay != 0, "replay = ?", q.Replay)
	if q.At != nil {
		f.add(true, "file = ? AND line = ?", q.At.File, q.At.Line)
	}
	if q.IDs != nil { // the + keeps SQLite from scanning the run's index instead of looking up the ids
		f.conditions[0] = "+run = ?"
	}

	return f.where()
}

func (q RejectQuery) order() string {
	columns := []string{"file", "line", "id"}
	if q.SortBy != "file" && slices.Contains(RejectOrders(), q.SortBy) {
		columns = slices.Insert(columns, 0, q.SortBy)
	}
	if q.Descending {
		return " ORDER BY " + strings.Join(columns, " DESC, ") + " DESC"
	}
	return " ORDER BY " + strings.Join(columns, ", ")
}

// Rejects is the error data of all runs.
type Rejects struct{ db *database }

// Count returns the number of rows that a query picks.
func (t Rejects) Count(q RejectQuery) (count int, err error) {
	where, args := q.where()
	err = t.db.QueryRow("SELECT count(*) FROM rejects "+where, args...).Scan(&count)
	return count, t.db.failed(err)
}

// Each passes a page of them to use. A limit of -1 is all the rest.
func (t Rejects) Each(q RejectQuery, offset, limit int, use func(Reject) error) error {
	where, args := q.where()
	if limit < 0 {
		return each(t.db, storedColumns, use, selectRejects+where+q.order()+" LIMIT -1 OFFSET ?", append(args, offset)...)
	}
	// Skipping ids alone is much faster than skipping rows.
	page := "SELECT id FROM rejects " + where + q.order() + " LIMIT ? OFFSET ?"
	return each(t.db, storedColumns, use, selectRejects+"WHERE id IN ("+page+")"+q.order(), append(args, limit, offset)...)
}

// RejectGroup is the rejects that one node has for one reason in one field.
type RejectGroup struct {
	Node   string `json:"node"`
	Field  string `json:"field"`
	Code   string `json:"code"`
	Reason string `json:"reason"` // the first's
	Count  int    `json:"count"`
	Open   int    `json:"open"`
}

// Groups returns the groups among the rows that a query picks, largest first.
func (t Rejects) Groups(q RejectQuery) ([]RejectGroup, error) {
	where, args := q.where()
	return query(t.db, func(g *RejectGroup) []any {
		return []any{&g.Node, &g.Field, &g.Code, &g.Reason, &g.Count, &g.Open, new(int64)}
	}, "SELECT node, field, code, reason, count(*), sum(state = 'open'), min(id) FROM rejects "+where+
		" GROUP BY 1, 2, 3 ORDER BY 5 DESC, 7", args...)
}

// changeable leaves out the rows that are loaded, or in a replay whose end is not known yet.
const changeable = " AND state <> 'replayed' AND replay = 0"

// SetState dismisses rejects or opens them again, and returns how many changed.
func (t Rejects) SetState(q RejectQuery, state string) (changed int64, err error) {
	if state != StateOpen && state != StateDismissed {
		return 0, errcode.WrongUsage.Errorf("a reject can be made open or dismissed, not %q", state)
	}
	where, args := q.where()
	result, err := t.db.Exec("UPDATE rejects SET state = '"+state+"' "+where+changeable+" AND state <> '"+state+"'", args...)
	if err != nil {
		return 0, t.db.failed(err)
	}
	changed, err = result.RowsAffected()
	return changed, t.db.failed(err)
}

// EditFunc passes each reject that a query picks to change, and stores those that it changed.
type EditFunc func(q RejectQuery, change func(*Reject) (changed bool, err error)) error

// Edit runs any number of edits in one transaction.
func (t Rejects) Edit(edits func(edit EditFunc) error) error {
	return t.db.transact(func(tx *sql.Tx) error {
		return edits(func(q RejectQuery, change func(*Reject) (bool, error)) error {
			where, args := q.where()
			ids, err := queryIn(t.db, tx, func(id *int64) []any { return []any{id} }, "SELECT id FROM rejects "+where+changeable, args...)
			if err != nil {
				return err
			}
			for _, id := range ids {
				if err := editReject(tx, id, change); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func editReject(tx *sql.Tx, id int64, change func(*Reject) (bool, error)) error {
	var r Reject
	if err := tx.QueryRow(selectRejects+"WHERE id = ?", id).Scan(storedColumns(&r)...); err != nil {
		return err
	}
	if changed, err := change(&r); !changed || err != nil {
		return err
	}

	args := append(appendStored(nil, &r), r.Fixed, fixesColumn{&r.Fixes})
	values := "?" + strings.Repeat(", ?", len(args)-1)
	_, err := tx.Exec("UPDATE rejects SET ("+rejectNames+", fixed, fixes) = ("+values+") WHERE id = ?", append(args, id)...)
	return err
}

// Context returns what a reject has in common with the others of its node.
func (t Rejects) Context(id int64) ([]byte, error) {
	return t.db.document("SELECT document FROM scenes WHERE id = ?", id)
}

// RejectContext counts the rejects that share a context.
type RejectContext struct {
	ID       int64
	Run      int64 // in which they last failed: their own, or one of its replays
	Document []byte
	Count    int
	// WithFixes counts those that have Fixes, and Masked those whose Row has the mask of a secret.
	WithFixes, Masked int
}

// Contexts returns those of the rejects that a query picks.
func (t Rejects) Contexts(q RejectQuery, mask string) ([]RejectContext, error) {
	where, args := q.where()
	counts := "SELECT scene, count(*) AS total, sum(fixes <> '') AS fixed, sum(instr(row, ?) > 0) AS masked FROM rejects " + where
	return query(t.db, func(c *RejectContext) []any {
		return []any{&c.ID, &c.Run, &c.Document, &c.Count, &c.WithFixes, &c.Masked}
	},
		"SELECT id, run, document, total, fixed, masked FROM ("+counts+" GROUP BY scene) JOIN scenes ON id = scene ORDER BY id",
		append([]any{mask}, args...)...)
}

// RejectOrigins says what it takes to tell where a run's rejects come from.
type RejectOrigins struct {
	HaveKeys     bool // at least one is named by a key
	HaveItems    bool // at least one is of a call of a loop
	SeveralFiles bool
}

// Origins reads only indexes, so it is quick for millions of rejects.
func (t Rejects) Origins(run int64) (o RejectOrigins, err error) {
	err = t.db.QueryRow(`SELECT EXISTS (SELECT 1 FROM rejects INDEXED BY rejects_with_keys WHERE run = ?1 AND row_key <> ''),
		EXISTS (SELECT 1 FROM rejects INDEXED BY rejects_with_items WHERE run = ?1 AND item <> ''),
		(SELECT min(file) FROM rejects WHERE run = ?1) IS NOT (SELECT max(file) FROM rejects WHERE run = ?1)`,
		run).Scan(&o.HaveKeys, &o.HaveItems, &o.SeveralFiles)
	return o, t.db.failed(err)
}
