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
	Scene int64  `json:"-"`
}

const rejectNames = "scene, node, file, line, field, value, code, reason, raw, row, as_written, layout, mark_start, mark_end"

const selectRejects = "SELECT " + rejectNames + ", id, state, fixed FROM rejects "

func storedColumns(r *Reject) []any {
	return []any{
		&r.Scene, &r.Node, &r.File, &r.Line, &r.Field, &r.Value, &r.Code, &r.Reason, &r.Raw, rowColumn{&r.Row}, flagsColumn{&r.Reject}, &r.Layout, &r.Mark[0], &r.Mark[1],
		&r.ID, &r.State, &r.Fixed,
	}
}

// RejectQuery picks some of a run's error data. Each field that is set narrows it.
type RejectQuery struct {
	Run               int64
	IDs               []int64
	Node, Code, State string
	Field, Value      *string
	At                *record.Origin
	Search            string // in the value, reason, raw text or file, in any letter case
	// SortBy is one of RejectOrders. Ties, and no order at all, go by file and line.
	SortBy     string
	Descending bool

	scene, replay int64
}

// RejectOrders returns what error data can be sorted by.
func RejectOrders() []string {
	return []string{"line", "file", "node", "field", "value", "code", "reason", "state"}
}

func (q RejectQuery) where() (string, []any) {
	conditions, args := []string{"run = ?"}, []any{q.Run}
	add := func(applies bool, condition string, values ...any) {
		if applies {
			conditions = append(conditions, condition)
			args = append(args, values...)
		}
	}
	add(q.IDs != nil, "id IN (SELECT value FROM json_each(?))", asJSON(&q.IDs))
	add(q.Node != "", "node = ?", q.Node)
	add(q.Code != "", "code = ?", q.Code)
	add(q.State != "", "state = ?", q.State)
	add(q.Field != nil, "field = ?", q.Field)
	add(q.Value != nil, "value = ?", q.Value)
	add(q.Search != "", "instr(lower(concat_ws(char(10), value, reason, raw, file)), lower(?))", q.Search)
	add(q.scene != 0, "scene = ? AND replay = ?", q.scene, q.replay)
	if q.At != nil {
		add(true, "file = ? AND line = ?", q.At.File, q.At.Line)
	}
	if q.IDs != nil { // or the run's index would win, and be read whole
		conditions[0] = "+run = ?"
	}
	return "WHERE " + strings.Join(conditions, " AND "), args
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

// CountRejects returns the number of rows that a query picks.
func (s *Store) CountRejects(q RejectQuery) (count int, err error) {
	where, args := q.where()
	err = s.db.QueryRow("SELECT count(*) FROM rejects "+where, args...).Scan(&count)
	return count, s.failed(err)
}

// EachReject passes a page of them to use. A limit of -1 is all the rest.
func (s *Store) EachReject(q RejectQuery, offset, limit int, use func(Reject) error) error {
	where, args := q.where()
	if limit < 0 {
		return each(s, storedColumns, use, selectRejects+where+q.order()+" LIMIT -1 OFFSET ?", append(args, offset)...)
	}
	// Skipping ids alone is much faster than skipping rows.
	return each(s, storedColumns, use, selectRejects+"WHERE id IN (SELECT id FROM rejects "+where+q.order()+" LIMIT ? OFFSET ?)"+q.order(), append(args, limit, offset)...)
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

// RejectGroups returns the groups among the rows that a query picks, largest first.
func (s *Store) RejectGroups(q RejectQuery) ([]RejectGroup, error) {
	where, args := q.where()
	return query(s, func(g *RejectGroup) []any {
		return []any{&g.Node, &g.Field, &g.Code, &g.Reason, &g.Count, &g.Open, new(int64)}
	}, "SELECT node, field, code, reason, count(*), sum(state = 'open'), min(id) FROM rejects "+where+" GROUP BY 1, 2, 3 ORDER BY 5 DESC, 7", args...)
}

// changeable leaves out the rows that are loaded, or in a replay whose end is not known yet.
const changeable = " AND state <> 'replayed' AND replay = 0"

// SetRejectState dismisses rejects or opens them again, and returns how many changed.
func (s *Store) SetRejectState(q RejectQuery, state string) (changed int64, err error) {
	if state != StateOpen && state != StateDismissed {
		return 0, errcode.WrongUsage.Errorf("a reject can be made open or dismissed, not %q", state)
	}
	where, args := q.where()
	result, err := s.db.Exec("UPDATE rejects SET state = '"+state+"' "+where+changeable+" AND state <> '"+state+"'", args...)
	if err == nil {
		changed, err = result.RowsAffected()
	}
	return changed, s.failed(err)
}

// EditRejects runs edits in one transaction. Each call of edit passes the rejects that a query picks to change, and stores those that it changed.
func (s *Store) EditRejects(edits func(edit func(q RejectQuery, change func(*Reject) (changed bool, err error)) error) error) error {
	return s.transact(func(tx *sql.Tx) error {
		return edits(func(q RejectQuery, change func(*Reject) (bool, error)) error {
			where, args := q.where()
			ids, err := queryIn(s, tx, func(id *int64) []any { return []any{id} }, "SELECT id FROM rejects "+where+changeable, args...)
			for i := 0; i < len(ids) && err == nil; i++ {
				err = editReject(tx, ids[i], change)
			}
			return err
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
	_, err := tx.Exec("UPDATE rejects SET ("+rejectNames+", fixed) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, true) WHERE id = ?", append(appendStored(nil, &r), id)...)
	return err
}

// Scene returns what a reject has in common with the others of its node.
func (s *Store) Scene(id int64) ([]byte, error) {
	return s.document("SELECT document FROM scenes WHERE id = ?", id)
}
