package headerline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/internal/formats/locale"
)

// This file weighs whether a row holds names or data, by how its cells compare with those below them.

// evidence counts a row's cells by what they suggest.
type evidence struct {
	words   int // words above a column of numbers, dates or booleans
	periods int // years, dates or 1, 2, 3 above a column of something else
	values  int // values like those below them
}

func (e evidence) names() int { return e.words + e.periods }

// provesNames is true for a row that can only be a header.
func (e evidence) provesNames() bool { return e.names() > 0 && e.values == 0 }

// cellsBelow returns the first texts of a column under rows[0], without those of a repeated header.
func cellsBelow(rows []SampleRow, column int) (cells []string) {
	const enough = 15
	for i := 1; i < len(rows) && len(cells) < enough; i++ {
		if text := rows[i].cell(column); text != "" && !rows[i].repeats(&rows[0]) {
			cells = append(cells, text)
		}
	}
	return cells
}

// repeats tells whether a row has every text of another, in the same columns.
func (o *SampleRow) repeats(other *SampleRow) bool {
	for column, text := range other.Cells {
		if text != "" && o.cell(column) != text {
			return false
		}
	}
	return true
}

func classOf(text string) locale.Class { return locale.ClassOf([]byte(text)) }

// majorityClass returns the class of more than half of the cells, Words if none has so many, and Missing if there are none.
func majorityClass(cells []string) locale.Class {
	var counts [locale.Boolean + 1]int
	for _, text := range cells {
		counts[classOf(text)]++
	}

	present := len(cells) - counts[locale.Missing]
	if present == 0 {
		return locale.Missing
	}

	for class := locale.Number; class <= locale.Boolean; class++ {
		if counts[class]*2 > present {
			return class
		}
	}

	return locale.Words
}

var yearPattern = regexp.MustCompile(`^(18|19|20|21)\d\d$`)

func isPeriod(text string) bool {
	return yearPattern.MatchString(text) || classOf(text) == locale.DateTime
}

// evidenceOf compares rows[0] with the rest.
func evidenceOf(rows []SampleRow) (e evidence) {
	row := &rows[0]
	for column, text := range row.Cells {
		class := classOf(text)
		if class == locale.Missing {
			continue
		}

		below := cellsBelow(rows, column)
		switch majority := majorityClass(below); {
		case class == locale.Words && majority.IsValue():
			e.words++
		case class == locale.Words:
		case namesPeriod(row, column, below, majority):
			e.periods++
		case majority == class, majority == locale.Missing:
			e.values++
		}
	}

	return e
}

// namesPeriod is true for a year, a date or a running number that is unlike the cells below it.
func namesPeriod(row *SampleRow, column int, below []string, majority locale.Class) bool {
	text := row.Cells[column]
	besideAnother := column > 0 && isPeriod(row.cell(column-1)) || isPeriod(row.cell(column+1))
	switch {
	case !isPeriod(text):
		isWhole := func(text string) bool {
			_, err := strconv.Atoi(text)
			return err == nil
		}
		return isInSequence(row, column) && len(below) > 0 && !slices.ContainsFunc(below, isWhole)
	case majority == locale.Missing:
		return besideAnother
	case classOf(text) == locale.DateTime:
		return majority != locale.DateTime
	}

	years := 0
	for _, other := range below {
		if yearPattern.MatchString(other) {
			years++
		}
	}

	if besideAnother {
		return years < len(below)
	}

	return years == 0 && !liesAmong(text, below)
}

// liesAmong tells whether cells are whole numbers, some less than a text's and some greater.
func liesAmong(text string, cells []string) bool {
	own, _ := strconv.Atoi(text)
	var less, greater bool
	for _, cell := range cells {
		other, err := strconv.Atoi(cell)
		if err != nil {
			return false
		}
		less = less || other < own
		greater = greater || other > own
	}
	return less && greater
}

// isInSequence is true for a number in a run of three or more that count up by one.
func isInSequence(row *SampleRow, column int) bool {
	own, err := strconv.Atoi(row.Cells[column])
	fits := func(step int) bool { return column+step >= 0 && row.cell(column+step) == strconv.Itoa(own+step) }
	return err == nil && (fits(-1) && (fits(-2) || fits(1)) || fits(1) && fits(2))
}

// readsAsData tells whether rows[0] is more like the rows below it than like their names.
func readsAsData(rows []SampleRow) bool {
	row := &rows[0]
	switch e := evidenceOf(rows); {
	case e.values == 0 && (e.words > 0 || e.periods > 1):
		return false
	case e.values == 0:
		return hasTextLikeData(rows)
	case e.words > e.values:
		return false
	case e.words > 0:
		for column, text := range row.Cells {
			if classOf(text).IsValue() && !isPeriod(text) && !isInSequence(row, column) {
				return true
			}
		}
		return false
	}

	return true
}

var addressPattern = regexp.MustCompile(`^(\S+@\S+\.\w+|https?://\S+)$`)

// hasTextLikeData finds a cell of rows[0] that comes again below, or is an address or a code as those below are.
func hasTextLikeData(rows []SampleRow) bool {
	row := &rows[0]
	for column, text := range row.Cells {
		below := cellsBelow(rows, column)
		switch {
		case text == "" || len(below) == 0:
		case len(row.Cells) > 1 && len(below) > 1 && slices.Contains(below, text):
			return true
		case addressPattern.MatchString(text) && addressPattern.MatchString(below[0]):
			return true
		case len(below) > 1 && isCodeLike(text, below) && !isNumberedName(row, column):
			return true
		}
	}

	return false
}

func isCodeLike(text string, below []string) bool {
	shape := locale.ShapeOf(text)
	return strings.Contains(shape, "9") && !slices.ContainsFunc(below, func(other string) bool { return locale.ShapeOf(other) != shape })
}

// isNumberedName is true for col1 beside col2.
func isNumberedName(row *SampleRow, column int) bool {
	stem := func(column int) string { return strings.TrimRight(row.cell(column), "0123456789") }
	return column > 0 && stem(column-1) == stem(column) || stem(column+1) == stem(column)
}

// hasValues tells whether any cell is a number, a date or a boolean.
func (o *SampleRow) hasValues() bool {
	return slices.ContainsFunc(o.Cells, func(text string) bool { return classOf(text).IsValue() })
}
