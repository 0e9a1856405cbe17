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

// backlog matches rows by key when a hash table would not fit. The rows wait
// in a queue while their keys are sorted, which brings equal keys together.
// Each row's answer is then sorted back into the order of the queue.
type backlog struct {
	schema   record.Schema
	rows     *spool.Queue
	byKey    *extsort.Sorter
	answers  *extsort.Sorter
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

// newBacklog takes over the entries of a table, as facts.
func newBacklog(ctx context.Context, node components.Node, known *table) (*backlog, error) {
	budget, spill := node.Memory()
	b := &backlog{schema: node.Input(inPort).Schema(), byKey: extsort.New(budget/4, spill).WithContext(ctx), answers: extsort.New(budget/4, spill).WithContext(ctx)}
	b.rows = spool.New(b.schema, budget/2, spill)
	for key, value := range known.values {
		if err := b.tell([]byte(key), value); err != nil {
			b.close()
			return nil, err
		}
	}
	*known = table{}
	return b, nil
}

func (b *backlog) close() {
	if b != nil {
		b.rows.Close()
		b.byKey.Close()
		b.answers.Close()
	}
}

// tell adds a fact about a key, which belongs to no queued row.
func (b *backlog) tell(key, value []byte) error { return b.add(key, 0, value) }

// ask adds the question of the next queued row. Every row must have one.
func (b *backlog) ask(key, value []byte) error {
	b.position++
	return b.add(key, b.position, value)
}

func (b *backlog) add(key []byte, position uint64, value []byte) error {
	b.scratch = append(binary.BigEndian.AppendUint64(b.scratch[:0], position), value...)
	return b.byKey.Add(key, b.scratch)
}

// entry is a fact or a question, as it comes back.
type entry struct {
	position, value []byte
}

func (e entry) isFact() bool { return binary.BigEndian.Uint64(e.position) == 0 }

// walk visits the entries key by key, each key's in the order in which they were added.
func (b *backlog) walk(ctx context.Context, visit func(e entry, newKey bool) error) error {
	var previous []byte
	first := true
	return b.byKey.Drain(ctx, func(key, value []byte) error {
		newKey := first || !bytes.Equal(key, previous)
		first = false
		if newKey {
			previous = append(previous[:0], key...)
		}
		return visit(entry{position: value[:positionSize], value: value[positionSize:]}, newKey)
	})
}

// answer must be called once for each question.
func (b *backlog) answer(question entry, answer []byte) error {
	return b.answers.Add(question.position, answer)
}

// replay passes the queued rows to use in their first order, each with its answer.
func (b *backlog) replay(ctx context.Context, use func(batch *record.Batch, row int, answer []byte) error) error {
	batch, row := record.NewBatch(b.schema), 0
	return b.answers.Drain(ctx, func(_, answer []byte) error {
		if row == batch.Len() {
			if _, err := b.rows.Pop(batch); err != nil {
				return err
			}
			row = 0
		}
		row++
		return use(batch, row-1, answer)
	})
}
