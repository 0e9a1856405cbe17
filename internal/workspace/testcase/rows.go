package testcase

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/unicode/norm"

	"stevedore/connectors/record"
	"stevedore/internal/engine/runreport"
)

// RowDifference is a row that is missing, one that was not expected, or a pair that differ in some cells. NULL is nil.
type RowDifference struct {
	Line     int64     `json:"line,omitempty"` // in the file of expected rows
	Expected []*string `json:"expected,omitempty"`
	Actual   []*string `json:"actual,omitempty"`
	// Cells are the places of the columns in which a pair differ.
	Cells []int `json:"cells,omitempty"`
}

// keyOf is the same for two values only if they are equal. 1.50 equals 1.5.
func keyOf(cell *string, of record.Type) string {
	if cell == nil {
		return "null"
	}

	text := *cell
	if of.Kind == record.Decimal && strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return strconv.Quote(text)
}

func (t table) keysOf(r row) []string {
	keys := make([]string, len(r.cells))
	for i, cell := range r.cells {
		keys[i] = keyOf(cell, t.columns[i].Type)
	}
	return keys
}

// compareTables takes two tables with the same columns.
func compareTables(path, file string, want, got table, isOrdered bool) []Failure {
	const mostShown = 20
	missing, unexpected := got.without(want.rows, got.rows), got.without(got.rows, want.rows)
	if len(missing)+len(unexpected) == 0 {
		return checkOrder(path, file, want, got, isOrdered)
	}

	differences := got.pair(missing, unexpected)
	failure := Failure{Node: path, Columns: got.columns.Names(), Rows: differences[:min(len(differences), mostShown)]}
	failure.Message = fmt.Sprintf("%s came, and %s has %s; %s",
		runreport.Rows(int64(len(got.rows))), file, humanize.Comma(int64(len(want.rows))), countKinds(differences))
	return append([]Failure{failure}, explainMissing(path, file, missing)...)
}

// explainMissing names the first line that may not have been read as its writer meant.
func explainMissing(path, file string, missing []row) []Failure {
	for _, r := range missing {
		switch {
		case r.fault != "":
			return failuref(path, "%s line %d: %s", file, r.line, r.fault)
		case r.isBlank():
			return failuref(path, "%s line %d has no values, so it is a row of NULLs; delete it if none is meant", file, r.line)
		}
	}
	return nil
}

func checkOrder(path, file string, want, got table, isOrdered bool) []Failure {
	for i := 0; isOrdered && i < len(want.rows); i++ {
		if cells := got.differingCells(want.rows[i], got.rows[i]); cells != nil {
			first := RowDifference{Line: want.rows[i].line, Expected: want.rows[i].cells, Actual: got.rows[i].cells, Cells: cells}
			message := fmt.Sprintf(`the rows of %s came in another order; if that does not matter, set "ordered" to false`, file)
			return []Failure{{Node: path, Message: message, Columns: got.columns.Names(), Rows: []RowDifference{first}}}
		}
	}
	return nil
}

// without returns the rows that are left once each of the others has taken one that equals it.
func (t table) without(rows, others []row) (left []row) {
	counts := map[string]int{}
	for _, other := range others {
		counts[strings.Join(t.keysOf(other), ",")]++
	}

	for _, r := range rows {
		key := strings.Join(t.keysOf(r), ",")
		if counts[key] == 0 {
			left = append(left, r)
		} else {
			counts[key]--
		}
	}
	return left
}

func (t table) differingCells(a, b row) (places []int) {
	for i, column := range t.columns {
		if keyOf(a.cells[i], column.Type) != keyOf(b.cells[i], column.Type) {
			places = append(places, i)
		}
	}
	return places
}

// pair shows a missing row beside the unexpected one that is most like it, if they share their first value or half of all.
func (t table) pair(missing, unexpected []row) (differences []RowDifference) {
	const searched = 200
	for _, want := range missing {
		difference := RowDifference{Line: want.line, Expected: want.cells}
		best := -1
		for i, got := range unexpected[:min(len(unexpected), searched)] {
			cells := t.differingCells(want, got)
			isAlike := !slices.Contains(cells, 0) || 2*len(cells) <= len(t.columns) || len(missing) == 1 && len(unexpected) == 1
			if isAlike && (best < 0 || len(cells) < len(difference.Cells)) {
				best = i
				difference.Actual, difference.Cells = got.cells, cells
			}
			if best >= 0 && len(differences) > searched { // these are only counted
				break
			}
		}

		if best >= 0 {
			copy(unexpected[1:best+1], unexpected[:best]) // it moves at most the searched rows
			unexpected = unexpected[1:]
		}
		differences = append(differences, difference)
	}

	for _, got := range unexpected {
		differences = append(differences, RowDifference{Actual: got.cells})
	}
	return differences
}

func countKinds(differences []RowDifference) string {
	counts := map[string]int64{}
	for _, d := range differences {
		counts[d.Kind()]++
	}

	var parts []string
	for _, kind := range []string{Different, Missing, Unexpected} {
		if counts[kind] > 0 {
			parts = append(parts, humanize.Comma(counts[kind])+" "+kind)
		}
	}
	return strings.Join(parts, ", ")
}

// The kinds of RowDifference.
const Different, Missing, Unexpected = "different", "missing", "unexpected"

// Kind says which it is.
func (d RowDifference) Kind() string {
	switch {
	case d.Actual == nil:
		return Missing
	case d.Expected == nil:
		return Unexpected
	}
	return Different
}

// Texts returns the row for people. A cell that differs has both its values.
func (d RowDifference) Texts() []string {
	cells := d.Actual
	if cells == nil {
		cells = d.Expected
	}

	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = Show(cell)
	}
	for _, i := range d.Cells {
		expected := Show(d.Expected[i])
		if norm.NFC.String(texts[i]) == norm.NFC.String(expected) { // they would look the same
			texts[i], expected = strconv.QuoteToASCII(texts[i]), strconv.QuoteToASCII(expected)
		}
		texts[i] += " (expected " + expected + ")"
	}
	return texts
}
