// Package headerline finds the header of a table that a person laid out, in delimited or fixed-width text or on a sheet.
// Where the first lines can be read in two ways it returns an error, whose answers are the options that settle it.
package headerline

import (
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// Options is what is known about the rows around the data.
type Options struct {
	Header        bool
	SkipLines     *int // nil has titles found
	HeaderLines   int  // 0 has them found
	KeepBlankRows bool
	PadShortRows  bool
	// IsColumn, if set, is true for the names that the user or the table has given.
	IsColumn func(name string) bool
	// DelimiterIsCertain says that the delimiter is not one that a list's values would hold.
	DelimiterIsCertain bool
}

// Found is where a table starts, among the rows that Find was given.
type Found struct {
	Header, Data int
	formats.Head
}

type finder struct {
	Options
	rows  []SampleRow
	width int
}

// Find takes at least one row, and the number of cells that most rows have.
func Find(rows []SampleRow, width int, options Options) (found Found, err error) {
	f := &finder{Options: options, rows: rows, width: width}
	if !options.Header {
		found.Names = make([]string, width)
		return found, f.checkFirstRow()
	}

	lines := options.HeaderLines
	if options.SkipLines == nil {
		found.Header, lines, err = f.findHeader()
	}
	if err != nil {
		return found, err
	}

	found.Data = min(len(rows), found.Header+max(1, lines))
	found.HeaderLine = rows[found.Header].Line
	found.Names = joinNames(rows[found.Header:found.Data])
	for _, row := range rows[:found.Header] {
		found.Titles = append(found.Titles, row.Cells)
	}

	for _, row := range rows[found.Header:found.Data] {
		found.HeaderRows = append(found.HeaderRows, row.Cells)
	}

	if found.Data-found.Header > max(1, options.HeaderLines) {
		found.Notes = append(found.Notes, "the header has two lines, whose names are joined")
	}

	return found, nil
}

func (f *finder) findHeader() (first, lines int, err error) {
	if f.HeaderLines > 1 { // the upper ones look like titles
		return 0, f.HeaderLines, nil
	}

	first, err = f.belowTitles()
	if err != nil {
		return 0, 0, err
	}
	if !f.isKnown(&f.rows[first]) && readsAsData(f.rows[first:]) {
		return 0, 0, f.errData(first)
	}

	lines = f.HeaderLines
	if lines == 0 {
		lines, err = f.headerLines(first)
		if err != nil {
			return 0, 0, err
		}
	}

	if err := f.checkIsOneTable(first, first+lines); err != nil {
		return first, lines, err
	}

	return first, lines, f.checkSparseHeader(first, first+lines)
}

// checkSparseHeader finds, close below a header that leaves most columns blank, a row that names them.
func (f *finder) checkSparseHeader(header, data int) error {
	const near = 10
	if f.HeaderLines > 0 || data > header+1 || f.rows[header].Filled*2 > f.width {
		return nil
	}
	for i := data; i < min(data+near, len(f.rows)); i++ {
		if e := evidenceOf(f.rows[i:]); f.rows[i].Filled > f.rows[header].Filled && e.words > 1 && e.words > e.values {
			return f.errTitle(i)
		}
	}
	return nil
}

// AreColumns tells whether most of the cells that are filled name columns that the user or the table has given.
func (o *Options) AreColumns(cells []string) bool {
	known, filled := 0, 0
	for _, text := range cells {
		if text == "" || o.IsColumn == nil {
			continue
		}
		filled++
		if o.IsColumn(text) {
			known++
		}
	}
	return known*2 > filled
}

func (f *finder) isKnown(row *SampleRow) bool { return f.AreColumns(row.Cells) }

// checkFirstRow finds a title in a table with no header.
func (f *finder) checkFirstRow() error {
	if f.SkipLines != nil || len(f.rows) < 2 || f.width < 2 || f.rows[0].Filled > 1 {
		return nil
	}

	isLikeNext := f.rows[1].Filled == 1 && !f.gapBelow(0)
	willBeRejected := len(f.rows[0].Cells) < f.width && !f.PadShortRows
	if isLikeNext || willBeRejected {
		return nil
	}
	if evidenceOf(f.rows).words == 0 && (!f.gapBelow(0) || !gapsAreRare(f.rows)) {
		return nil
	}

	err := errcode.FileLayout.Errorf("line %d, %s, could be a title or data; set skip_lines to %d if it is a title, or to %d if it is data",
		f.rows[0].Line, f.quoted(0), f.linesAbove(1), f.linesAbove(0))
	return errcode.WithAnswers(err, f.skipLinesAnswer("It is a title", 1), f.skipLinesAnswer("It is data", 0))
}

// checkIsOneTable finds a second header over rows of another width.
func (f *finder) checkIsOneTable(header, data int) error {
	own := &f.rows[data-1]
	span := max(own.Span, f.rows[header].Span)
	rareGaps := gapsAreRare(f.rows[header:])
	for i := data; i+1 < len(f.rows); i++ {
		row, next := &f.rows[i], &f.rows[i+1]
		isWider := row.Span > span && next.Span > span
		isOtherWidth := len(row.Cells) != len(own.Cells) && !f.PadShortRows
		if len(row.Cells) == len(own.Cells) {
			span = max(span, row.Span)
		}
		if !isWider && !isOtherWidth || len(next.Cells) != len(row.Cells) || row.Filled < 2 || row.Faulty || row.hasValues() {
			continue
		}

		isSetApart := rareGaps && (row.AfterGap || f.rows[i-1].AfterGap && f.rows[i-1].Filled == 1)
		if isSetApart || isWider && evidenceOf(f.rows[i:]).provesNames() {
			err := errcode.FileLayout.Errorf(
				"line %d, %s, starts a second table; set skip_lines to %d to read that one, "+
					"or to %d with skip_footer to read the one above it",
				row.Line, f.quoted(i), f.linesAbove(i), f.linesAbove(header))
			return errcode.WithAnswers(err, f.skipLinesAnswer("Read the table from line "+lineOf(row), i))
		}
	}

	return nil
}

func (f *finder) errData(first int) error {
	noHeader := f.skipLinesAnswer("It is data", first)
	noHeader.Properties["header"] = "false"
	advice := "turn header off"
	if first > 0 {
		advice += " and set skip_lines to " + strconv.FormatInt(f.linesAbove(first), 10)
	}

	answers := []errcode.Answer{noHeader, f.skipLinesAnswer("It is the header", first)}
	other := ""
	if first > 0 && len(f.rows[0].Cells) == 1 {
		answers = append(answers, f.firstAsHeader())
		other = "; for a list of one column, set delimiter to tab"
	}

	err := errcode.FileLayout.Errorf("line %d, %s, reads as data and not as names; "+
		"if the file has no header, %s, and if this is the header, set skip_lines to %d%s",
		f.rows[first].Line, f.quoted(first), advice, f.linesAbove(first), other)
	return errcode.WithAnswers(err, answers...)
}

func (f *finder) errTitle(count int) error {
	err := errcode.FileLayout.Errorf(
		"line %d, %s, could be a title or the header; set skip_lines to %d if the header is line %d, or to %d if it is this one; "+
			"for a list of one column, also set delimiter to tab",
		f.rows[0].Line, f.quoted(0), f.linesAbove(count), f.rows[count].Line, f.linesAbove(0))
	return errcode.WithAnswers(err, f.headerAt(count), f.firstAsHeader())
}

const mostHeaderLines = 5

func (f *finder) errSecondLine(first int) error {
	lines, label := 2, "Both are the header"
	for first+lines+1 < len(f.rows) && lines < mostHeaderLines && evidenceOf(f.rows[first+lines:]).provesNames() {
		lines++
		label = "The header has " + strconv.Itoa(lines) + " lines"
	}
	both := f.skipLinesAnswer(label, first)
	both.Properties["header_lines"] = strconv.Itoa(lines)
	err := errcode.FileLayout.Errorf(
		"line %d, %s, reads as names too; set skip_lines to %d if it is the header, header_lines to %d if it is part of the header, "+
			"or header_lines to 1 if it is data",
		f.rows[first+1].Line, f.quoted(first+1), f.linesAbove(first+1), lines)
	return errcode.WithAnswers(err, f.headerAt(first+1), both, errcode.PropertyAnswer("It is data", "header_lines", "1"))
}

func (f *finder) headerAt(i int) errcode.Answer {
	return f.skipLinesAnswer("Line "+lineOf(&f.rows[i])+" is the header", i)
}

// firstAsHeader takes a first line with no delimiter for the name of a list, whose values may then hold any but a tab.
func (f *finder) firstAsHeader() errcode.Answer {
	answer := f.headerAt(0)
	if len(f.rows[0].Cells) == 1 {
		answer.Label = "It is a list of one column"
		answer.Properties["delimiter"] = "tab"
	}
	return answer
}

func (f *finder) skipLinesAnswer(label string, first int) errcode.Answer {
	return errcode.PropertyAnswer(label, "skip_lines", strconv.FormatInt(f.linesAbove(first), 10))
}

// linesAbove returns the number of lines before a row.
func (f *finder) linesAbove(i int) int64 { return f.rows[i].Line - 1 }

func lineOf(row *SampleRow) string { return strconv.FormatInt(row.Line, 10) }

func (f *finder) quoted(i int) string {
	filled := slices.DeleteFunc(slices.Clone(f.rows[i].Cells), func(text string) bool { return text == "" })
	return strconv.Quote(formats.Excerpt([]byte(strings.Join(filled, " | ")), 60))
}
