package tablewriter

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/spill/extsort"
	"stevedore/internal/spill/keyset"
	"stevedore/internal/spill/spool"
)

// parentsFirst reorders the input of a table that refers to itself, so that each row comes after the one that it refers to.
// Rows with one key keep their order, since that decides which of them stays.
type parentsFirst struct {
	node components.Node
	keys []*rowKey

	rows  int32
	held  *spool.Queue
	byKey *extsort.Sorter // each row's number, by the keys that it has or refers to
}

// rowKey is some columns of the table, which either identify a row or refer to one.
type rowKey struct {
	number    byte // the same for a key and the references to it
	refers    bool
	isLoose   bool // it ignores letter case and trailing blanks
	sources   []int
	converted *record.Batch
	all       []int
	hasher    keyset.Hasher
}

// newParentsFirst returns nil unless the load fills both ends of a reference.
func newParentsFirst(node components.Node, table *connectors.Table, c *Converter) *parentsFirst {
	p := &parentsFirst{node: node}
	for _, reference := range table.SelfReferences {
		p.addReference(c, c.loadedPart(reference))
	}

	if len(p.keys) == 0 {
		return nil
	}

	names := c.Key
	if len(names) == 0 {
		names = table.Key
	}

	if key := c.rowKey(0, names); key != nil {
		key.isLoose = true
		p.keys = append(p.keys, key)
	}

	return p
}

// loadedPart leaves out a column that refers to itself and is not loaded, such as a tenant with a default.
func (c *Converter) loadedPart(reference connectors.Reference) (part connectors.Reference) {
	for i, name := range reference.Columns {
		if name != reference.To[i] || slices.ContainsFunc(c.Columns, func(column connectors.Column) bool { return column.Name == name }) {
			part.Columns = append(part.Columns, name)
			part.To = append(part.To, reference.To[i])
		}
	}
	return part
}

// addReference follows a key of text twice: as it is, and as a server might compare it. A link too many does no harm.
func (p *parentsFirst) addReference(c *Converter, reference connectors.Reference) {
	for _, isLoose := range []bool{false, true} {
		number := byte(len(p.keys)/2 + 1)
		parent := c.rowKey(number, reference.To)
		child := c.rowKey(number, reference.Columns)
		if parent == nil || child == nil || isLoose && !slices.ContainsFunc(parent.converted.Schema, isText) {
			return
		}
		parent.isLoose = isLoose
		child.isLoose = isLoose
		child.refers = true
		p.keys = append(p.keys, parent, child)
	}
}

func isText(field record.Field) bool { return field.Type.Kind == record.Text }

func (c *Converter) rowKey(number byte, names []string) *rowKey {
	key := &rowKey{number: number}
	var schema record.Schema
	for i, name := range names {
		at := slices.IndexFunc(c.Columns, func(column connectors.Column) bool { return column.Name == name })
		if at < 0 {
			return nil
		}
		schema = append(schema, c.Columns[at].Field)
		key.sources = append(key.sources, c.Sources[at])
		key.all = append(key.all, i)
	}

	if len(schema) == 0 {
		return nil
	}

	key.converted = record.NewBatch(schema)
	return key
}

// appendOf adds what sorts a row beside the others with its key, and before those that refer to it.
// It returns nil if the row has no such key.
func (k *rowKey) appendOf(out []byte, input *record.Batch, row int) []byte {
	k.converted.Truncate(0)
	for i, source := range k.sources {
		values := &input.Columns[source]
		if values.Nulls[row] || k.converted.Columns[i].AppendConverted(values, row) != nil {
			return nil
		}
		if converted := &k.converted.Columns[i]; k.isLoose && converted.Type.Kind == record.Text {
			loose := bytes.ToLower(bytes.TrimRight(converted.Bytes(0), " "))
			converted.Truncate(0)
			converted.AppendBytes(loose)
		}
	}

	digest := k.hasher.Of(k.converted, k.all, 0)
	out = append(append(out, k.number), digest[:]...)
	if k.refers {
		return append(out, 1)
	}

	return append(out, 0)
}

// share returns the memory for each of the stores that are in use at once.
func (p *parentsFirst) share() (budget int, spill bool) {
	budget, spill = p.node.Memory()
	return budget / 3, spill
}

// each reads the whole input, and then passes it on. joined marks the rows that are in a cycle with the row before, and may be nil.
func (p *parentsFirst) each(ctx context.Context, in components.Inlet, use func(batch *record.Batch, joined []bool) error) error {
	budget, spill := p.share()
	p.held = spool.New(in.Schema(), budget, spill)
	defer p.held.Close()
	p.byKey = extsort.New(budget, spill).WithContext(ctx)
	defer p.byKey.Close()
	if err := in.Each(ctx, p.hold); err != nil {
		return err
	}

	ranks, err := p.findRanks(ctx)
	if err != nil {
		return err
	}
	if ranks != nil {
		return p.eachInOrder(ctx, in.Schema(), ranks, use)
	}

	return p.eachHeld(ctx, in.Schema(), func(batch *record.Batch) error { return use(batch, nil) })
}

func (p *parentsFirst) hold(batch *record.Batch) error {
	const maxRows = math.MaxInt32 / 8
	if int(p.rows)+batch.Len() > maxRows {
		return errcode.MemoryLimit.Errorf(
			"a table that refers to itself takes at most %d rows in one load; make its foreign key DEFERRABLE INITIALLY DEFERRED", maxRows)
	}

	var buffer [keyset.Size + 2]byte
	var number [4]byte
	for row := range batch.Len() {
		binary.BigEndian.PutUint32(number[:], uint32(p.rows))
		p.rows++
		for _, key := range p.keys {
			sortKey := key.appendOf(buffer[:0], batch, row)
			if sortKey == nil {
				continue
			}
			if err := p.byKey.Add(sortKey, number[:]); err != nil {
				return err
			}
		}
	}

	return p.held.Push(batch)
}

// findRanks returns nil if the rows are in a good order already.
func (p *parentsFirst) findRanks(ctx context.Context) ([]loadRank, error) {
	links := extsort.New(p.share()).WithContext(ctx)
	defer links.Close()
	var key, first, latest []byte // the present key, and the rows that have it
	refersAhead := false
	err := p.byKey.Drain(ctx, func(sortKey, row []byte) error {
		refers := sortKey[len(sortKey)-1] == 1
		isKnown := bytes.Equal(sortKey[:len(sortKey)-1], key)
		switch {
		case refers && isKnown:
			refersAhead = refersAhead || bytes.Compare(first, row) > 0
			return links.Add(row, first)
		case refers: // to a row that the table may have
			return nil
		case isKnown:
			err := links.Add(row, latest)
			copy(latest, row)
			return err
		}

		key = append(key[:0], sortKey[:len(sortKey)-1]...)
		first = append(first[:0], row...)
		latest = append(latest[:0], row...)
		return nil
	})
	if err != nil || !refersAhead {
		return nil, err
	}

	var graph dependencies
	err = links.Drain(ctx, func(row, parent []byte) error {
		graph.add(int32(binary.BigEndian.Uint32(row)), int32(binary.BigEndian.Uint32(parent)))
		return nil
	})
	if err != nil {
		return nil, err
	}

	return graph.order(ctx, p.rows)
}

func (p *parentsFirst) eachHeld(ctx context.Context, schema record.Schema, use func(*record.Batch) error) error {
	batch := record.NewBatch(schema)
	for ctx.Err() == nil {
		batch.Truncate(0)
		if more, err := p.held.Pop(batch); !more {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (p *parentsFirst) eachInOrder(
	ctx context.Context, schema record.Schema, ranks []loadRank, use func(*record.Batch, []bool) error,
) error {
	sorted := extsort.New(p.share()).WithContext(ctx)
	defer sorted.Close()
	one := record.NewBatch(schema)
	var key, encoded []byte
	err := p.eachHeld(ctx, schema, func(batch *record.Batch) (err error) {
		for row := 0; row < batch.Len() && err == nil; row++ {
			one.Truncate(0)
			one.AppendRow(batch, row)
			encoded, _ = one.AppendBinary(encoded[:0]) // it cannot fail
			key = ranks[row].appendKey(key[:0])
			err = sorted.Add(key, encoded)
		}
		ranks = ranks[batch.Len():]
		return err
	})
	if err != nil {
		return err
	}

	const batchBytes = 1 << 20
	out, size := record.NewBatch(schema), 0
	var joined []bool
	err = sorted.Drain(ctx, func(key, encoded []byte) error {
		if size >= batchBytes && !isJoinedKey(key) {
			if err := use(out, joined); err != nil {
				return err
			}
			out.Truncate(0)
			joined = joined[:0]
			size = 0
		}

		if err := one.UnmarshalBinary(encoded); err != nil {
			return err
		}

		out.AppendRow(one, 0)
		joined = append(joined, isJoinedKey(key))
		size += len(encoded)
		return nil
	})
	if err != nil {
		return err
	}

	return use(out, joined)
}

// joinedAmong returns the marks of the rows that are kept. One is joined to the kept row before it if all between them were.
func joinedAmong(joined []bool, kept []int) []bool {
	marks := make([]bool, len(kept))
	for i := 1; i < len(kept); i++ {
		marks[i] = !slices.Contains(joined[kept[i-1]+1:kept[i]+1], false)
	}
	return marks
}
