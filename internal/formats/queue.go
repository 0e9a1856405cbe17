package formats

// RowQueue holds copies of rows, and reuses their memory.
type RowQueue struct {
	rows  []*copiedRow
	first int
	spare []*copiedRow
}

type copiedRow struct {
	Row
	text []byte // holds Raw and the cells
}

// Len returns the number of rows.
func (q *RowQueue) Len() int { return len(q.rows) - q.first }

// At returns a row, counted from the oldest.
func (q *RowQueue) At(i int) *Row { return &q.rows[q.first+i].Row }

// Push adds a copy of the row.
func (q *RowQueue) Push(row *Row) {
	var copied *copiedRow
	if last := len(q.spare) - 1; last >= 0 {
		copied, q.spare = q.spare[last], q.spare[:last]
	} else {
		copied = &copiedRow{text: make([]byte, 0, 2*len(row.Raw))}
	}

	cells := copied.Cells[:0]
	cells = append(cells, row.Cells...)
	copied.Row, copied.text = *row, copied.text[:0]
	copied.Raw = copied.keep(row.Raw)
	copied.Cells = cells
	for i := range cells {
		cells[i].Text = copied.keep(cells[i].Text)
	}

	q.rows = append(q.rows, copied)
}

func (c *copiedRow) keep(text []byte) []byte {
	start := len(c.text)
	c.text = append(c.text, text...)
	return c.text[start:len(c.text):len(c.text)]
}

// Pop removes the oldest row, which is valid until the next Push.
func (q *RowQueue) Pop() *Row {
	oldest := q.rows[q.first]
	q.spare = append(q.spare, oldest)
	q.first++
	if q.first >= q.Len() {
		q.rows = append(q.rows[:0], q.rows[q.first:]...)
		q.first = 0
	}
	return &oldest.Row
}
