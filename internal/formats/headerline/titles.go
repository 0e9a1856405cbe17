package headerline

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file decides whether a table's first lines are titles.

// mostTitles bounds the lines that are skipped without skip_lines.
const mostTitles = 100

// belowTitles returns the first row that is no title.
func (f *finder) belowTitles() (int, error) {
	count := 0
	for f.width > 1 && count < min(len(f.rows), mostTitles) && f.mayBeTitle(count) {
		count++
	}

	if count == 0 || count == len(f.rows) {
		return 0, nil
	}

	titles, table := f.rows[:count], f.rows[count:]
	switch {
	case hasList(titles) && !f.continuesTable(count):
		return 0, f.errTitle(count)
	case f.isKnown(&table[0]):
		return count, nil
	case f.isKnown(&titles[0]):
		return 0, nil
	case f.continuesTable(count):
		return 0, nil
	case readsAsData(table):
		return 0, f.errData(count)
	case evidenceOf(table).names() > 0, f.areSetApart(count):
		return count, nil
	}

	return 0, f.errTitle(count)
}

// mayBeTitle goes by a row's own form.
func (f *finder) mayBeTitle(i int) bool {
	row := &f.rows[i]
	if row.Filled == 1 {
		return f.width > 2 || row.Cells[0] != "" || f.gapBelow(i) // over two columns, a blank first name is that of an index
	}
	if i+1 == len(f.rows) {
		return false
	}

	next := &f.rows[i+1]
	switch {
	case isComment(row):
		return len(row.Cells) != f.width || isComment(next) || next.AfterGap
	case isLabelled(row):
		return f.width > 2 || isLabelled(next) || next.AfterGap || row.hasValues() || evidenceOf(f.rows[i+1:]).provesNames()
	}

	isProse := row.HasLeadingSpace && !row.LacksLeadingSpace && f.rows[len(f.rows)-1].LacksLeadingSpace
	if len(row.Cells) < f.width && evidenceOf(f.rows[i+1:]).provesNames() {
		return true
	}

	return (isProse || len(row.Cells) < f.width || row.Filled*2 <= f.width) && next.AfterGap
}

func (f *finder) gapBelow(i int) bool { return i+1 < len(f.rows) && f.rows[i+1].AfterGap }

func isComment(row *SampleRow) bool { return strings.HasPrefix(row.Cells[0], "#") }

// isLabelled is true for a line such as "Account:,12345".
func isLabelled(row *SampleRow) bool {
	return row.Filled == 2 && strings.HasSuffix(row.firstText(), ":") && !strings.HasSuffix(row.Cells[row.Span-1], ":")
}

// continuesTable tells whether the first row is a header with blank last names, and the rest of the would-be titles are its data.
func (f *finder) continuesTable(count int) bool {
	if len(f.rows[0].Cells) != f.width || f.rows[0].Filled == 1 && f.gapBelow(0) || isLabelled(&f.rows[0]) {
		return false
	}
	for i := 1; i < count; i++ {
		if f.rows[i].AfterGap || !readsAsData(f.rows[i:]) {
			return false
		}
	}
	return readsAsData(f.rows[count:])
}

// areSetApart is true for titles that cannot be the header of a one-column list, although the table below them is all text.
func (f *finder) areSetApart(count int) bool {
	titles, header := f.rows[:count], &f.rows[count]
	switch {
	case !slices.ContainsFunc(titles, func(title SampleRow) bool { return !isComment(&title) && !isLabelled(&title) }):
		return true
	case slices.ContainsFunc(titles, func(title SampleRow) bool {
		return title.Filled > 1 && len(title.Cells) == f.width && !isLabelled(&title)
	}):
		return false
	case header.AfterGap:
		return !header.HasLeadingSpace
	}
	return count == 1 && len(titles[0].Cells) < f.width && f.DelimiterIsCertain
}

// hasList finds lines of one cell that read as a table of their own: a name, and then values of one kind.
func hasList(titles []SampleRow) bool {
	start := 0
	for end := 1; end <= len(titles); end++ {
		if end < len(titles) && !titles[end].AfterGap {
			continue
		}
		if isList(titles[start:end]) {
			return true
		}
		start = end
	}
	return false
}

func isList(block []SampleRow) bool {
	const longestTitle = 8
	var words []int
	for i := range block {
		if text := block[i].firstText(); !isComment(&block[i]) && !strings.Contains(text, ": ") && !strings.HasSuffix(text, ":") {
			words = append(words, len(strings.Fields(text)))
		}
	}

	switch len(words) {
	case 0, 1:
		return false
	case 2:
		first, _ := utf8.DecodeRuneInString(block[0].firstText())
		return words[0] == 1 && unicode.IsLower(first)
	}

	return len(words) > longestTitle || slices.Min(words[1:]) == slices.Max(words[1:])
}
