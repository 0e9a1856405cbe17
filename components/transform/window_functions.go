package transform

import (
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// windowFunction is given the rows of each partition in order, and writes one result for each, in that order.
type windowFunction interface {
	// addRow takes a column of one value, or nil if the function reads none.
	addRow(value *record.Column, results *valueQueue) error
	// endTies follows the last of some rows that tie. At the end of a partition, every result must have been written.
	endTies(endsPartition bool, results *valueQueue) error
}

const noColumn = -1

// newWindowFunction also returns the type of its results, and the input column that it reads.
func newWindowFunction(input record.Schema, item windowItem) (f windowFunction, result record.Type, column int, err error) {
	const farthest = 10_000
	switch {
	case slices.Contains(numberings, item.Function):
		return &numbering{function: item.Function}, integerType, noColumn, nil
	case slices.Contains(windowTotals, item.Function):
		m, column, err := measureOf(input, item.Function, item.Column)
		if item.Column == "" {
			column = noColumn
		}
		return &windowTotal{measure: m, frame: item.Frame, result: record.Column{Type: m.result}}, m.result, column, err
	case item.Offset > farthest:
		return nil, result, 0, errcode.InvalidProperty.Errorf("offset can be at most %d", farthest)
	}

	column, err = columnFor(input, item.Function, item.Column)
	if err != nil {
		return nil, result, 0, err
	}

	result = input[column].Type
	switch item.Function {
	case "lag":
		f = &lag{earlier: slices.Repeat([]record.Column{{Type: result}}, item.Offset)}
	case "lead":
		f = &lead{offset: int64(item.Offset)}
	default:
		f = &heldValue{function: item.Function, value: record.Column{Type: result}}
	}
	return f, result, column, nil
}

// numbering is row_number, rank and dense_rank.
type numbering struct {
	function string
	// In the partition so far: the rows, those before the present ties, and the sets of ties that have ended.
	rows, rowsBefore, tiesBefore int64
}

func (n *numbering) addRow(_ *record.Column, results *valueQueue) error {
	n.rows++
	switch n.function {
	case "rank":
		results.values().AppendInt(n.rowsBefore + 1)
	case "dense_rank":
		results.values().AppendInt(n.tiesBefore + 1)
	default:
		results.values().AppendInt(n.rows)
	}
	return results.endValue()
}

func (n *numbering) endTies(endsPartition bool, _ *valueQueue) error {
	n.rowsBefore = n.rows
	n.tiesBefore++
	if endsPartition {
		*n = numbering{function: n.function}
	}
	return nil
}

type lag struct {
	earlier []record.Column // the latest values, each at its row's number modulo the offset
	rows    int
}

func (l *lag) addRow(value *record.Column, results *valueQueue) (err error) {
	slot := &l.earlier[l.rows%len(l.earlier)]
	if l.rows < len(l.earlier) {
		err = results.add(nil, 1)
	} else {
		err = results.add(slot, 1)
	}

	l.rows++
	hold(slot, value)
	return err
}

func hold(into, value *record.Column) {
	into.Truncate(0)
	into.AppendFrom(value, 0)
}

func (l *lag) endTies(endsPartition bool, _ *valueQueue) error {
	if endsPartition {
		l.rows = 0
	}
	return nil
}

// lead writes each value as the result of an earlier row.
type lead struct{ offset, rows int64 }

func (l *lead) addRow(value *record.Column, results *valueQueue) error {
	l.rows++
	if l.rows <= l.offset {
		return nil
	}
	return results.add(value, 1)
}

func (l *lead) endTies(endsPartition bool, results *valueQueue) error {
	if !endsPartition {
		return nil
	}
	waiting := min(l.rows, l.offset)
	l.rows = 0
	return results.add(nil, waiting)
}

// heldValue is first, last and fill_down.
type heldValue struct {
	function string
	value    record.Column
	rows     int64
}

func (h *heldValue) addRow(value *record.Column, results *valueQueue) error {
	h.rows++
	if h.rows == 1 || h.function == "last" || h.function == "fill_down" && !value.Nulls[0] {
		hold(&h.value, value)
	}

	if h.function == "last" {
		return nil
	}
	return results.add(&h.value, 1)
}

func (h *heldValue) endTies(endsPartition bool, results *valueQueue) error {
	if !endsPartition {
		return nil
	}

	rows := h.rows
	h.rows = 0
	if h.function != "last" {
		return nil
	}
	return results.add(&h.value, rows)
}

// windowTotal is one of Aggregate's functions, over a frame that starts with the partition.
type windowTotal struct {
	measure measure
	frame   string
	total   accumulator
	waiting int64 // the rows whose frames have not ended
	result  record.Column
}

func (t *windowTotal) addRow(value *record.Column, results *valueQueue) error {
	t.waiting++
	if t.measure.seesNulls || !value.Nulls[0] {
		t.total.count++
		if t.measure.add != nil {
			t.measure.add(&t.total, value, 0)
		}
	}

	if t.frame != "rows" {
		return nil
	}
	return t.write(results)
}

func (t *windowTotal) endTies(endsPartition bool, results *valueQueue) (err error) {
	if t.waiting > 0 && (endsPartition || t.frame == "range") {
		err = t.write(results)
	}
	if endsPartition {
		t.total = accumulator{}
	}
	return err
}

func (t *windowTotal) write(results *valueQueue) error {
	t.result.Truncate(0)
	if err := t.measure.finish(&t.total, &t.result); err != nil {
		return errcode.OutOfRange.Errorf("%w; convert its column to a decimal in a Mapper", err)
	}

	rows := t.waiting
	t.waiting = 0
	return results.add(&t.result, rows)
}
