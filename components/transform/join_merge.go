package transform

import (
	"bytes"
	"context"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

// keyMerger matches the rows of a sortedJoin, a few keys at a time. The left rows of those keys go to a queue and the right
// ones to the table. Either can be of any number for one key: the queue spills, and is read again each time the table is full.
type keyMerger struct {
	*sortedJoin
	finder *pairFinder
	share  int // of the budget, for the table and for the queue

	probes         *spool.Queue  // the probed columns, and then the row's position
	newProbes      *record.Batch // not yet in the queue
	probeBytes     int
	rightPositions []int64 // of the table's rows

	currentKey    []byte
	lefts, rights int  // so far, of that key
	wasQueueRead  bool // so that nothing more can be pushed
	packed        []byte
}

func newKeyMerger(s *sortedJoin) *keyMerger {
	schema := append(fieldsAt(s.left, s.probed), record.Field{Type: integerType})
	m := &keyMerger{sortedJoin: s, finder: newPairFinder(s.join, s.table), share: s.budget / 16, newProbes: record.NewBatch(schema)}
	m.clearProbes()
	return m
}

func (m *keyMerger) clearProbes() {
	if m.probes != nil {
		m.probes.Close()
	}
	m.probes = spool.New(m.newProbes.Schema, 2*m.share, m.spill)
	m.probes.KeepRead()
	m.probeBytes = 0
	m.wasQueueRead = false
}

func (m *keyMerger) run(ctx context.Context) error {
	defer func() { m.probes.Close() }()
	err := m.byKey.Drain(ctx, func(sortKey, value []byte) error {
		key, side := sortKey[:len(sortKey)-1], sortKey[len(sortKey)-1]
		if !bytes.Equal(key, m.currentKey) {
			if err := m.startKey(ctx, key); err != nil {
				return err
			}
		}

		row := rowpack.Reader(value)
		position := row.Int()
		if side == leftSide {
			return m.addProbe(position, row)
		}
		return m.addRightRow(ctx, position, row)
	})
	if err != nil {
		return err
	}

	return m.matchTable(ctx)
}

func (m *keyMerger) startKey(ctx context.Context, key []byte) error {
	m.currentKey = append(m.currentKey[:0], key...)
	m.lefts = 0
	m.rights = 0
	if !m.wasQueueRead && m.table.size+m.probeBytes < m.share {
		return nil
	}

	err := m.matchTable(ctx)
	m.clearProbes()
	return err
}

func (m *keyMerger) addProbe(position int64, row rowpack.Reader) error {
	m.lefts++
	last := len(m.probed)
	row.RowInto(m.newProbes.Columns[:last])
	m.newProbes.Columns[last].AppendInt(position)
	m.newProbes.EndRow(m.sources.Unpack(&row), nil)

	const originSize = 28
	m.probeBytes += originSize + m.newProbes.RowSize(m.newProbes.Len()-1)
	if !isFull(m.newProbes) {
		return nil
	}
	return m.queueNewProbes()
}

func (m *keyMerger) queueNewProbes() error {
	defer m.newProbes.Truncate(0)
	return m.probes.Push(m.newProbes)
}

func (m *keyMerger) addRightRow(ctx context.Context, position int64, row rowpack.Reader) error {
	switch {
	case m.lefts == 0:
		return m.addUnmatched(position, row)
	case m.isKeySettled():
		m.node.Count(components.Consumed, 1)
		return nil
	}

	m.rights++
	m.sources.UnpackRow(m.table.rows, row)
	m.table.indexNextRow()
	m.rightPositions = append(m.rightPositions, position)
	if m.table.size < m.share {
		return nil
	}

	return m.matchTable(ctx)
}

// isKeySettled tells whether more right rows could not change what becomes of the current key's left rows.
func (m *keyMerger) isKeySettled() bool {
	areAllRejected := m.expectsOneLeft() && m.lefts > 1 && m.rights > 0
	return m.condition == nil && (areAllRejected || m.isSettledBy(m.rights))
}

// matchTable matches every queued left row against the table, and empties the table.
func (m *keyMerger) matchTable(ctx context.Context) error {
	if err := m.queueNewProbes(); err != nil || m.table.rows.Len() == 0 {
		return err
	}

	m.wasQueueRead = true
	m.probes.Rewind()
	for !m.probes.Empty() {
		if _, err := m.probes.Pop(m.newProbes); err != nil {
			return err
		}
		if err := m.matchProbes(ctx, m.newProbes); err != nil {
			return err
		}
	}
	m.newProbes.Truncate(0)

	err := m.table.eachUnmatched(m.node, func(row int) error { return m.addUnmatched(m.rightPositions[row], m.packRight(row)) })
	m.table.clear()
	m.rightPositions = m.rightPositions[:0]
	return err
}

func (m *keyMerger) packRight(row int) []byte {
	m.packed = m.sources.PackRow(m.packed[:0], m.table.rows, row)
	return m.packed
}

func (m *keyMerger) matchProbes(ctx context.Context, probes *record.Batch) error {
	positions := probes.Columns[len(m.probed)].Ints
	latest, matches := noRow, 0 // the latest left row, and its matches
	return m.finder.find(ctx, probes, func(left, right int) (wantsMore bool, err error) {
		if left != latest {
			latest = left
			matches = 0
		}

		earlier := m.table.noteMatch(right, positions[left])
		switch {
		case earlier != 0 && m.expectsOneLeft():
			return false, m.markShared(earlier, positions[left])
		case m.isSettledBy(matches):
			return false, nil
		}

		matches++
		var row []byte
		if m.addsColumns() {
			row = m.packRight(right)
		}
		return true, m.addToLeftRow(positions[left], matchedRow, row)
	})
}

func (m *keyMerger) markShared(earlier, position int64) error {
	if earlier != severalRows {
		if err := m.addToLeftRow(earlier, sharedMark, nil); err != nil {
			return err
		}
	}
	return m.addToLeftRow(position, sharedMark, nil)
}
