package transform

import (
	"bytes"
	"context"
	"encoding/binary"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/spill/extsort"
	"stevedore/internal/spill/spool"
)

// diskJoin matches rows by key when a hash table would not fit. As in a hash join, build entries are what is known about
// each key, and each input row is a probe. The rows wait in a queue while both kinds of entry are sorted by key, which brings
// equal keys together. Each probe's result is then sorted back into the order of the queue.
type diskJoin struct {
	schema   record.Schema
	rows     *spool.Queue
	byKey    *extsort.Sorter
	results  *extsort.Sorter
	position uint64 // of the latest probe; 0 marks a build entry
	scratch  []byte
}

const positionSize = 8

// tableBudget returns the size at which a hash table gives way to a diskJoin. That leaves room for the sorter that takes its entries.
func tableBudget(node components.Node) (budget int, spill bool) {
	budget, spill = node.Memory()
	if spill {
		budget -= budget / 4
	}
	return budget, spill
}

// queueBudget returns a share of the node's memory for rows that are only read in order. If they may spill, more would gain little.
func queueBudget(node components.Node, shares int) int {
	budget, spill := node.Memory()
	if spill {
		return budget / shares / 4
	}
	return budget / shares
}

// newDiskJoin takes over the entries of a hash table, as build entries.
func newDiskJoin(ctx context.Context, node components.Node, known *hashTable) (*diskJoin, error) {
	budget, spill := node.Memory()
	schema := node.Input(inPort).Schema()
	j := &diskJoin{
		schema:  schema,
		rows:    spool.New(schema, queueBudget(node, 2), spill),
		byKey:   extsort.New(budget/4, spill).WithContext(ctx),
		results: extsort.New(budget/4, spill).WithContext(ctx),
	}
	for key, value := range known.values {
		if err := j.addBuild([]byte(key), value); err != nil {
			j.close()
			return nil, err
		}
	}

	*known = hashTable{}
	return j, nil
}

func (j *diskJoin) close() {
	if j != nil {
		j.rows.Close()
		j.byKey.Close()
		j.results.Close()
	}
}

// addBuild adds a value for a key, such as a row of the reference.
func (j *diskJoin) addBuild(key, value []byte) error { return j.add(key, 0, value) }

// addProbe adds the key of the next queued row. Every row must have one.
func (j *diskJoin) addProbe(key, value []byte) error {
	j.position++
	return j.add(key, j.position, value)
}

func (j *diskJoin) add(key []byte, position uint64, value []byte) error {
	j.scratch = append(binary.BigEndian.AppendUint64(j.scratch[:0], position), value...)
	return j.byKey.Add(key, j.scratch)
}

// joinEntry is a build entry or a probe, as it comes back from the sort.
type joinEntry struct {
	key, position, value []byte
}

func (e joinEntry) isBuild() bool { return binary.BigEndian.Uint64(e.position) == 0 }

// eachByKey visits the entries key by key, each key's in the order in which they were added.
func (j *diskJoin) eachByKey(ctx context.Context, visit func(e joinEntry, newKey bool) error) error {
	var previous []byte
	first := true
	return j.byKey.Drain(ctx, func(key, value []byte) error {
		newKey := first || !bytes.Equal(key, previous)
		first = false
		if newKey {
			previous = append(previous[:0], key...)
		}
		return visit(joinEntry{key: key, position: value[:positionSize], value: value[positionSize:]}, newKey)
	})
}

// setResult must be called once for each probe.
func (j *diskJoin) setResult(probe joinEntry, setResult []byte) error {
	return j.results.Add(probe.position, setResult)
}

// eachRow passes the queued rows to use in their first order, each with its result.
func (j *diskJoin) eachRow(ctx context.Context, use func(batch *record.Batch, row int, result []byte) error) error {
	batch, row := record.NewBatch(j.schema), 0
	return j.results.Drain(ctx, func(_, result []byte) error {
		if row == batch.Len() {
			if _, err := j.rows.Pop(batch); err != nil {
				return err
			}
			row = 0
		}
		row++
		return use(batch, row-1, result)
	})
}
