// Package transform holds the components that map, check, match, order and
// group rows. Those that hold rows give the same result, in the same order,
// whether or not they spill to disk.
package transform

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Specs returns the family's components.
func Specs() []components.Spec {
	return []components.Spec{
		rowsSpec, seriesSpec,
		mapperSpec, filterSpec, switchSpec, lookupSpec, joinSpec, sortSpec, aggregateSpec, windowSpec, pivotSpec, unpivotSpec, splitSpec,
		unionSpec, limitSpec,
		validateSpec, deduplicateSpec,
	}
}

const inPort, outPort = "in", "out"

var (
	oneInlet  = []components.Port{{Name: inPort}}
	oneOutlet = []components.Port{{Name: outPort}}
)

func allColumns(schema record.Schema) []int {
	indexes := make([]int, len(schema))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

func fieldsAt(schema record.Schema, columns []int) record.Schema {
	fields := make(record.Schema, len(columns))
	for i, column := range columns {
		fields[i] = schema[column]
	}
	return fields
}

// keptColumns is the lineage of the input's columns that a transform passes on under their own names.
func keptColumns(port string, input record.Schema) []components.Derivation {
	kept := make([]components.Derivation, len(input))
	for i, field := range input {
		kept[i] = components.Derivation{Column: field.Name, From: []components.InputRef{{Port: port, Column: field.Name}}}
	}
	return kept
}

// repeatableRaw returns a row's raw text for each of the rows that are made of it. A long one is left out,
// since a line with a million parts would otherwise be copied a million times.
func repeatableRaw(batch *record.Batch, row int) []byte {
	const longest = 4 << 10
	if raw := batch.Raw.Bytes(row); len(raw) <= longest {
		return raw
	}
	return nil
}

// addField refuses a name that the schema has already, in any letter case, as most databases would.
func addField(schema record.Schema, field record.Field) (record.Schema, error) {
	if slices.ContainsFunc(schema, func(f record.Field) bool { return strings.EqualFold(f.Name, field.Name) }) {
		return nil, errcode.InvalidProperty.Errorf("the output has a column %q already; give this one another name", field.Name)
	}
	return append(schema, field), nil
}

// describeValues writes some of a row's values for a reject's reason, as in: id = "7", day = NULL.
func describeValues(batch *record.Batch, row int, columns []int) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = batch.Schema[column].Name + " = NULL"
		if value := batch.Columns[column].Value(row); !value.Null {
			parts[i] = fmt.Sprintf("%s = %.60q", batch.Schema[column].Name, value.Text)
		}
	}
	return strings.Join(parts, ", ")
}

// A batch that is built row by row is sent on once it has this many rows or bytes.
const batchRows, batchBytes = 4096, 1 << 20

func isFull(batch *record.Batch) bool { return batch.Len() >= batchRows || batch.Size() >= batchBytes }

func emitIfFull(ctx context.Context, node components.Node, batch *record.Batch) error {
	if !isFull(batch) {
		return nil
	}
	return node.Emit(ctx, outPort, batch)
}

// shareColumns makes a batch show some columns of another, without copying them.
func shareColumns(view, batch *record.Batch, columns []int) {
	for i, column := range columns {
		view.Columns[i] = batch.Columns[column]
	}
	view.Origins = batch.Origins
	view.Raw = batch.Raw
}
