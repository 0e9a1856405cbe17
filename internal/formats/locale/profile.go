package locale

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/base/digits"
)

var decimalMarks = [2]byte{'.', ','}

// Profile is what a column's values have in common.
type Profile struct {
	// Thorough has every value looked at, even in a column that is plainly text.
	Thorough bool

	values, nested, integers, serials int
	wide                              bool // some exact whole number is too large for an integer

	numbers         [2]numberProfile // as each of the marks reads them
	thousands       example          // a value such as 4,500
	decimals        example          // a value such as 4.500
	grouped         grouping
	codes           bool // some number is spelled in a way that would be lost
	currency        rune
	mixedCurrencies bool
	amounts         bool    // some number has a currency, thousands or decimals
	accounting      example // a value such as (12) or 12-
	textNumber      example // a number that its file stores as text
	textNumbers     int
	commaDecimal    example // a value such as 4,6
	commaMayList    bool    // as in Habits

	moments                 momentCounts
	dayFirst, monthFirst    int
	eitherOrder, shortYears example
	bareClock               example // a value such as 3:45
	sureClock               bool    // some value has seconds, AM or PM, or an offset
	momentStyles            dateTimeStyles

	trues, falses, yeses, nos int
	booleanStyles             booleanStyles
	other                     example // the first value of no type but text

	scratch [2][]byte
	probe   record.Column
}

// momentCounts is indexed by kind.
type momentCounts [record.TimestampTZ + 1]int

type numberProfile struct {
	fits, only   int // the values that this mark can read, and that no other can
	whole, scale int
	exponents    bool
	notFloat     bool
	money        bool // some value has both thousands and decimals, or a currency
	styles       numberStyles
}

// grouping follows whole numbers that are all grouped alike, as 555 123 456 and 192.168.100.200 are.
type grouping struct {
	count, groups int
	first         example
}

func (g *grouping) note(f parsedNumber, text []byte, line int64) {
	if isCode := f.scale == 0 && (f.separator == ' ' || f.separator == '.' && f.groups > 1); isCode && isDigit(text[0]) && isDigit(text[len(text)-1]) && (g.count == 0 || g.groups == f.groups) {
		g.count, g.groups = g.count+1, f.groups
		g.first.note(text, line)
	}
}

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
	const enoughToTell = 1000
	p.values++
	if p.values > enoughToTell && !p.Thorough && p.other.line != 0 && p.numbers[0].fits+p.numbers[1].fits+p.trues+p.yeses == 0 && p.moments == (momentCounts{}) {
		return // plain text, on which no more time need be spent
	}
	if !p.addUsual(text) && !p.addNumber(text, line) && !p.addBoolean(text) && !p.addMoment(text, line) {
		p.other.note(text, line)
	}
}

// addUsual is a short cut for digits, for digits with a point that cannot group thousands, and for ISO dates.
func (p *Profile) addUsual(text []byte) bool {
	switch hasDate := len(text) >= len("2026-01-31") && text[4] == '-' && text[7] == '-'; {
	case hasDate && len(text) == len("2026-01-31"):
		return p.addUsualMoment(text, record.Date)
	case hasDate:
		return p.addUsualMoment(text, record.Timestamp)
	case len(text) > floatDigits || text[0] == '0' || !isDigit(text[0]):
		return false
	}
	if _, isWhole := digits.Read(text); isWhole {
		f := parsedNumber{whole: len(text)}
		p.numbers[0].add(f, false)
		p.numbers[1].add(f, false)
		p.numbers[0].styles.notePlain(text, f)
		p.numbers[1].styles.notePlain(text, f)
		p.noteSerial(text, f)
		p.integers++
		return true
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	_, isWhole := digits.Read(whole)
	if _, isFraction := digits.Read(fraction); !isWhole || !isFraction || len(fraction) == len("000") {
		return false
	}
	f := parsedNumber{whole: len(whole), scale: len(fraction)}
	p.numbers[0].add(f, false)
	p.numbers[0].styles.notePlain(text, f)
	p.noteSerial(text, f)
	p.numbers[0].only++
	p.amounts = true
	return true
}

func (p *Profile) addUsualMoment(text []byte, kind record.Kind) bool {
	p.probe.Ints = p.probe.Ints[:0]
	p.probe.Nulls = p.probe.Nulls[:0]
	p.probe.Type.Kind = kind
	if !p.probe.AppendUsual(text) {
		return false
	}
	p.moments[kind]++
	p.sureClock = true
	p.momentStyles.note(text)
	return true
}

// AddText is Add for a value that its file stores as text, although it could have stored a number.
func (p *Profile) AddText(text []byte, line int64) {
	before := p.numbers[0].fits + p.numbers[1].fits
	p.Add(text, line)
	if p.numbers[0].fits+p.numbers[1].fits > before {
		p.textNumbers++
		p.textNumber.note(text, line)
	}
}

// AddNested takes a JSON object or array into account.
func (p *Profile) AddNested() { p.values, p.nested = p.values+1, p.nested+1 }

// AddExact takes a number that its file stores as one. It tells nothing about how others are spelled.
func (p *Profile) AddExact(text []byte) {
	p.values++
	f, isFinite := number{body: bytes.TrimPrefix(text, []byte("-"))}.read(p.scratch[0][:0], '.')
	if isFinite && !f.exponent && f.scale == 0 {
		p.integers++
		p.wide = p.wide || f.whole > 18 && !p.parses(text, record.Integer)
	}
	f.exponent = f.exponent || !isFinite
	p.scratch[0] = f.text
	p.noteSerial(text, f)
	notFloat := (f.exponent || f.whole+f.scale > floatDigits) && !p.parses(text, record.Float)
	for i := range p.numbers {
		p.numbers[i].add(f, notFloat)
	}
}

func (p *Profile) noteSerial(text []byte, f parsedNumber) {
	if f.whole == len("40000") && text[0] == '4' && f.groups == 0 {
		p.serials++
	}
}

// MayBeExcelDates tells whether every value is a number that Excel gives a day from 2009 to 2036.
func (p *Profile) MayBeExcelDates() bool { return p.serials > 0 && p.serials == p.values }

func (n *numberProfile) add(f parsedNumber, notFloat bool) {
	n.fits++
	n.whole, n.scale, n.exponents, n.notFloat = max(n.whole, f.whole), max(n.scale, f.scale), n.exponents || f.exponent, n.notFloat || notFloat
}

func (p *Profile) addNumber(text []byte, line int64) bool {
	n, ok := stripAffixes(text)
	if !ok {
		return false
	}
	var read [2]parsedNumber
	var fits [2]bool
	for i, mark := range decimalMarks {
		read[i], fits[i] = n.read(p.scratch[i][:0], mark)
		if !fits[i] {
			continue
		}
		f := read[i]
		p.scratch[i], p.codes = f.text, p.codes || n.looksLikeCode(f)
		p.numbers[i].add(f, (f.exponent || f.whole+f.scale > floatDigits) && !p.parses(f.text, record.Float))
		p.numbers[i].styles.note(text, n, f)
		p.numbers[i].money = p.numbers[i].money || n.currency != 0 || f.groups > 0 && f.scale > 0
		// More digits than an integer holds make an identifier.
		p.codes = p.codes || f.scale == 0 && f.whole > 18 && !p.parses(f.text, record.Integer)
	}
	switch {
	case !fits[0] && !fits[1]:
		return false
	case !fits[1]:
		p.numbers[0].only++
	case !fits[0]:
		p.numbers[1].only++
		p.commaDecimal.note(text, line)
	case read[0].scale < read[1].scale:
		p.thousands.note(text, line)
	case read[0].scale > read[1].scale:
		p.decimals.note(text, line)
	}
	f := read[1]
	if fits[0] {
		f = read[0]
	}
	if f.scale == 0 && !f.exponent {
		p.integers++
	}
	p.noteSerial(text, f)
	p.amounts = p.amounts || n.currency != 0 || f.scale > 0 || f.groups > 0
	if n.accounting {
		p.accounting.note(text, line)
	}
	p.grouped.note(f, text, line)
	if n.currency != 0 {
		p.mixedCurrencies = p.mixedCurrencies || p.currency != 0 && p.currency != n.currency
		p.currency = n.currency
	}
	return true
}

func (p *Profile) parses(text []byte, kind record.Kind) bool {
	p.probe.Truncate(0)
	p.probe.Type.Kind = kind
	return p.probe.AppendText(text) == nil
}

func (p *Profile) addBoolean(text []byte) bool {
	for i, count := range [...]*int{&p.trues, &p.falses, &p.yeses, &p.nos} {
		if bytes.EqualFold(text, []byte([...]string{"true", "false", "yes", "no"}[i])) {
			*count++
			p.booleanStyles.note(text, i%2 == 0)
			return true
		}
	}
	return false
}

func (p *Profile) addMoment(text []byte, line int64) bool {
	if !p.countMoment(text, line) {
		return false
	}
	p.momentStyles.note(text)
	if len(text) == len("3:45") {
		p.bareClock.note(text, line)
	}
	p.sureClock = p.sureClock || len(text) > len("13:45")
	return true
}

func (p *Profile) countMoment(text []byte, line int64) bool {
	if p.addISO(text) {
		return true
	}
	m, ok := readDateTime(text)
	if !ok {
		return false
	}
	p.scratch[0] = m.appendISO(p.scratch[0][:0], m.onlyOrder())
	if !p.addISO(p.scratch[0]) {
		return false
	}
	switch {
	case m.onlyOrder() == dayFirstOrder:
		p.dayFirst++
	case m.onlyOrder() == monthFirstOrder:
		p.monthFirst++
	case m.isAmbiguous():
		p.eitherOrder.note(text, line)
	}
	if m.shortYear {
		p.shortYears.note(text, line)
	}
	return true
}

func (p *Profile) addISO(text []byte) bool {
	var kinds []record.Kind
	switch hasDate := len(text) >= len("2026-01-31") && text[4] == '-'; {
	case hasDate && len(text) == len("2026-01-31"):
		kinds = []record.Kind{record.Date}
	case hasDate && bytes.ContainsAny(text[10:], "+-ZzCG"):
		kinds = []record.Kind{record.TimestampTZ}
	case hasDate:
		kinds = []record.Kind{record.Timestamp}
	case len(text) >= len("13:45") && text[2] == ':':
		kinds = []record.Kind{record.Time, record.TimeTZ}
	}
	for _, kind := range kinds {
		if p.parses(text, kind) {
			p.moments[kind]++
			return true
		}
	}
	return false
}

// mark returns the decimal mark that most of the telling values have, or 0.
func (p *Profile) mark() byte {
	return [...]byte{',', 0, '.'}[1+cmp.Compare(p.numbers[0].only, p.numbers[1].only)]
}

// pointMayGroup is for a column with no telling value. Decimals have a fixed number of places or no last zeros, and money seldom has three.
func (p *Profile) pointMayGroup() bool {
	places := &p.numbers[0].styles.fractions
	return p.mark() == 0 && p.decimals.line != 0 && (p.currency == '€' || places.none && (places.zeros || p.currency != 0))
}

// order returns the date order that most of the telling values have, or nothing.
func (p *Profile) order() DateOrder {
	return [...]DateOrder{monthFirstOrder, "", dayFirstOrder}[1+cmp.Compare(p.dayFirst, p.monthFirst)]
}

// Habits returns what the values so far tell.
func (p *Profile) Habits() Habits {
	const strayShare = 20 // up to one value in so many is a mistake, and not a second habit
	isMixed := func(a, b int) bool { return min(a, b)*strayShare > a+b }
	return Habits{
		Mark: p.mark(), Order: p.order(), MixedCurrencies: p.mixedCurrencies,
		MixedMarks: isMixed(p.numbers[0].only, p.numbers[1].only), MixedOrders: isMixed(p.dayFirst, p.monthFirst),
		Amounts: p.amounts, GroupedCodes: p.hasGroupedCodes(), CommaMayList: p.commaMayList, PointMayGroup: p.pointMayGroup(),
	}
}

// Seen counts the values by the kind that each has on its own.
func (p *Profile) Seen() map[record.Kind]int {
	seen := map[record.Kind]int{
		record.Integer: p.integers, record.Decimal: p.numbers[0].fits + p.numbers[1].only - p.integers,
		record.Boolean: p.trues + p.falses + p.yeses + p.nos, record.JSON: p.nested,
	}
	for kind, count := range p.moments {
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

func (p *Profile) hasGroupedCodes() bool {
	return p.grouped.count > 0 && p.grouped.count == max(p.numbers[0].fits, p.numbers[1].fits)
}

// hasDecimals tells whether the column is one of numbers that are written with one of the marks.
func (p *Profile) hasDecimals(mark int) bool {
	return p.mark() == decimalMarks[mark] && p.numbers[mark].fits*2 > p.values
}

// Compare lets the columns of one file bear on each other, and tells whether any has decimal commas.
func Compare(columns []*Profile) (hasCommas bool) {
	hasPoints := slices.ContainsFunc(columns, func(p *Profile) bool { return p.hasDecimals(0) })
	for _, p := range columns {
		hasCommas = hasCommas || p.hasDecimals(1)
		p.commaMayList = hasPoints && p.mark() == ',' && !p.numbers[1].money
	}
	return hasCommas
}
