package transform

import (
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
)

// rowErrors gathers the faults in a batch's rows, so that each row is rejected once, for its first fault, in the order of the input.
type rowErrors struct {
	faults []fault
	passed []int
}

type fault struct {
	row    int
	field  string
	reason error
}

func (e *rowErrors) add(row int, field string, reason error) {
	e.faults = append(e.faults, fault{row, field, reason})
}

// reset forgets the faults of rows that are to be evaluated again.
func (e *rowErrors) reset() { e.faults = e.faults[:0] }

// rejectFailed rejects the rows that failed and returns the others. It leaves the list empty, for the next batch.
func (e *rowErrors) rejectFailed(node components.Node, batch *record.Batch) ([]int, error) {
	slices.SortStableFunc(e.faults, func(a, b fault) int { return a.row - b.row })
	faults := slices.CompactFunc(e.faults, func(a, b fault) bool { return a.row == b.row })
	e.faults = e.faults[:0]
	e.passed = e.passed[:0]
	for row := range batch.Len() {
		if len(faults) == 0 || faults[0].row != row {
			e.passed = append(e.passed, row)
			continue
		}
		if err := node.RejectRow(batch, row, faults[0].field, faults[0].reason); err != nil {
			return nil, err
		}
		faults = faults[1:]
	}

	return e.passed, nil
}

// convert refills a column with another's values, exactly. A value that does not fit becomes NULL, and is reported.
func convert(into, source *record.Column, misfit func(row int, err error)) {
	into.Truncate(0)
	for row := range source.Len() {
		if err := into.AppendConverted(source, row); err != nil {
			into.AppendNull()
			misfit(row, err)
		}
	}
}

// move gives a column another's values without copying them. The source is left with memory to reuse.
func move(into, source *record.Column) { *into, *source = *source, *into }

// moveOrigins gives a batch the origins and raw text of another.
func moveOrigins(into, source *record.Batch) {
	into.Origins, source.Origins = source.Origins, into.Origins
	move(&into.Raw, &source.Raw)
}
