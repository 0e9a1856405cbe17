package errordata

import (
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/xlsx"
)

// comparedRow is how a row of a corrected file differs from the one that was exported.
type comparedRow struct {
	id, line int64

	changes []difference
	// suspects look respelled by a spreadsheet, but may be fixes.
	suspects []difference
	conflict error
}

// difference is a cell that is not as it was exported.
type difference struct {
	line                  int64
	field, exported, cell string
	isRaw                 bool // it is the row's source text, and no field
	// isValue says that exported is the canonical text of a value of its column's type.
	isValue bool
	// isStored says that a workbook holds the cell as a number or a date, and isLiteral that the file holds it as text, as it was typed.
	isStored, isLiteral bool
	reader              fixReader
}

// cellState is what has happened to a cell.
type cellState int

const (
	absent cellState = iota // the file has no such column
	untouched
	respelled // to all appearances
	corrected
)

// compareCell does not count what the export itself changed: an apostrophe before a formula, and escaped control characters.
func compareCell(cell, exported string) cellState {
	bare := withoutGuard(cell)
	switch {
	case cell == exported, bare == exported, cell == xlsx.Legible(exported):
		return untouched
	case isRespelling(bare, exported), isRespelling(cell, exported), isRespelling(cell, xlsx.Legible(exported)):
		return respelled
	}
	return corrected
}

func withoutGuard(cell string) string {
	bare, hasApostrophe := strings.CutPrefix(cell, "'")
	if hasApostrophe && strings.IndexAny(strings.TrimSpace(bare), "=+-@") == 0 {
		return bare
	}
	return cell
}

func textOf(value *string) string {
	if value == nil {
		return ""
	}
	return *value
}

// comparedCell is a difference, unless its state says that there is none.
type comparedCell struct {
	difference
	state cellState
}

func (r exportedRow) compare(heading, field, exported string) comparedCell {
	cell, ok := r.cell(heading)
	compared := comparedCell{difference: difference{line: r.line(), field: field, exported: exported, cell: withoutGuard(cell)}}
	if !ok {
		return compared
	}

	compared.isStored = r.stored[cellPlace{r.line(), r.column(heading)}]
	compared.isLiteral = !r.isDelimited && !compared.isStored
	compared.state = compareCell(cell, exported)
	if compared.state == respelled && compared.isLiteral {
		compared.state = corrected
	}

	return compared
}

// rowComparer makes a comparedRow, and shows each cell to the file's evidence.
type rowComparer struct {
	comparedRow
	evidence *evidence
}

func compareRow(row exportedRow, exported record.Reject, columns record.Schema, seen *evidence) comparedRow {
	compared := rowComparer{comparedRow: comparedRow{line: row.line()}, evidence: seen}
	if raw := row.compare("raw", "raw", exported.Raw); raw.cell != "" {
		raw.isRaw = true
		// Where the raw text is all that there is to correct, even a space may be the correction.
		if raw.state == respelled && exported.Row == nil && tidySpaces(raw.cell) == tidySpaces(exported.Raw) {
			raw.state = corrected
		}
		compared.add(raw)
	}

	hasOwn := hasOwnColumns(row.batch.Schema)
	bad := columns.Index(exported.Field)
	var ownBadValue comparedCell
	for i, field := range columns {
		switch {
		case !hasOwn:
		case exported.Row == nil && row.text(headingOf(field.Name)) != "":
			compared.conflict = errcode.WrongUsage.Errorf("%s could not be cut into fields, so correct its raw text, and leave %s empty",
				exported.Place(), field.Name)
		case i >= len(exported.Row):
		default:
			cell := row.compare(headingOf(field.Name), field.Name, textOf(exported.Row[i]))
			cell.isValue = field.Type.Kind != record.Text && !slices.Contains(exported.AsWritten, i)
			if i == bad {
				ownBadValue = cell
			} else {
				compared.add(cell)
			}
		}
	}

	value := row.compare("value", exported.Field, exported.Value)
	switch {
	case exported.Row != nil && hasOwn && exported.Field != "":
		value.isValue = ownBadValue.isValue && value.exported == ownBadValue.exported
		compared.addBadValue(ownBadValue, value)
	case exported.Row != nil && !hasOwn && row.text("field") != "":
		// Such a file has nothing else to correct, so any other spelling is meant, unless digits are lost in it.
		value.field = row.text("field")
		if value.state == respelled && !isDamaged(value.cell) && !isMisdecoded(value.cell, value.exported) {
			value.state = corrected
		}
		compared.add(value)
	case value.state == corrected && value.cell != "" && hasOwn && exported.Row != nil:
		compared.conflict = errcode.WrongUsage.Errorf("value is %.40q, but %s has no one bad field; "+
			"empty that cell, and write the fix in the field's own column", value.cell, exported.Place())
	case value.state == corrected && value.cell != "" && exported.Row == nil && compareCell(row.text("raw"), exported.Raw) == untouched &&
		row.text(checkColumn) == checkOf(exported):
		compared.conflict = errcode.WrongUsage.Errorf("value is %.40q, but %s could not be cut into fields; correct its raw text instead",
			value.cell, exported.Place())
	}

	return compared.comparedRow
}

func (r *rowComparer) add(cell comparedCell) {
	r.evidence.add(cell)
	switch cell.state {
	case corrected:
		r.changes = append(r.changes, cell.difference)
	case respelled:
		r.suspects = append(r.suspects, cell.difference)
	}
}

// addBadValue takes the two cells that hold it: its own column's, and that of the column value. Either may be corrected.
func (r *rowComparer) addBadValue(own, value comparedCell) {
	first, second := own, value
	if value.state > own.state {
		first, second = value, own
	}

	switch {
	case second.state == corrected && first.cell != second.cell:
		r.conflict = errcode.WrongUsage.Errorf("%s is corrected to %q, and value to %q; correct only one of them",
			own.field, own.cell, value.cell)
	case first.state == respelled && second.state == untouched: // a spreadsheet would have changed both
		r.evidence.add(second)
		r.add(first)
	default:
		r.add(first)
	}
}
