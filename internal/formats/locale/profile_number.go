package locale

import (
	"bytes"
	"cmp"
	"fmt"

	"stevedore/connectors/record"
	"stevedore/internal/base/digits"
)

var decimalMarks = [2]byte{'.', ','}

// numberProfile is what the numbers among a column's values have in common.
type numberProfile struct {
	byMark   [2]markProfile // as each of the decimalMarks reads them
	integers int
	serials  int     // the numbers that may be Excel's dates
	wide     bool    // some exact whole number is too large for an integer
	code     example // a number that is written in a way that would be lost, as 007 is
	grouped  grouping

	currency        rune
	mixedCurrencies bool
	amounts         bool // some number has a currency, thousands or decimals
	commaMayList    bool // the file's other numbers have points, so 4,6 may be a list

	thousands    example // a value such as 4,500
	decimals     example // a value such as 4.500
	accounting   example // a value such as (12) or 12-
	commaDecimal example // a value such as 4,6

	scratch [2][]byte
	probe   record.Column
}

// markProfile is about the numbers as one decimal mark reads them.
type markProfile struct {
	fits, only   int // the values that this mark can read, and that no other can
	grouped      int // those of only that have thousands separators
	whole, scale int
	exponents    bool
	notFloat     bool
	money        bool // some value has both thousands and decimals, or a currency
	styles       numberStyles
}

func (m *markProfile) add(f *parsedNumber, notFloat bool) {
	m.fits++
	m.whole = max(m.whole, f.whole)
	m.scale = max(m.scale, f.scale)
	m.exponents = m.exponents || f.exponent
	m.notFloat = m.notFloat || notFloat
}

// addOnly counts a value that no other mark can read.
func (m *markProfile) addOnly(f parsedNumber) {
	m.only++
	if f.groups > 0 {
		m.grouped++
	}
}

// grouping follows whole numbers that are all grouped alike, as 555 123 456 and 192.168.100.200 are.
type grouping struct {
	count, groups int
	first         example
}

func (g *grouping) note(f parsedNumber, text []byte, line int64) {
	isGrouped := f.scale == 0 && (f.separator == ' ' || f.separator == '.' && f.groups > 1)
	isBare := isDigit(text[0]) && isDigit(text[len(text)-1])
	if isGrouped && isBare && (g.count == 0 || g.groups == f.groups) {
		g.count++
		g.groups = f.groups
		g.first.note(text, line)
	}
}

// fits is the sum of the values that each mark can read.
func (p *numberProfile) fits() int { return p.byMark[0].fits + p.byMark[1].fits }

// count is the number of values that either mark can read.
func (p *numberProfile) count() int { return p.byMark[0].fits + p.byMark[1].only }

// mostFitting is the number of values that the better mark can read.
func (p *numberProfile) mostFitting() int { return max(p.byMark[0].fits, p.byMark[1].fits) }

// addFast takes only digits, and digits with a point that cannot group thousands.
func (p *numberProfile) addFast(text []byte) bool {
	if len(text) > floatDigits || text[0] == '0' || !isDigit(text[0]) {
		return false
	}

	if _, isWhole := digits.Read(text); isWhole {
		f := parsedNumber{whole: len(text)}
		p.byMark[0].add(&f, false)
		p.byMark[1].add(&f, false)
		p.byMark[0].styles.notePlain(text, &f)
		p.byMark[1].styles.notePlain(text, &f)
		p.noteSerial(text, &f)
		p.integers++
		return true
	}

	whole, fraction, _ := bytes.Cut(text, []byte("."))
	_, isWhole := digits.Read(whole)
	if _, isFraction := digits.Read(fraction); !isWhole || !isFraction || len(fraction) == len("000") {
		return false
	}

	f := parsedNumber{whole: len(whole), scale: len(fraction)}
	p.byMark[0].add(&f, false)
	p.byMark[0].styles.notePlain(text, &f)
	p.noteSerial(text, &f)
	p.byMark[0].only++
	p.amounts = true
	return true
}

// addExact takes a number that its file stores as one.
func (p *numberProfile) addExact(text []byte) {
	f, isFinite := number{body: bytes.TrimPrefix(text, []byte("-"))}.read(p.scratch[0][:0], '.')
	if isFinite && !f.exponent && f.scale == 0 {
		p.integers++
		p.wide = p.wide || f.whole > 18 && !parses(&p.probe, text, record.Integer)
	}
	f.exponent = f.exponent || !isFinite
	p.scratch[0] = f.text
	p.noteSerial(text, &f)
	notFloat := (f.exponent || f.whole+f.scale > floatDigits) && !parses(&p.probe, text, record.Float)
	for i := range p.byMark {
		p.byMark[i].add(&f, notFloat)
	}
}

func (p *numberProfile) noteSerial(text []byte, f *parsedNumber) {
	if f.whole == len("40000") && text[0] == '4' && f.groups == 0 {
		p.serials++
	}
}

func (p *numberProfile) add(text []byte, line int64) bool {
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
		p.scratch[i] = f.text
		p.byMark[i].add(&f, (f.exponent || f.whole+f.scale > floatDigits) && !parses(&p.probe, f.text, record.Float))
		p.byMark[i].styles.note(text, n, f)
		p.byMark[i].money = p.byMark[i].money || n.currency != 0 || f.groups > 0 && f.scale > 0
		// More digits than an integer holds make an identifier.
		if n.looksLikeCode(f) || f.scale == 0 && f.whole > 18 && !parses(&p.probe, f.text, record.Integer) {
			p.code.note(text, line)
		}
	}

	switch {
	case !fits[0] && !fits[1]:
		return false
	case !fits[1]:
		p.byMark[0].addOnly(read[0])
	case !fits[0]:
		p.byMark[1].addOnly(read[1])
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

	p.noteSerial(text, &f)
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

// mark returns the decimal mark that most of the unambiguous values have, or 0.
func (p *numberProfile) mark() byte {
	switch {
	case p.byMark[0].only > p.byMark[1].only:
		return '.'
	case p.byMark[0].only < p.byMark[1].only:
		return ','
	}
	return 0
}

// markIndex returns which of the decimalMarks reads the column's numbers.
func (p *numberProfile) markIndex(options Options) int {
	if cmp.Or(options.DecimalMark, p.mark()) == ',' {
		return 1
	}
	return 0
}

// groupsInDoubt tells whether the column shows the other decimal mark at least as often as it shows thousands separators.
func (p *numberProfile) groupsInDoubt() bool {
	usual := p.markIndex(Options{})
	strays := p.byMark[1-usual].only
	return strays > 0 && strays >= p.byMark[usual].grouped
}

// pointMayGroup is for a column with no unambiguous value. Decimals have a fixed number of places or no last zeros, and
// money seldom has three.
func (p *numberProfile) pointMayGroup() bool {
	places := &p.byMark[0].styles.fractions
	return p.mark() == 0 && p.decimals.line != 0 && (p.currency == '€' || places.none && (places.zeros || p.currency != 0))
}

func (p *numberProfile) hasGroupedCodes() bool {
	return p.grouped.count > 0 && p.grouped.count == p.mostFitting()
}

func (p *numberProfile) propose(options Options) (as record.Type, doubt string) {
	mark := cmp.Or(options.DecimalMark, p.mark())
	switch {
	case p.code.text != "" || p.mixedCurrencies:
		return as, ""
	case p.accounting.line != 0 && !p.amounts && !options.IsNumber:
		return as, fmt.Sprintf("%s %v", p.accounting, errAccounting)
	case options.DecimalMark == 0 && p.hasGroupedCodes():
		return as, fmt.Sprintf("%s %v", p.grouped.first, errGrouped)
	case options.DecimalMark == 0 && p.commaMayList:
		return as, fmt.Sprintf("%s %v", p.commaDecimal, errCommaList)
	case mark == 0 && p.thousands.line != 0:
		return as, fmt.Sprintf("%s could have a decimal comma or a thousands separator; set decimal_mark", p.thousands)
	case mark == 0 && p.decimals.line != 0 && (options.CommaLikely || p.pointMayGroup()):
		return as, fmt.Sprintf("%s could have a decimal point or a thousands separator; set decimal_mark", p.decimals)
	}

	profile, other := p.byMark[0], p.byMark[1]
	if mark == ',' {
		profile, other = other, profile
	}

	switch {
	case other.only > 0 && !options.rejectsStrays(other.only, profile.fits, profile.only):
		return as, "not all its numbers have the same decimal mark; give it a type to reject the others"
	case profile.exponents && profile.notFloat:
		return as, ""
	case profile.exponents:
		as.Kind = record.Float
	case profile.scale == 0 && !p.wide:
		as.Kind = record.Integer
	default:
		as = decimalFor(profile.whole, profile.scale)
	}

	return as, ""
}
