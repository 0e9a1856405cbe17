package delimited

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats/headerline"
	"stevedore/internal/formats/locale"
)

// This file looks for columns in a text that has none of the usual delimiters.

var (
	dashLine = regexp.MustCompile(`(?m)^-+( +-+)+`)
	dashRun  = regexp.MustCompile(`-+ *`)
	wideGap  = regexp.MustCompile(`\S  +\S`)
)

// ErrLinedUp is the refusal of a text that seems to have fixed widths, and does not show which.
var ErrLinedUp = errcode.FileLayout.Errorf(
	"its columns seem to be lined up with spaces; set widths, or delimiter to tab to read one column")

// checkIsOneColumn takes the sample, and its records of one field each.
func checkIsOneColumn(sample []byte, records []headerline.SampleRow) error {
	var lines []string
	for _, record := range records {
		lines = append(lines, record.Cells[0])
	}

	if len(lines) < 2 {
		return nil
	}

	if widths := dashLineWidths(sample); widths != "" && strings.Contains(lines[0], " ") {
		err := errcode.FileLayout.Errorf(
			"its columns are lined up with spaces; set widths to %s, or delimiter to tab to read one column", widths)
		return errcode.WithAnswers(err, errcode.PropertyAnswer("Read it as fixed width", "widths", widths), oneColumn)
	}

	if !slices.ContainsFunc(lines, func(line string) bool { return !wideGap.MatchString(line) }) {
		return errcode.WithAnswers(ErrLinedUp, oneColumn)
	}

	for _, delimiter := range []string{"^", "~", "\x01", "\x1f", "¦", " "} {
		if splitsEvenly(lines, delimiter) && (delimiter != " " || hasSpacedNumbers(lines)) {
			err := errcode.FileLayout.Errorf("every line has as many of %q; set delimiter to that, or to tab to read one column", delimiter)
			return errcode.WithAnswers(err, errcode.PropertyAnswer("The delimiter is "+strconv.Quote(delimiter), "delimiter", delimiter),
				oneColumn)
		}
	}

	return nil
}

var oneColumn = errcode.PropertyAnswer("It is a list of one column", "delimiter", "tab")

// dashLineWidths measures the line of dashes that a query tool draws under its header.
func dashLineWidths(sample []byte) string {
	const nearTheStart = 8 << 10
	var widths []string
	for _, part := range dashRun.FindAll(dashLine.Find(sample[:min(len(sample), nearTheStart)]), -1) {
		widths = append(widths, strconv.Itoa(len(part)))
	}
	return strings.Join(widths, ",")
}

func splitsEvenly(lines []string, delimiter string) bool {
	count := strings.Count(lines[0], delimiter)
	return count > 0 && !slices.ContainsFunc(lines, func(line string) bool { return strings.Count(line, delimiter) != count })
}

// hasSpacedNumbers is true for lines whose last word is a number, below a header of three words or more.
// Addresses and names have no such header.
func hasSpacedNumbers(lines []string) bool {
	endsInWords := func(line string) bool {
		return locale.ClassOf([]byte(line[strings.LastIndexByte(line, ' ')+1:])) != locale.Number
	}
	return strings.Count(lines[0], " ") > 1 && endsInWords(lines[0]) && !slices.ContainsFunc(lines[1:], endsInWords)
}
