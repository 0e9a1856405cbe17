package errordata

import (
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/xlsx"
)

// comparedRow is how a row of a corrected file differs from the one that was exported.
type comparedRow struct {
	id, line int64

	changes   []difference
	raw       *string      // if it has been corrected
	respelled []difference // by a spreadsheet, to all appearances
	// doubtful is a bad value that was respelled in only one of the two cells that hold it. A person does that, as in 007 to 7.
	doubtful *difference
	conflict error
}

// difference is a cell that is not as it was exported.
type difference struct {
	line                  int64
	field, exported, cell string
}

// cellState is what has happened to a cell.
type cellState int

const (
	absent cellState = iota // the file has no such column
	untouched
	respelled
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
	if ok {
		compared.state = compareCell(cell, exported)
	}
	return compared
}

func compareRow(row exportedRow, exported record.Reject, columns record.Schema) comparedRow {
	compared := comparedRow{line: row.line()}
	if raw := row.compare("raw", "raw", exported.Raw); raw.cell != "" && raw.state != untouched && raw.state != absent {
		// Where the raw text is all that there is to correct, even a space may be the correction.
		if raw.state == corrected || exported.Row == nil && tidySpaces(raw.cell) == tidySpaces(exported.Raw) {
			compared.raw = &raw.cell
		} else if exported.Row == nil {
			compared.respelled = append(compared.respelled, raw.difference)
		}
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
		case i == bad:
			ownBadValue = row.compare(headingOf(field.Name), field.Name, textOf(exported.Row[i]))
		default:
			compared.add(row.compare(headingOf(field.Name), field.Name, textOf(exported.Row[i])))
		}
	}

	switch {
	case exported.Row == nil:
	case hasOwn && exported.Field != "":
		compared.addBadValue(ownBadValue, row.compare("value", exported.Field, exported.Value))
	case !hasOwn && row.text("field") != "":
		// Such a file has nothing else to correct, so any other spelling is meant, unless digits are lost in it.
		value := row.compare("value", row.text("field"), exported.Value)
		if value.state == respelled && !isDamaged(value.cell) && !isMisdecoded(value.cell, value.exported) {
			value.state = corrected
		}
		compared.add(value)
	}

	return compared
}

func (r *comparedRow) add(cell comparedCell) {
	switch cell.state {
	case corrected:
		r.changes = append(r.changes, cell.difference)
	case respelled:
		r.respelled = append(r.respelled, cell.difference)
	}
}

// addBadValue takes the two cells that hold it: its own column's, and that of the column value. Either may be corrected.
func (r *comparedRow) addBadValue(own, value comparedCell) {
	first, second := own, value
	if value.state > own.state {
		first, second = value, own
	}

	switch {
	case second.state == corrected && first.cell != second.cell:
		r.conflict = errcode.WrongUsage.Errorf("%s is corrected to %q, and value to %q; correct only one of them",
			own.field, own.cell, value.cell)
	case first.state == respelled && second.state == untouched && !isDamaged(first.cell):
		r.doubtful = &first.difference
	default:
		r.add(first)
	}
}
