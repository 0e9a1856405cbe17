package transform

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

// totalFilters gives each filtered total a column of its own, after the input's. It is NULL in the rows that the total leaves out.
type totalFilters struct {
	schema  record.Schema
	filters []totalFilter
}

type totalFilter struct {
	condition
	column     int
	countsRows bool // its column holds the condition's own results
}

// add returns the place of the new column.
func (f *totalFilters) add(test condition, column int, countsRows bool) int {
	field := f.schema[column]
	if countsRows {
		field = record.Field{Type: test.program.Type()}
	}

	f.filters = append(f.filters, totalFilter{condition: test, column: column, countsRows: countsRows})
	f.schema = append(f.schema, field)
	return len(f.schema) - 1
}

// each passes on the input with those columns. A row for which a condition fails is rejected, and counts in no total.
func (f *totalFilters) each(ctx context.Context, node components.Node, use func(*record.Batch) error) error {
	input := node.Input(inPort)
	if len(f.filters) == 0 {
		return input.Each(ctx, use)
	}

	var faults rowErrors
	wide, inputColumns := record.NewBatch(f.schema), allColumns(input.Schema())
	added := wide.Columns[len(inputColumns):]
	return eachInParts(ctx, input, func(batch *record.Batch, room *expr.Budget) error {
		faults.reset()
		for i, filter := range f.filters {
			if err := filter.fill(ctx, &added[i], batch, room, &faults); err != nil {
				return err
			}
		}

		passed, err := faults.rejectFailed(node, batch)
		if err != nil {
			return err
		}

		shareColumns(wide, batch, inputColumns)
		wide.Keep(passed)
		return use(wide)
	})
}

func (f totalFilter) fill(ctx context.Context, into *record.Column, batch *record.Batch, room *expr.Budget, faults *rowErrors) error {
	results, err := f.test(ctx, batch, room, faults)
	if err != nil {
		return err
	}

	values := &batch.Columns[f.column]
	if f.countsRows {
		values = results
	}

	into.Truncate(0)
	for row := range batch.Len() {
		if isTrue(results, row) {
			into.AppendFrom(values, row)
		} else {
			into.AppendNull()
		}
	}
	return nil
}
