package transform

import (
	"context"
	"encoding/binary"

	"stevedore/components"
	"stevedore/connectors/record"
)

// rightTable is a hash table of a join's right rows, or of as many of them as fit in memory.
type rightTable struct {
	key *matchKey
	// matchesByKey says that there is no condition, so that the rows of a key all match the same left rows.
	matchesByKey bool

	rows   *record.Batch
	states []rightRow
	firsts keyIndex
	size   int
}

type rightRow struct {
	next int32 // the next row with its key, or noRow
	last int32 // in a key's first row, its last
	// matchedAs is the row whose matchedBy stands for this one's.
	matchedAs int32
	// matchedBy is the position of the one left row that has matched it, 0, or severalRows.
	matchedBy int64
}

const noRow, severalRows = -1, -1

func newRightTable(j *join) *rightTable {
	return &rightTable{key: &j.rightKey, matchesByKey: j.condition == nil, rows: record.NewBatch(j.right), firsts: newKeyIndex()}
}

func (t *rightTable) addAll(batch *record.Batch) {
	t.rows.AppendAll(batch)
	for len(t.states) < t.rows.Len() {
		t.indexNextRow()
	}
}

// indexNextRow takes in a row that has been appended to t.rows.
func (t *rightTable) indexNextRow() {
	const rowOverhead = 52 // its state and its origin
	row := int32(len(t.states))
	t.states = append(t.states, rightRow{next: noRow, last: row, matchedAs: row})
	t.size += (rowOverhead + t.rows.RowSize(int(row))) * 5 / 4 // with the room into which slices grow

	key, canMatch := t.key.of(t.rows, int(row))
	if !canMatch {
		return
	}

	first := t.firsts.find(key)
	if first == noRow {
		t.firsts.add(key, row)
		t.size += tableOverhead + len(key)
		return
	}

	t.states[t.states[first].last].next = row
	t.states[first].last = row
	if t.matchesByKey {
		t.states[row].matchedAs = first
	}
}

func (t *rightTable) clear() {
	t.rows.Truncate(0)
	t.states = t.states[:0]
	clear(t.firsts.byNumber)
	clear(t.firsts.byBytes)
	t.size = 0
}

// noteMatch notes that the left row at a position matches a row. It returns the row's matchedBy until then, or 0 if that was the same.
func (t *rightTable) noteMatch(row int, leftPosition int64) (earlier int64) {
	state := &t.states[t.states[row].matchedAs]
	if state.matchedBy == 0 || state.matchedBy == leftPosition {
		state.matchedBy = leftPosition
		return 0
	}

	earlier = state.matchedBy
	state.matchedBy = severalRows
	return earlier
}

// eachUnmatched passes on the rows that nothing has matched, and counts the others as used up.
func (t *rightTable) eachUnmatched(node components.Node, use func(row int) error) error {
	matched := 0
	for row, state := range t.states {
		if t.states[state.matchedAs].matchedBy != 0 {
			matched++
		} else if err := use(row); err != nil {
			return err
		}
	}

	node.Count(components.Consumed, matched)
	return nil
}

// keyIndex finds the first row of each key. A key of one integer or date is kept as a number, which is found in half the time.
type keyIndex struct {
	byNumber map[uint64]int32
	byBytes  map[string]int32
}

const numberKeySize = 8

func newKeyIndex() keyIndex {
	return keyIndex{byNumber: map[uint64]int32{}, byBytes: map[string]int32{}}
}

func (x keyIndex) add(key []byte, row int32) {
	if len(key) == numberKeySize {
		x.byNumber[binary.BigEndian.Uint64(key)] = row
	} else {
		x.byBytes[string(key)] = row
	}
}

func (x keyIndex) find(key []byte) (row int32) {
	isKnown := false
	if len(key) == numberKeySize {
		row, isKnown = x.byNumber[binary.BigEndian.Uint64(key)]
	} else {
		row, isKnown = x.byBytes[string(key)]
	}

	if !isKnown {
		return noRow
	}
	return row
}

// rowPairs lists rows of two batches, about as many as fill one.
type rowPairs struct {
	lefts, rights []int
	bytes         int
}

func (p *rowPairs) add(left, right, bytes int) {
	p.lefts = append(p.lefts, left)
	p.rights = append(p.rights, right)
	p.bytes += bytes
}

func (p *rowPairs) isFull() bool { return len(p.lefts) >= batchRows || p.bytes >= batchBytes }

func (p *rowPairs) truncate(pairs int) {
	p.lefts = p.lefts[:pairs]
	p.rights = p.rights[:pairs]
	if pairs == 0 {
		p.bytes = 0
	}
}

// pairFinder finds the rows of a table that match each left row.
type pairFinder struct {
	key        *matchKey
	condition  *joinCondition
	table      *rightTable
	firsts     []int32 // of each left row of a batch
	candidates rowPairs
}

func newPairFinder(j *join, table *rightTable) *pairFinder {
	return &pairFinder{key: &j.leftKey, condition: j.condition, table: table}
}

// matchVisitor takes a match. If it wants no more for that left row, it may be spared them.
type matchVisitor func(left, right int) (wantsMore bool, err error)

// find visits the matches in the order of the left rows, and then of the right ones. The batch starts with the probed columns.
func (f *pairFinder) find(ctx context.Context, probes *record.Batch, visit matchVisitor) error {
	// A loop of its own lets the processor wait for several keys' memory at once.
	f.firsts = f.firsts[:0]
	for left := range probes.Len() {
		first := int32(noRow)
		if key, canMatch := f.key.of(probes, left); canMatch {
			first = f.table.firsts.find(key)
		}
		f.firsts = append(f.firsts, first)
	}

	for left, right := range f.firsts {
		for wantsMore := true; wantsMore && right != noRow; right = f.table.states[right].next {
			var err error
			if f.condition == nil {
				wantsMore, err = visit(left, int(right))
			} else {
				err = f.addCandidate(ctx, probes, left, int(right), visit)
			}
			if err != nil {
				return err
			}
		}
	}

	return f.testCandidates(ctx, probes, visit)
}

func (f *pairFinder) addCandidate(ctx context.Context, probes *record.Batch, left, right int, visit matchVisitor) error {
	f.candidates.add(left, right, probes.RowSize(left)+f.table.rows.RowSize(right))
	if !f.candidates.isFull() {
		return nil
	}
	return f.testCandidates(ctx, probes, visit)
}

func (f *pairFinder) testCandidates(ctx context.Context, probes *record.Batch, visit matchVisitor) error {
	if len(f.candidates.lefts) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}

	defer f.candidates.truncate(0)
	return f.condition.test(ctx, probes, f.table.rows, &f.candidates, func(pair int) error {
		_, err := visit(f.candidates.lefts[pair], f.candidates.rights[pair])
		return err
	})
}
