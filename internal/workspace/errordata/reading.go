package errordata

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/locale"
)

// This file settles which number or date a fix means. It may be written as the export spells values, as the source does,
// or as the spreadsheet that saved it does. If those disagree, it is refused.

const (
	dayFirst   locale.DateOrder = "dmy"
	monthFirst locale.DateOrder = "mdy"
)

// savedSpelling is how the program that saved a corrected file writes values. Zero values are not known.
type savedSpelling struct {
	marks votes[byte]
	order locale.DateOrder
	// respellsDates says that it did, and mayRespellDates that no date is left to show whether it does.
	respellsDates, mayRespellDates bool
	// isSeen says that some cell looks respelled.
	isSeen bool
}

// fixReader reads the fixes to one column.
type fixReader struct {
	field  record.Field
	source sourceSpelling
	saved  savedSpelling
}

// settle returns a fix in a spelling that a replay reads in one way only. A text that is no value is left for the replay to reject.
func (r fixReader) settle(text string) (string, error) {
	switch kind := r.field.Type.Kind; {
	case kind.IsNumeric():
		return r.settleNumber(text)
	case kind.HasDate():
		return r.settleDate(text)
	case hasDoubtfulOrder(text) && r.saved.respellsDates:
		return "", errcode.AmbiguousValue.Errorf("%s is %.40q, and a spreadsheet has respelled this file's dates, so day and month "+
			"may be either way round; correct an export in .xlsx, and type it there as text", r.field.Name, text)
	}
	return text, nil
}

// readAs returns a value's canonical text, or nothing.
func readAs(text string, kind record.Kind, options locale.Options) string {
	text = strings.TrimSpace(text)
	options.IsNumber = true
	parser := locale.Parser{Options: options, WholeColumn: func() (none locale.Conventions) { return none }}
	column := record.Column{Type: record.Type{Kind: kind}}
	if text == "" || parser.Append(&column, []byte(text)) != nil {
		return ""
	}
	return column.Value(0).Text
}

// values returns each number or date that a text can be, in canonical text: first with a point, or with the day first.
func (r fixReader) values(text string) []string {
	var first, second string
	switch kind := r.field.Type.Kind; {
	case kind.IsNumeric():
		first = readAs(text, record.Decimal, locale.Options{DecimalMark: '.'})
		second = readAs(text, record.Decimal, locale.Options{DecimalMark: ','})
	case kind.HasDate():
		if kind == record.TimestampTZ && !zonePart.MatchString(text) {
			kind = record.Timestamp // the source may know the zone
		}
		first = readAs(text, kind, locale.Options{DateOrder: dayFirst})
		second = readAs(text, kind, locale.Options{DateOrder: monthFirst})
	}

	return slices.CompactFunc(slices.DeleteFunc([]string{first, second}, func(value string) bool { return value == "" }), isEqualValue)
}

// isEqualValue compares canonical texts, in which a number may have any scale.
func isEqualValue(a, b string) bool {
	if !plainNumber.MatchString(a) || !plainNumber.MatchString(b) {
		return a == b
	}
	x, _ := new(big.Rat).SetString(a) // the pattern has matched them
	y, _ := new(big.Rat).SetString(b)
	return x.Cmp(y) == 0
}

var (
	plainNumber = regexp.MustCompile(`^-?\d+(?:\.\d+)?$`)
	// likeThousands is a number whose point could also part thousands.
	likeThousands = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)
	shortYear     = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d\b`)
	paddedDate    = regexp.MustCompile(`^\d\d[-/.]\d\d[-/.]`)
)

// unmistakable respells a canonical number such as 1.250, so that nobody takes it for 1250.
func unmistakable(number string) string {
	switch {
	case !likeThousands.MatchString(number):
		return number
	case strings.HasSuffix(number, "0"):
		return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return number + "0"
}

func (r fixReader) settleNumber(text string) (string, error) {
	values := r.values(text)
	switch {
	case len(values) == 0, len(values) == 1 && !strings.ContainsAny(text, ".,"):
		return text, nil
	case len(values) == 1:
		return r.forReplay(values[0]), nil
	}

	// It has one separator, and three digits after that.
	isWhole := r.field.Type.Kind == record.Integer || r.field.Type.Precision > 0 && r.field.Type.Scale == 0
	mayHaveCommas := r.source.mark == ',' || r.source.mark == 0 && r.source.hasSemicolons || r.saved.marks[',']
	hasPoint := strings.Contains(text, ".")
	switch {
	case isWhole:
	case hasPoint && !mayHaveCommas:
		return r.forReplay(values[0]), nil
	case !hasPoint && r.source.mark == ',' && !r.saved.marks['.']:
		return r.forReplay(values[1]), nil
	}

	return "", errcode.AmbiguousValue.Errorf("%s is %.40q, which could have a decimal mark or a thousands separator; write %s or %s",
		r.field.Name, text, unmistakable(values[0]), unmistakable(values[1]))
}

// forReplay spells a canonical number for whichever will read it: the source, or the replay itself.
func (r fixReader) forReplay(number string) string {
	switch {
	case !r.source.isReadAgain:
		return number
	case r.source.readsCommas:
		return strings.Replace(unmistakable(number), ".", ",", 1)
	}
	return unmistakable(number)
}

func (r fixReader) settleDate(text string) (string, error) {
	values := r.values(text)
	trimmed := strings.TrimSpace(text)
	order := r.orderOf(trimmed)
	switch {
	case len(values) == 0, !dayOrMonthFirst.MatchString(trimmed):
		return text, nil
	case r.source.hasFormat && r.source.isReadAgain && !r.saved.respellsDates && (order != "" || shortYear.MatchString(trimmed)):
		return text, nil
	case len(values) == 2 && order == "":
		return "", errcode.AmbiguousValue.Errorf("%s is %.40q, whose day and month may be either way round; write %s or %s%s",
			r.field.Name, text, values[0], values[1], r.dateFormatAdvice())
	case shortYear.MatchString(trimmed) && !r.source.hasSetOrder:
		return "", errcode.AmbiguousValue.Errorf("%s is %.40q, whose year could be in any century; write it in full, such as %s%s",
			r.field.Name, text, values[0], r.dateFormatAdvice())
	case order == monthFirst:
		return values[len(values)-1], nil
	}

	return values[0], nil
}

// orderOf returns the source's order, unless a spreadsheet may have written the date in another.
func (r fixReader) orderOf(date string) locale.DateOrder {
	// Spreadsheets that put the month first write no leading zeros, and those with decimal commas put the day first.
	looksSaved := r.saved.isSeen || !paddedDate.MatchString(date) || r.saved.marks[','] && r.source.order == monthFirst
	if r.saved.respellsDates && r.saved.order != r.source.order || r.saved.mayRespellDates && looksSaved {
		return ""
	}
	return r.source.order
}

func (r fixReader) dateFormatAdvice() string {
	if r.saved.respellsDates || r.saved.mayRespellDates {
		return " (in a spreadsheet, give the column the format yyyy-mm-dd)"
	}
	return ""
}
