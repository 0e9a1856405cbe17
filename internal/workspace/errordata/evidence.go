package errordata

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/locale"
)

// evidence is what a whole file shows about the program that saved it. It decides on the cells that look respelled.
type evidence struct {
	// changed and kept count the cells that look respelled, and those that would have been and are as they were exported.
	changed, kept map[cellClass]int
	keptIn        map[columnClass]bool
	suspects      []difference
	fields        votes[string] // that have a suspect
	hasKeptDate   bool

	// The rest is set by conclude.
	saved savedSpelling
	// provenOrder is that of the respelled dates which can be read in one order only.
	provenOrder locale.DateOrder
}

type columnClass struct {
	field string
	cellClass
}

func newEvidence() *evidence {
	return &evidence{changed: map[cellClass]int{}, kept: map[cellClass]int{}, keptIn: map[columnClass]bool{}, fields: votes[string]{}}
}

func (d difference) class() cellClass { return kindOf(d.cell, d.exported).classOf(d.exported) }

func (e *evidence) add(cell comparedCell) {
	switch {
	case cell.state == respelled:
		e.changed[cell.class()]++
		e.fields.add(cell.field)
		e.suspects = append(e.suspects, cell.difference)
	case cell.state == untouched && cell.exported != "":
		e.hasKeptDate = e.hasKeptDate || len(cell.exported) <= len("2006-01-02 15:04:05") && isSpreadsheetDate(cell.exported)
		for kind := range respellingKinds {
			if kind.appliesTo(cell.exported) {
				class := kind.classOf(cell.exported)
				e.kept[class]++
				e.keptIn[columnClass{cell.field, class}] = true
			}
		}
	}
}

// conclude follows the last add.
func (e *evidence) conclude(file *correctedFile) {
	e.saved = savedSpelling{marks: votes[byte]{}}
	if file.hasSemicolons {
		e.saved.marks.add(',')
	}

	orders, proven := votes[locale.DateOrder]{}, votes[locale.DateOrder]{}
	for _, suspect := range e.suspects {
		class := suspect.class()
		if e.kept[class] >= e.changed[class] {
			continue
		}

		e.saved.isSeen = true
		if class.kind == trailingZeros || class.kind == numberForm {
			e.saved.marks.add(markShown(suspect))
		}
		if dayOrMonthFirst.MatchString(suspect.cell) {
			e.saved.respellsDates = true
			orders.add(orderShown(suspect))
			if !hasDoubtfulOrder(suspect.cell) {
				proven.add(orderShown(suspect))
			}
		}
	}

	e.provenOrder = proven.only()
	e.saved.order = orders.only()
	if e.provenOrder != "" {
		e.saved.order = e.provenOrder
	}
	e.saved.mayRespellDates = file.isDelimited && !e.saved.respellsDates && !e.hasKeptDate
}

// markShown returns the decimal mark of a respelled number. A whole one has none.
func markShown(d difference) byte {
	if !strings.ContainsAny(d.cell, ".,") {
		return 0
	}
	return locale.MarkOf([]byte(d.cell))
}

// orderShown returns the order in which a cell is the date that was exported, if only one is.
func orderShown(d difference) locale.DateOrder {
	parts := dayOrMonthFirst.FindStringSubmatch(d.cell)
	if parts == nil || !isSpreadsheetDate(d.exported) {
		return ""
	}

	first, _ := strconv.Atoi(parts[1]) // they are digits
	second, _ := strconv.Atoi(parts[2])
	switch monthAndDay := d.exported[len("2006-"):len("2006-01-02")]; {
	case first == second:
		return ""
	case monthAndDay == fmt.Sprintf("%02d-%02d", first, second):
		return monthFirst
	}

	return dayFirst
}

// isFix decides on a cell that looks respelled. It returns an error if the file shows neither that it is, nor that it is not.
func (e *evidence) isFix(d difference) (bool, error) {
	reader := d.reader
	class := d.class()
	changed, kept := e.changed[class], e.kept[class]
	hasOtherColumns := len(e.fields) > 1
	switch {
	case class.kind.isNeverTyped(), d.isValue && isSameValue(d):
		return false, nil
	case kept >= changed && (e.keptIn[columnClass{d.field, class}] || !e.saved.isSeen):
		return true, nil
	case kept > 0, changed < 2, class.kind.isOtherValue():
	case d.isValue && len(reader.values(d.cell)) > 0 && reader.field.Type.Kind.IsNumeric(): // and it is not the same number
	case hasDoubtfulOrder(d.cell) && orderShown(d) != "":
		shown := orderShown(d)
		sourceAgrees := reader.source.order == "" || reader.source.order == shown
		if shown == e.provenOrder || hasOtherColumns && shown == e.saved.order && sourceAgrees {
			return false, nil
		}
	case hasOtherColumns, class.kind == dateForm && d.isValue: // a person may well correct a whole column, but hardly two in this way
		return false, nil
	}

	return false, errUndecided(d)
}

// isSameValue tells a cell that would load as the exported number, date or truth, if it were taken.
func isSameValue(d difference) bool {
	reader := d.reader
	if reader.field.Type.Kind == record.Boolean {
		return isSameTruth(strings.TrimSpace(d.cell), d.exported)
	}

	if d.isStored && reader.field.Type.Kind.IsNumeric() {
		return isEqualValue(d.cell, d.exported)
	}

	values := reader.values(d.cell)
	if len(values) == 2 {
		settled, err := reader.settle(d.cell)
		if err != nil {
			return false
		}
		values = []string{strings.Replace(settled, ",", ".", 1)}
	}

	return len(values) == 1 && isEqualValue(values[0], d.exported)
}

// errUndecided gives both readings of a cell, and a way to write each.
func errUndecided(d difference) error {
	meant := fmt.Sprintf("%.40q", d.cell)
	how := "correct an export in .xlsx, and type it there as text"
	if d.isStored {
		how = "give the cell the format Text, and type it again"
	}

	others := slices.DeleteFunc(d.reader.values(d.cell), func(value string) bool { return isEqualValue(value, d.exported) })
	if d.isValue && len(others) > 0 {
		meant = others[0]
		how = "write " + spelledLike(meant, d.exported) + ", or " + how
	}

	return errcode.AmbiguousValue.Errorf("%s is %.40q, which could be a fix to %s, or a spreadsheet's respelling of %.40q. "+
		"To change the value, %s. To keep it, write it as it was exported, or delete the column", d.field, d.cell, meant, d.exported, how)
}

// spelledLike gives a number as many places as the exported one has, so that it no longer looks respelled.
func spelledLike(value, exported string) string {
	_, places, hasPoint := strings.Cut(exported, ".")
	if !hasPoint || !plainNumber.MatchString(value) {
		return value
	}

	whole, fraction, _ := strings.Cut(value, ".")
	value = whole + "." + fraction + strings.Repeat("0", max(0, len(places)-len(fraction)))
	if likeThousands.MatchString(value) {
		value += "0"
	}

	return value
}
