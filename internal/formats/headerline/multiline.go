package headerline

import (
	"regexp"
	"slices"
	"strings"
)

// This file is about a header of more than one line.

// headerLines returns how many rows the header at rows[first] takes.
func (f *finder) headerLines(first int) (int, error) {
	if first+2 >= len(f.rows) {
		return 1, nil
	}

	upper, lower := &f.rows[first], &f.rows[first+1]
	if len(lower.Cells) != len(upper.Cells) || slices.Equal(upper.Cells, lower.Cells) || slices.ContainsFunc(lower.Cells, isData) {
		return 1, nil
	}

	e := evidenceOf(f.rows[first+1:])
	repeats := repeatedNames(f.rows[first+1:])
	inner, last := gapsFilled(upper, lower)
	isSetApart := lower.AfterGap && gapsAreRare(f.rows[first:])
	mayBeTitle := f.width == 1 && strings.Contains(upper.Cells[0], " ") && !f.isKnown(upper)
	upperLooksLikeTitle := isSetApart && (inner > 0 || mayBeTitle) || slices.ContainsFunc(upper.Cells, pageStamp.MatchString)
	lowerLooksLikeNames := f.isKnown(lower) && !f.isKnown(upper) || e.names() > 1 || inner > 1 && repeats > 0
	hasOtherHint := inner+last > 0 || lower.Cells[0] == "" || isSetApart || mayBeTitle || upper.hasValues()
	switch {
	case e.values > 0:
	case inner > 0 && !lower.AfterGap && repeats >= 2 && e.words+repeats >= 4:
		return 2, nil
	case upperLooksLikeTitle, lowerLooksLikeNames, e.names() == 1 && hasOtherHint:
		return 0, f.errSecondLine(first)
	}

	return 1, nil
}

// pageStamp is what a printed report has beside its title.
var pageStamp = regexp.MustCompile(`(?i)^(page \d+( of \d+)?|(printed|generated|exported)\b.*\d.*)$`)

func isData(text string) bool { return classOf(text).IsValue() && !isPeriod(text) }

// gapsFilled counts the blank cells of the upper row that the lower one fills: those before its last name, and those after it.
func gapsFilled(upper, lower *SampleRow) (inner, last int) {
	for column, text := range upper.Cells {
		switch {
		case text != "" || lower.Cells[column] == "":
		case column < upper.Span:
			inner++
		default:
			last++
		}
	}
	return inner, last
}

// repeatedNames counts the cells of rows[0] whose text it has more than once, and their own columns never.
func repeatedNames(rows []SampleRow) (count int) {
	uses := countTexts(rows[0].Cells)
	for column, text := range rows[0].Cells {
		comesAgain := func(row SampleRow) bool { return row.cell(column) == text }
		if text != "" && uses[text] > 1 && !slices.ContainsFunc(rows[1:], comesAgain) {
			count++
		}
	}
	return count
}

func countTexts(cells []string) map[string]int {
	uses := map[string]int{}
	for _, text := range cells {
		uses[text]++
	}
	return uses
}

// joinNames puts the cells of each column together, from the top.
// A blank one stands for the group on its left, where the name needs that to be distinct.
func joinNames(lines []SampleRow) []string {
	names := slices.Clone(lines[len(lines)-1].Cells)
	for _, upper := range slices.Backward(lines[:len(lines)-1]) {
		uses, group := countTexts(names), ""
		for column, name := range names {
			if own := upper.cell(column); own != "" {
				group = own
				names[column] = strings.TrimSpace(own + " " + name)
			} else if name != "" && uses[name] > 1 {
				names[column] = strings.TrimSpace(group + " " + name)
			}
		}
	}

	return names
}
