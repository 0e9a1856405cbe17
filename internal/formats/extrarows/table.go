package extrarows

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
)

// table is what a file's first rows tell about the rest, and the sums of its numbers so far.
type table struct {
	formats.Head
	columns     []column
	gapsAreRare bool // few rows follow a blank one

	numeric      []int  // the columns that are summed
	decimalMarks []byte // the decimal mark of each of them
	labelColumns []int  // the columns in which a label is looked for, in every row
	// nameColumn is the first that has a name, and nameStarts holds every cell of the header and the titles.
	nameColumn int
	nameStarts prefixFilter

	groups
	values     []float64 // of the latest row, for each numeric column
	tried      []sum     // room for addUpToSum
	totalFound bool
}

type column struct {
	class locale.Class
	dense bool   // most rows fill it
	shape string // that its first texts share, if they are codes
	words int    // in its first text
}

func newTable(head formats.Head, sample *formats.RowQueue) *table {
	t := &table{Head: head, columns: make([]column, len(head.Names))}
	rows := make([]*formats.Row, 0, sample.Len())
	gaps := 0
	for i := range sample.Len() {
		row := sample.At(i)
		if row.AfterBlank {
			gaps++
		}
		if row.Fault == nil && !t.repeatsHeader(row) {
			rows = append(rows, row)
		}
	}

	t.gapsAreRare = gaps <= 1 || gaps*2 < sample.Len()
	for i := range t.columns {
		t.inspectColumn(i, rows)
	}

	t.open = make([]sum, len(t.numeric))
	t.values = make([]float64, len(t.numeric))
	t.nameColumn = max(0, slices.IndexFunc(t.Names, func(name string) bool { return name != "" }))
	for _, names := range slices.Concat(t.HeaderRows, t.Titles) {
		for _, name := range names {
			t.nameStarts.add([]byte(name))
		}
	}

	return t
}

func (t *table) inspectColumn(i int, rows []*formats.Row) {
	const enough = 15
	texts := make([][]byte, 0, enough)
	filled, labelled := 0, false
	for _, row := range rows {
		text := textOf(row, i)
		if len(text) == 0 {
			continue
		}
		filled++
		labelled = labelled || labelOf(text) != noLabel
		if len(texts) < enough {
			texts = append(texts, text)
		}
	}

	c := &t.columns[i]
	c.dense = filled*3 >= len(rows)*2
	c.class = majorityClass(texts)
	isText := func(other column) bool { return other.class == locale.Words }
	isFirstText := isText(*c) && !slices.ContainsFunc(t.columns[:i], isText)
	if i == 0 || isFirstText || labelled {
		t.labelColumns = append(t.labelColumns, i)
	}

	if c.class == locale.Number && !countsUp(texts) {
		t.numeric = append(t.numeric, i)
		t.decimalMarks = append(t.decimalMarks, markOf(texts))
	} else if isFirstText {
		c.shape = sharedShape(texts)
	}

	if len(texts) > 0 {
		c.words = bytes.Count(texts[0], []byte(" ")) + 1
	}
}

// majorityClass returns the kind of value that at least half of the texts are, or Words.
func majorityClass(texts [][]byte) locale.Class {
	var counts [locale.Boolean + 1]int
	for _, text := range texts {
		class := locale.ClassOf(text)
		counts[class]++
		if class != locale.Missing && counts[class]*2 > len(texts) {
			return class
		}
	}

	for class := locale.Boolean; class >= locale.Number; class-- {
		if counts[class] > 0 && counts[class]*2 >= len(texts)-counts[locale.Missing] {
			return class
		}
	}

	return locale.Words
}

// countsUp is true for a long run of row numbers, whose sum nobody wants.
func countsUp(texts [][]byte) bool {
	const long = 10
	if len(texts) < long {
		return false
	}
	first, _ := locale.Amount(texts[0], '.')
	for i, text := range texts[:long] {
		if value, _ := locale.Amount(text, '.'); value != first+float64(i) {
			return false
		}
	}
	return true
}

// markOf takes a separator for one of thousands unless some number shows otherwise, since 1,200 and 300 then add up to 1,500.
func markOf(texts [][]byte) byte {
	guess := byte('.')
	for _, text := range texts {
		if mark := locale.MarkOf(text); mark != 0 {
			return mark
		} else if bytes.IndexByte(text, '.') >= 0 {
			guess = ','
		}
	}
	return guess
}

// codeShape returns the shape of a text that has a digit or is one letter, and nothing for a word.
func codeShape(text []byte) string {
	if shape := locale.ShapeOf(string(text)); len(text) == 1 || strings.Contains(shape, "9") {
		return shape
	}
	return ""
}

func sharedShape(texts [][]byte) string {
	if len(texts) < 2 || codeShape(texts[0]) != codeShape(texts[1]) {
		return ""
	}
	return codeShape(texts[1])
}

func textOf(row *formats.Row, column int) []byte {
	if column >= len(row.Cells) {
		return nil
	}
	return bytes.TrimSpace(row.Cells[column].Text)
}

// readValues fills values from a row.
func (t *table) readValues(row *formats.Row) {
	for i, column := range t.numeric {
		mark := t.decimalMarks[i]
		if row.Cells[column].Form == formats.Number {
			mark = '.'
		}
		value, isNumber := locale.Amount(row.Cells[column].Text, mark)
		t.values[i] = value
		if !isNumber {
			t.values[i] = math.NaN()
		}
	}
}

// addValues counts the latest row as data.
func (t *table) addValues() {
	for i, value := range t.values {
		if !math.IsNaN(value) {
			t.open[i].add(value)
		}
	}
}

// isSum is true for a value that makes its row worth a closer look.
func (s *sum) isSum(value float64) bool { return s.terms > 1 && value != 0 && s.equals(value) }

// hasLabelOrSum tells whether a row, whose values have been read, has a label or a sum.
func (t *table) hasLabelOrSum(row *formats.Row) bool {
	for i, value := range t.values {
		if t.open[i].isSum(value) {
			return true
		}
	}
	return slices.ContainsFunc(t.labelColumns, func(column int) bool { return labelOf(row.Cells[column].Text) != noLabel })
}

// mayBeNames tells from one cell whether a row may repeat the header or a title.
func (t *table) mayBeNames(text []byte) bool {
	const byteOrderMarkLead = 0xef
	if len(text) > 0 && (text[0] == byteOrderMarkLead || text[0] == ' ' || text[len(text)-1] == ' ') {
		text = nameIn(text)
	}
	return t.nameStarts.mayHold(text) && (isAmong(text, t.HeaderRows) || isAmong(text, t.Titles))
}

func isAmong(text []byte, lines [][]string) bool {
	return slices.ContainsFunc(lines, func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.EqualFold(name, string(text)) })
	})
}

// nameIn also takes off the byte order mark, and the quotes behind it, of a file that was joined to another.
func nameIn(text []byte) []byte {
	if rest, hasBOM := bytes.CutPrefix(text, []byte("\uFEFF")); hasBOM {
		text = bytes.Trim(rest, `"`)
	}
	return bytes.TrimSpace(text)
}

// holds tells whether a row has just these texts, in either case.
func holds(row *formats.Row, texts []string) bool {
	for i := range max(len(row.Cells), len(texts)) {
		own, other := nameIn(textOf(row, i)), ""
		if i < len(texts) {
			other = texts[i]
		}
		if !strings.EqualFold(string(own), other) {
			return false
		}
	}
	return true
}

func holdsAny(row *formats.Row, lines [][]string) bool {
	return slices.ContainsFunc(lines, func(texts []string) bool { return holds(row, texts) })
}

func (t *table) repeatsHeader(row *formats.Row) bool { return holdsAny(row, t.HeaderRows) }

// isOtherHeader is true for a row of names that are not the header's own, or not in its order.
func (t *table) isOtherHeader(row *formats.Row, afterGap bool) bool {
	if !afterGap && !t.mayBeNames(row.Cells[t.nameColumn].Text) {
		return false
	}

	filled := 0
	shared := map[string]bool{}
	aboveValues := false
	namesValues := false
	for i, c := range t.columns {
		text := nameIn(row.Cells[i].Text)
		switch class := locale.ClassOf(text); {
		case class == locale.Missing:
			continue
		case isAmong(text, t.HeaderRows):
			shared[string(text)] = true
			namesValues = namesValues || c.class.IsValue()
		case class.IsValue():
			return false
		}
		filled++
		aboveValues = aboveValues || c.class.IsValue()
	}

	hasAllNames := len(shared) == len(t.columns)
	startsTable := afterGap && (aboveValues || len(shared) > 1)
	return filled > 1 && (hasAllNames || namesValues || startsTable)
}
