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

// diskJoin matches rows by key when a hash table would not fit. The rows wait
// in a queue while their keys are sorted, which brings equal keys together.
// Each row's answer is then sorted back into the order of the queue.
type diskJoin struct {
	schema   record.Schema
	rows     *spool.Queue
	byKey    *extsort.Sorter
	results  *extsort.Sorter
	position uint64 // of the latest question; 0 marks a fact
	scratch  []byte
}

const positionSize = 8

// tableBudget returns the size at which a table gives way to a backlog. That leaves room for the sorter that takes its entries.
func tableBudget(node components.Node) (budget int, spill bool) {
	budget, spill = node.Memory()
	if spill {
		budget -= budget / 4
	}
	return budget, spill
}

// newDiskJoin takes over the entries of a table, as facts.
func newDiskJoin(ctx context.Context, node components.Node, known *hashTable) (*diskJoin, error) {
	budget, spill := node.Memory()
	j := &diskJoin{schema: node.Input(inPort).Schema(), byKey: extsort.New(budget/4, spill).WithContext(ctx), results: extsort.New(budget/4, spill).WithContext(ctx)}
	j.rows = spool.New(j.schema, budget/2, spill)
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

// addBuild adds a fact about a key, which belongs to no queued row.
func (j *diskJoin) addBuild(key, value []byte) error { return j.add(key, 0, value) }

// addProbe adds the question of the next queued row. Every row must have one.
func (j *diskJoin) addProbe(key, value []byte) error {
	j.position++
	return j.add(key, j.position, value)
}

func (j *diskJoin) add(key []byte, position uint64, value []byte) error {
	j.scratch = append(binary.BigEndian.AppendUint64(j.scratch[:0], position), value...)
	return j.byKey.Add(key, j.scratch)
}

// joinEntry is a fact or a question, as it comes back.
type joinEntry struct {
	position, value []byte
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
		return visit(joinEntry{position: value[:positionSize], value: value[positionSize:]}, newKey)
	})
}

// setResult must be called once for each question.
func (j *diskJoin) setResult(probe joinEntry, setResult []byte) error {
	return j.results.Add(probe.position, setResult)
}

// eachRow passes the queued rows to use in their first order, each with its answer.
func (j *diskJoin) eachRow(ctx context.Context, use func(batch *record.Batch, row int, answer []byte) error) error {
	batch, row := record.NewBatch(j.schema), 0
	return j.results.Drain(ctx, func(_, answer []byte) error {
		if row == batch.Len() {
			if _, err := j.rows.Pop(batch); err != nil {
				return err
			}
			row = 0
		}
		row++
		return use(batch, row-1, answer)
	})
}
