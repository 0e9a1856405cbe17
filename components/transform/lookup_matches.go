package transform

import (
	"bytes"
	"context"
	"slices"
	"sort"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/record"
)

// A match is empty if there is none. Otherwise it is one of these bytes, and for oneMatch the packed columns to add.
const oneMatch, severalMatches = 1, 2

// lookupMatches is what a Lookup knows of its reference.
type lookupMatches struct {
	*lookup
	node   components.Node
	budget int
	// maySpill is false while it is a cache, which is emptied instead.
	maySpill bool

	byKey    *hashTable           // without a range. With one, it only counts the size
	segments map[string][]segment // with a range, in order for each key
	sweep    *rangeSweep          // has the ranges until the reference is complete
	diskJoin *diskJoin            // takes over once the matches outgrow the budget

	match, sortKey []byte
}

func newLookupMatches(ctx context.Context, l *lookup, node components.Node) *lookupMatches {
	m := &lookupMatches{lookup: l, node: node}
	m.budget, m.maySpill = tableBudget(node)
	if l.ranges != nil {
		m.budget /= 3 // the sweep needs the rest, beside a diskJoin's sorter
		m.sweep = newRangeSweep(ctx, node, l)
	}

	m.clear()
	return m
}

func (m *lookupMatches) clear() {
	m.byKey = newHashTable()
	m.segments = map[string][]segment{}
}

func (m *lookupMatches) close() {
	m.diskJoin.close()
	if m.sweep != nil {
		m.sweep.sorted.Close()
	}
}

// add takes rows of the reference.
func (m *lookupMatches) add(ctx context.Context, batch *record.Batch) (err error) {
	m.node.Count(components.Consumed, batch.Len())
	for row := 0; row < batch.Len() && err == nil; row++ {
		key, canMatch := m.referenceKey.of(batch, row)
		if !canMatch {
			continue
		}

		m.match = rowpack.AppendColumns(append(m.match[:0], oneMatch), batch, row, m.added)
		switch {
		case m.sweep != nil:
			err = m.sweep.add(key, batch, row, m.match)
		case m.diskJoin != nil:
			err = m.diskJoin.addBuild(key, m.match)
		default:
			m.byKey.put(key, m.choose(m.byKey.values[string(key)], m.match))
			err = m.checkSize(ctx)
		}
	}

	return err
}

// choose returns a key's match once a later row of the reference is taken into account.
func (l *lookup) choose(earlier, later []byte) []byte {
	switch {
	case len(earlier) == 0 || l.OnMultiple == "last":
		return later
	case l.OnMultiple == "first":
		return earlier
	}
	return []byte{severalMatches}
}

// complete follows the last row of each key that has been added.
func (m *lookupMatches) complete(ctx context.Context) error {
	if m.sweep == nil {
		return nil
	}

	return m.sweep.drain(ctx, func(key []byte, s segment) error {
		if m.diskJoin != nil {
			return m.addSegmentOnDisk(key, s)
		}

		const segmentOverhead = 96
		if m.segments[string(key)] == nil {
			m.byKey.size += tableOverhead + len(key)
		}
		m.byKey.size += segmentOverhead + len(s.start) + len(s.match)
		m.segments[string(key)] = append(m.segments[string(key)], s)
		return m.checkSize(ctx)
	})
}

func (m *lookupMatches) addSegmentOnDisk(key []byte, s segment) error {
	m.sortKey = append(append(m.sortKey[:0], key...), s.start...)
	return m.diskJoin.addBuild(m.sortKey, s.match)
}

// checkSize moves the matches to the disk once they outgrow the budget.
func (m *lookupMatches) checkSize(ctx context.Context) (err error) {
	switch {
	case m.byKey.size <= m.budget:
		return nil
	case !m.maySpill:
		return errMemoryLimit(m.node)
	}

	m.diskJoin, err = newDiskJoin(ctx, m.node, m.byKey)
	for key, segments := range m.segments {
		for i := 0; i < len(segments) && err == nil; i++ {
			err = m.addSegmentOnDisk([]byte(key), segments[i])
		}
	}

	m.segments = nil
	return err
}

// find returns an input row's match, while the matches are in memory.
func (m *lookupMatches) find(batch *record.Batch, row int) []byte {
	key, canMatch := m.inputKey.of(batch, row)
	switch {
	case !canMatch:
		return nil
	case m.ranges == nil:
		return m.byKey.values[string(key)]
	}

	point, segments := m.ranges.pointOf(batch, row), m.segments[string(key)]
	next := sort.Search(len(segments), func(i int) bool { return bytes.Compare(segments[i].start, point) > 0 })
	if point == nil || next == 0 {
		return nil
	}
	return segments[next-1].match
}

// probeOf returns the key by which an input row sorts among the matches. It is empty, and so sorts first, if it has none.
func (m *lookupMatches) probeOf(batch *record.Batch, row int) []byte {
	key, canMatch := m.inputKey.of(batch, row)
	if !canMatch || m.ranges == nil {
		return key
	}
	if point := m.ranges.pointOf(batch, row); point != nil {
		return slices.Concat(key, point)
	}
	return nil
}

func (m *lookupMatches) joinOnDisk(ctx context.Context) error {
	err := m.node.Input(inPort).Each(ctx, func(batch *record.Batch) error {
		for row := range batch.Len() {
			if err := m.diskJoin.addProbe(m.probeOf(batch, row), nil); err != nil {
				return err
			}
		}
		return m.diskJoin.rows.Push(batch)
	})
	if err != nil {
		return err
	}

	// A segment holds until the next one starts, and each key's last has no match.
	var match []byte
	err = m.diskJoin.eachByKey(ctx, func(e joinEntry, newKey bool) error {
		if m.ranges == nil && newKey || m.ranges != nil && e.isBuild() {
			match = match[:0]
		}
		if !e.isBuild() {
			return m.diskJoin.setResult(e, match)
		}
		match = append(match[:0], m.choose(match, e.value)...)
		return nil
	})
	if err != nil {
		return err
	}

	return m.diskJoin.eachRow(ctx, func(batch *record.Batch, row int, match []byte) error {
		return m.emitRow(ctx, m.node, batch, row, match)
	})
}
