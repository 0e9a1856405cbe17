package locale

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"stevedore/connectors/record"
)

// Profile is what a column's values have in common.
type Profile struct {
	// Thorough has every value looked at, even in a column that is plainly text.
	Thorough bool

	values, nested int
	numbers        numberProfile
	dateTimes      dateTimeProfile
	booleans       booleanProfile
	other          example // the first value of no type but text
	otherCodes     codeProfile

	// These are the numbers that the file stores as text, and the first of them.
	textNumbers int
	textNumber  example
}

// booleanProfile counts the booleans among a column's values.
type booleanProfile struct {
	trues, falses, yeses, nos int
	styles                    booleanStyles
}

func (p *booleanProfile) add(text []byte) bool {
	value := false
	switch {
	case bytes.EqualFold(text, []byte("true")):
		p.trues++
		value = true
	case bytes.EqualFold(text, []byte("false")):
		p.falses++
	case bytes.EqualFold(text, []byte("yes")):
		p.yeses++
		value = true
	case bytes.EqualFold(text, []byte("no")):
		p.nos++
	default:
		return false
	}

	p.styles.note(text, value)
	return true
}

// parses tells whether text is a value of a kind. The probe column is only scratch space.
func parses(probe *record.Column, text []byte, kind record.Kind) bool {
	probe.Truncate(0)
	probe.Type.Kind = kind
	return probe.AppendText(text) == nil
}

// example is the first value of some sort, for a message.
type example struct {
	text string
	line int64
}

func (e *example) note(text []byte, line int64) {
	if e.line == 0 {
		*e = example{fmt.Sprintf("%.40s", text), line}
	}
}

func (e example) String() string { return fmt.Sprintf("%q on line %d", e.text, e.line) }

// Add takes one value, which is trimmed and not empty, into account.
func (p *Profile) Add(text []byte, line int64) {
	p.values++
	if !p.Thorough && p.isPlainlyText() {
		return
	}
	if !p.addFast(text) {
		p.addAny(text, line)
	}
}

// isPlainlyText is true once many values have been seen and none has another type.
func (p *Profile) isPlainlyText() bool {
	const enoughToTell = 1000
	return p.values > enoughToTell && p.other.line != 0 &&
		p.numbers.fits()+p.booleans.trues+p.booleans.yeses == 0 && p.dateTimes.total == 0
}

// addFast is the fast path beside addAny, for plain numbers and ISO dates.
// Without it, a copy of a CSV file whose types must be found takes 1.5 times the CPU.
func (p *Profile) addFast(text []byte) bool {
	if len(text) >= len("2026-01-31") && text[4] == '-' && text[7] == '-' {
		return p.dateTimes.addFast(text)
	}
	return p.numbers.addFast(text)
}

func (p *Profile) addAny(text []byte, line int64) {
	hasType := p.numbers.add(text, line) || p.booleans.add(text) || p.dateTimes.add(text, line)
	if !hasType {
		p.other.note(text, line)
		p.otherCodes.add(text, line)
	}
}

// AddText is Add for a value that its file stores as text, although it could have stored a number.
func (p *Profile) AddText(text []byte, line int64) {
	before := p.numbers.fits()
	p.Add(text, line)
	if p.numbers.fits() > before {
		p.textNumbers++
		p.textNumber.note(text, line)
	}
}

// AddNested takes a JSON object or array into account.
func (p *Profile) AddNested() {
	p.values++
	p.nested++
}

// AddExact takes a number that its file stores as one. It tells nothing about how others are written.
func (p *Profile) AddExact(text []byte) {
	p.values++
	p.numbers.addExact(text)
}

// MayBeExcelDates tells whether every value is a number that Excel gives a day from 2009 to 2036.
func (p *Profile) MayBeExcelDates() bool {
	return p.numbers.serials > 0 && p.numbers.serials == p.values
}

// Conventions returns what the values so far tell.
func (p *Profile) Conventions() Conventions {
	return Conventions{
		Mark:            p.numbers.mark(),
		MixedMarks:      isMixed(p.numbers.byMark[0].only, p.numbers.byMark[1].only),
		GroupsInDoubt:   p.numbers.groupsInDoubt(),
		Order:           p.dateTimes.order(),
		MixedOrders:     isMixed(p.dateTimes.dayFirst, p.dateTimes.monthFirst),
		MixedCurrencies: p.numbers.mixedCurrencies,
		Amounts:         p.numbers.amounts,
		GroupedCodes:    p.numbers.hasGroupedCodes(),
		CommaMayList:    p.numbers.commaMayList,
		PointMayGroup:   p.numbers.pointMayGroup(),
	}
}

// Seen counts the values by the kind that each has on its own.
func (p *Profile) Seen() map[record.Kind]int {
	seen := map[record.Kind]int{
		record.Integer: p.numbers.integers,
		record.Decimal: p.numbers.count() - p.numbers.integers,
		record.Boolean: p.booleans.trues + p.booleans.falses + p.booleans.yeses + p.booleans.nos,
		record.JSON:    p.nested,
	}
	for kind, count := range p.dateTimes.counts {
		seen[record.Kind(kind)] += count
	}

	text := p.values
	for _, count := range seen {
		text -= count
	}

	seen[record.Text] = text
	maps.DeleteFunc(seen, func(_ record.Kind, count int) bool { return count == 0 })
	return seen
}

// hasDecimals tells whether the column is one of numbers that are written with one of the decimalMarks.
func (p *Profile) hasDecimals(mark int) bool {
	return p.numbers.mark() == decimalMarks[mark] && p.numbers.byMark[mark].fits*2 > p.values
}

// Compare lets the columns of one file bear on each other, and tells whether any has decimal commas.
func Compare(columns []*Profile) (hasCommas bool) {
	hasPoints := slices.ContainsFunc(columns, func(p *Profile) bool { return p.hasDecimals(0) })
	for _, p := range columns {
		hasCommas = hasCommas || p.hasDecimals(1)
		p.numbers.commaMayList = hasPoints && p.numbers.mark() == ',' && !p.numbers.byMark[1].money
	}
	return hasCommas
}
