package tablewriter

import (
	"context"
	"slices"
	"strings"
	"sync"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/spill/keyset"
)

// rejectedKeys knows which stored rows a sync must keep, because their source rows were rejected. A nil one takes no notice.
type rejectedKeys struct {
	mu sync.Mutex // rejects come from the goroutines of the nodes upstream
	// isOpen is true from the start of the stage to the end of the input.
	isOpen bool
	// hasUnknown says that a reject's key could not be told, so that it may stand for any row.
	hasUnknown bool

	node    builtinapi.Node
	columns []int            // of the key, among the loaded ones
	inInput []string         // the input's names for them
	places  map[string][]int // of the same in the rejects of each node
	keys    *pendingRows

	index  *keyset.Index // nil if there are no keys
	loose  *record.Batch // one key, as scratch
	hasher keyset.Hasher
}

// start comes before any row moves.
func (k *rejectedKeys) start(node components.Node, c *Converter, input record.Schema) {
	var schema record.Schema
	for _, name := range c.Key {
		at := indexOfColumn(c.Columns, name)
		k.columns = append(k.columns, at)
		k.inInput = append(k.inInput, input[c.Sources[at]].Name)
		schema = append(schema, record.Field{Name: name, Type: Unsized(c.Columns[at].Type)})
	}

	k.node = builtinapi.Of(node)
	k.places = map[string][]int{}
	k.keys = newPendingRows(node, schema)
	k.loose = record.NewBatch(schema)
	k.isOpen = true
}

func (k *rejectedKeys) add(reject record.Reject) error {
	if k == nil {
		return nil
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.isOpen || k.hasUnknown {
		return nil
	}

	if !k.parseKey(reject) {
		k.hasUnknown = true
		return nil
	}

	return k.keys.add(k.loose, 0)
}

// parseKey puts a reject's key in k.loose, if it can be told.
func (k *rejectedKeys) parseKey(reject record.Reject) bool {
	if k.places[reject.Node] == nil {
		for _, name := range k.inInput {
			k.places[reject.Node] = append(k.places[reject.Node], k.node.ColumnInRejects(reject.Node, name))
		}
	}

	k.loose.Truncate(0)
	for i, place := range k.places[reject.Node] {
		if place < 0 || place >= len(reject.Row) || reject.Row[place] == nil || slices.Contains(reject.AsWritten, place) {
			return false
		}
		if k.loose.Columns[i].AppendText([]byte(*reject.Row[place])) != nil {
			return false
		}
	}

	k.loose.EndRow(record.Origin{}, nil)
	return len(k.columns) > 0
}

// finish is called at the end of the input, with the number of rejects that it has not been shown.
func (k *rejectedKeys) finish(unseen int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.isOpen = false
	k.hasUnknown = k.hasUnknown || unseen > 0
}

type normalizeFunc func(ctx context.Context, column int, values *record.Column) (record.Column, error)

// buildIndex does nothing the second time.
func (k *rejectedKeys) buildIndex(ctx context.Context, normalize normalizeFunc) error {
	if k.index != nil || k.hasUnknown || k.keys.count == 0 {
		return nil
	}
	if err := k.keys.flush(); err != nil {
		return err
	}

	builder := keyset.NewBuilder()
	defer builder.Close()
	err := k.keys.Each(ctx, func(batch *record.Batch) (err error) {
		for i := 0; i < len(k.columns) && err == nil; i++ {
			batch.Columns[i], err = normalize(ctx, k.columns[i], &batch.Columns[i])
		}
		for row := 0; row < batch.Len() && err == nil; row++ {
			err = builder.Add(k.looseKey(func(i int) record.Value { return batch.Columns[i].Value(row) }), 1)
		}
		return err
	})
	if err != nil {
		return err
	}

	k.index, err = builder.Build(ctx)
	return err
}

// looseKey ignores letter case and trailing blanks, as the table may. A row too many that is kept does no harm.
func (k *rejectedKeys) looseKey(valueOf func(column int) record.Value) keyset.Key {
	k.loose.Truncate(0)
	all := make([]int, len(k.columns))
	for i := range all {
		value := valueOf(i)
		if value.Type.Kind == record.Text {
			value.Text = strings.ToLower(strings.TrimRight(value.Text, " "))
		}
		if k.loose.Columns[i].AppendValue(value) != nil {
			k.loose.Columns[i].AppendNull()
		}
		all[i] = i
	}
	return k.hasher.Of(k.loose, all, 0)
}

// mayStandFor tells whether a rejected row may be the source of a stored one, which gives its values by their loaded columns.
func (k *rejectedKeys) mayStandFor(valueOf func(column int) record.Value) (bool, error) {
	if k.index == nil || k.hasUnknown {
		return k.hasUnknown, nil
	}
	rank, err := k.index.Newest(k.looseKey(func(i int) record.Value { return valueOf(k.columns[i]) }))
	return rank > 0, err
}

func (k *rejectedKeys) close() {
	if k != nil && k.keys != nil {
		k.keys.Close()
		k.index.Close()
	}
}
