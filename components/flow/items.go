package flow

import (
	"context"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

type item = map[string]record.Value

// items is the rows from which Run script fills list properties, grouped by the call that they belong to.
type items struct {
	inlet           components.Inlet
	rowKey, itemKey int // -1 gives every call all the items
	byKey           map[string][]item
}

func (t *items) prepare(key string, rows record.Schema, inlet components.Inlet) error {
	*t = items{inlet: inlet, rowKey: -1, itemKey: -1, byKey: map[string][]item{}}
	if key == "" || inlet == nil {
		return nil
	}
	t.rowKey = rows.Index(key)
	t.itemKey = inlet.Schema().Index(key)
	if t.rowKey < 0 || t.itemKey < 0 {
		return errcode.UnknownColumn.Errorf("both inlets need a column %q", key)
	}
	return nil
}

func (t *items) read(ctx context.Context, node components.Node) error {
	if t.inlet == nil {
		return nil
	}

	const maxItems = 1_000_000
	count := 0
	return t.inlet.Each(ctx, func(batch *record.Batch) error {
		count += batch.Len()
		if count > maxItems {
			return errcode.MemoryLimit.Errorf("the items inlet takes at most %d rows; it is for lists such as field mappings", maxItems)
		}

		for row := range batch.Len() {
			fields, key := item{}, keyOf(batch, t.itemKey, row)
			for i, field := range batch.Schema {
				fields[strings.ToLower(field.Name)] = batch.Columns[i].Value(row)
			}
			t.byKey[key] = append(t.byKey[key], fields)
		}

		node.Count(components.Consumed, batch.Len())
		return nil
	})
}

// of returns the items for a call. It is never nil, which would mean that a value is injected.
func (t *items) of(row *record.Batch) []item {
	return append([]item{}, t.byKey[keyOf(row, t.rowKey, 0)]...)
}

func keyOf(batch *record.Batch, column, row int) string {
	if column < 0 {
		return ""
	}
	return batch.Columns[column].Value(row).Text
}
