package transform

import (
	"context"
	"fmt"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

// joinCondition tests pairs of rows. It sees only the columns that it names.
type joinCondition struct {
	program *expr.Program
	columns []sideColumn
	pairs   *record.Batch
	parts   parts
}

// sideColumn is a column of the right input, or one of the left input's probed columns.
type sideColumn struct {
	isLeft bool
	index  int
}

func (j *join) compileCondition(node components.Node) (c *joinCondition, err error) {
	c = &joinCondition{}
	var schema record.Schema
	for _, name := range expr.Columns(j.Condition) {
		column, err := j.findInEither(name)
		if err != nil {
			return nil, err
		}

		var field record.Field
		if column.isLeft {
			field = j.left[column.index]
			column.index = j.probe(column.index)
		} else {
			field = j.right[column.index]
		}

		field.Name = name
		schema = append(schema, field)
		c.columns = append(c.columns, column)
	}

	c.pairs = record.NewBatch(schema)
	c.parts.part = record.NewBatch(schema)
	c.program, err = expr.CompileCondition(j.Condition, schema, node.Variable)
	return c, err
}

func (j *join) findInEither(name string) (column sideColumn, err error) {
	side, unqualified, _ := strings.Cut(name, ".")
	inLeft, inRight := j.left.Index(name), j.right.Index(name)
	switch {
	case strings.EqualFold(side, leftPort) && unqualified != "":
		column.isLeft = true
		column.index, err = components.FindColumn(j.left, unqualified)
	case strings.EqualFold(side, rightPort) && unqualified != "":
		column.index, err = components.FindColumn(j.right, unqualified)
	case inLeft >= 0 && inRight >= 0:
		err = errcode.InvalidExpression.Errorf("both inputs have a column %q; write left.%s or right.%[2]s", name, expr.QuoteColumn(name))
	case inLeft >= 0:
		column = sideColumn{isLeft: true, index: inLeft}
	case inRight >= 0:
		column.index = inRight
	default:
		err = errcode.UnknownColumn.Errorf("neither input has a column %q (text takes 'single quotes'); left has %s, and right has %s",
			name, strings.Join(j.left.Names(), ", "), strings.Join(j.right.Names(), ", "))
	}

	return column, err
}

// test passes on the place of each pair for which the condition is true.
// One for which it has no value stops the join, as in SQL: earlier matches of its left row may have gone on already.
func (c *joinCondition) test(ctx context.Context, left, right *record.Batch, pairs *rowPairs, use func(pair int) error) error {
	c.pairs.Truncate(0)
	for i, column := range c.columns {
		if column.isLeft {
			c.pairs.Columns[i].AppendRows(&left.Columns[column.index], pairs.lefts)
		} else {
			c.pairs.Columns[i].AppendRows(&right.Columns[column.index], pairs.rights)
		}
	}
	for range pairs.lefts {
		c.pairs.EndRow(record.Origin{}, nil)
	}

	tested := 0
	c.parts.evaluate = func(part *record.Batch, room *expr.Budget) error {
		results, failures, err := c.program.EvalContext(ctx, part, room)
		if err != nil {
			return err
		}
		if len(failures) > 0 {
			pair := tested + failures[0].Row
			a, b := left.Origins[pairs.lefts[pair]], right.Origins[pairs.rights[pair]]
			return components.ErrorIn("condition",
				fmt.Errorf("for %s line %d and %s line %d: %w", a.File, a.Line, b.File, b.Line, failures[0].Err))
		}

		for row := 0; row < part.Len() && err == nil; row++ {
			if isTrue(results, row) {
				err = use(tested + row)
			}
		}
		tested += part.Len()
		return err
	}

	return c.parts.take(c.pairs)
}
