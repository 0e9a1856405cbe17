package projectstore

import "context"

// IDs returns the ids of the rows that a query picks, in its order. With them any page can be read
// at once, where an offset would search and sort the whole run again for each.
func (t Rejects) IDs(ctx context.Context, q RejectQuery) ([]int64, error) {
	where, args := q.where()
	rows, err := t.db.QueryContext(ctx, "SELECT json_group_array(id) FROM (SELECT id FROM rejects "+where+q.order()+")", args...)
	if err != nil {
		return nil, t.db.failed(err)
	}
	defer rows.Close()

	var ids []int64
	if rows.Next() { // one row, because the driver starts a goroutine for each that can be cancelled
		if err := rows.Scan(asJSON(&ids)); err != nil {
			return nil, t.db.failed(err)
		}
	}

	return ids, t.db.failed(rows.Err())
}
