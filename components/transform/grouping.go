package transform

import (
	"bytes"
	"context"
	"encoding/binary"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/record"
	"stevedore/internal/spill/extsort"
)

// grouping totals rows in a hash table. If that outgrows its budget, the groups so far and all later
// rows are sorted by key, and each group carries on from where it was. So a group takes in its rows
// in the order of the input either way, and even a sum of floats comes out the same.
type grouping struct {
	node     components.Node
	input    record.Schema
	used     []int // input columns: those of the group, then one for each measure
	keyWidth int
	measures []measure
	sources  rowpack.Origins

	groups       map[string]*group // nil once they have moved to sorted
	size, budget int
	spill        bool
	sorted       *extsort.Sorter
	counted      *hashTable // some of the distinct values in sorted, to save adding them again

	key, header, value []byte
}

type group struct {
	key          []byte // set only by drain
	header       []byte // the packed group columns and origin of its first row
	rows         int64
	accumulators []accumulator
}

const groupOverhead = 152

// Each sorted value starts with its kind. The first two have their group's key. The key of a value
// for count_distinct or median goes on with its measure and its own key, so it comes after them.
const (
	savedGroup = iota
	laterRow
	distinctValue
	medianValue
)

func newGrouping(ctx context.Context, node components.Node, input record.Schema, used []int, measures []measure) *grouping {
	budget, spill := node.Memory()
	return &grouping{
		node: node, input: input, used: used, keyWidth: len(used) - len(measures), measures: measures,
		groups: map[string]*group{}, budget: budget / 2, spill: spill, sorted: extsort.New(budget/2, spill).WithContext(ctx),
		counted: newHashTable(),
	}
}

func (g *grouping) addBatch(batch *record.Batch) error {
	groupKey := rowpack.Ascending(g.used[:g.keyWidth])
	for row := range batch.Len() {
		g.key = groupKey.Append(g.key[:0], batch, row)
		if err := g.sortValues(batch, row); err != nil {
			return err
		}
		if err := g.addRow(batch, row); err != nil {
			return err
		}
	}
	return nil
}

// sortValues hands the sorter the values of the measures that need them all.
func (g *grouping) sortValues(batch *record.Batch, row int) (err error) {
	for i := 0; i < len(g.measures) && err == nil; i++ {
		m, column := &g.measures[i], &batch.Columns[g.used[g.keyWidth+i]]
		if !m.distinct && !m.isMedian || column.Nulls[row] {
			continue
		}

		key := binary.AppendVarint(append(g.value[:0], g.key...), int64(i))
		key = rowpack.AppendValueKey(key, column, row)
		g.value = key
		if m.distinct {
			err = g.addDistinct(key)
		} else {
			g.header = rowpack.AppendValue(append(g.header[:0], medianValue), column, row)
			err = g.sorted.Add(key, g.header)
		}
	}

	return err
}

func (g *grouping) addDistinct(key []byte) error {
	if _, counted := g.counted.values[string(key)]; counted {
		return nil
	}
	if g.counted.size < g.budget/2 {
		g.counted.put(key, nil)
	}
	return g.sorted.Add(key, []byte{distinctValue})
}

func (g *grouping) packHeader(out []byte, batch *record.Batch, row int) []byte {
	return g.sources.Pack(rowpack.AppendColumns(out, batch, row, g.used[:g.keyWidth]), batch.Origins[row])
}

func (g *grouping) addRow(batch *record.Batch, row int) error {
	if g.groups == nil {
		g.header = g.packHeader(g.header[:0], batch, row)
		g.value = rowpack.AppendColumns(rowpack.AppendBytes(append(g.value[:0], laterRow), g.header), batch, row, g.used[g.keyWidth:])
		return g.sorted.Add(g.key, g.value)
	}

	found := g.groups[string(g.key)]
	if found == nil {
		found = &group{header: g.packHeader(nil, batch, row), accumulators: make([]accumulator, len(g.measures))}
		g.groups[string(g.key)] = found
		g.size += groupOverhead + len(g.key) + cap(found.header) + accumulatorSize*len(g.measures)
	}

	g.size += g.accumulate(found, batch.Columns, g.used[g.keyWidth:], row)
	switch {
	case g.size+g.counted.size <= g.budget:
		return nil
	case g.spill:
		return g.saveGroups()
	}

	return errMemoryLimit(g.node)
}

// accumulate adds a row to a group, and returns the bytes by which the group grew.
func (g *grouping) accumulate(into *group, columns []record.Column, measured []int, row int) (growth int) {
	into.rows++
	for i, m := range g.measures {
		t, column := &into.accumulators[i], &columns[measured[i]]
		if column.IsUnset(row) {
			t.unset++
		}
		if m.distinct || column.Nulls[row] && !m.seesNulls {
			continue
		}

		t.count++
		if m.add != nil {
			growth -= t.size()
			m.add(t, column, row)
			growth += t.size()
		}
	}

	return growth
}

func (g *grouping) saveGroups() error {
	for key, saved := range g.groups {
		g.value = binary.AppendVarint(rowpack.AppendBytes(append(g.value[:0], savedGroup), saved.header), saved.rows)
		for i := range saved.accumulators {
			g.value = saved.accumulators[i].pack(g.value)
		}
		if err := g.sorted.Add([]byte(key), g.value); err != nil {
			return explainLimit(g.node, err)
		}
	}
	g.groups = nil
	return nil
}

// drain passes each finished group to use, in the order of their keys.
func (g *grouping) drain(ctx context.Context, use func(*group) error) error {
	if err := g.saveGroups(); err != nil {
		return err
	}

	schema := fieldsAt(g.input, g.used[g.keyWidth:])
	row, measured := record.NewBatch(schema), allColumns(schema)
	current := group{accumulators: make([]accumulator, len(g.measures))}
	var previous []byte
	err := g.sorted.Drain(ctx, func(key, value []byte) error {
		kind, rest := value[0], rowpack.Reader(value[1:])
		if kind == distinctValue || kind == medianValue {
			suffix := rowpack.Reader(key[len(current.key):])
			switch total := &current.accumulators[suffix.Int()]; {
			case kind == medianValue:
				total.addInOrder(rest)
			case !bytes.Equal(key, previous):
				total.count++
				previous = append(previous[:0], key...)
			}
			return nil
		}

		header := rest.Bytes()
		if current.rows > 0 && !bytes.Equal(key, current.key) {
			if err := use(&current); err != nil {
				return err
			}
			clear(current.accumulators)
			current.rows = 0
		}

		if current.rows == 0 {
			current.key = append(current.key[:0], key...)
			current.header = append(current.header[:0], header...)
		}

		if kind == savedGroup {
			current.restore(&rest)
			return nil
		}

		row.Truncate(0)
		rest.RowInto(row.Columns)
		g.accumulate(&current, row.Columns, measured, 0)
		return nil
	})
	if err != nil || current.rows == 0 {
		return err
	}

	return use(&current)
}

func (g *group) restore(saved *rowpack.Reader) {
	g.rows = saved.Int()
	for i := range g.accumulators {
		g.accumulators[i].unpack(saved)
	}
}

// finish adds the result of one of the group's measures to a column.
func (g *group) finish(m measure, at int, into *record.Column) error {
	if err := m.finish(&g.accumulators[at], into); err != nil {
		return err
	}

	last := into.Len() - 1
	isAlwaysUnset := g.rows > 0 && g.accumulators[at].unset == g.rows
	if isAlwaysUnset && into.Nulls[last] { // so that an upsert does not store it
		into.MarkUnset(last)
	}
	return nil
}
