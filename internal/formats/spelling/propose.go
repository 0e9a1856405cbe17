package spelling

import (
	"cmp"
	"fmt"

	"stevedore/connectors/record"
)

// floatDigits is the most digits that survive a float, and so a NUMERIC column of SQLite.
const floatDigits = 15

// Propose returns the narrowest type that holds every value and loses nothing.
// Where a column only just stays text, doubt says why and what would settle it.
func (p *Profile) Propose(options Options) (as record.Type, doubt string) {
	as, fitting, doubt := p.Likeliest(options)
	if as.Kind == record.Text || fitting == p.values {
		return as, doubt
	}
	if p.other.line == 0 {
		return record.Type{}, "its values are of several types or spellings; give it a type to reject those that do not fit"
	}
	return record.Type{}, fmt.Sprintf("%s is not of the type %s, as most are; give it that type to reject such rows", p.other, as)
}

// Likeliest returns the type that more than half of the values have, and how many have it. Failing that it is text.
func (p *Profile) Likeliest(options Options) (as record.Type, fitting int, doubt string) {
	booleans := p.trues + p.falses
	if p.yeses > 0 && p.nos > 0 { // NO alone may be Norway
		booleans += p.yeses + p.nos
	}
	numbers, moments := max(p.numbers[0].fits, p.numbers[1].fits), 0
	for _, count := range p.moments {
		moments += count
	}
	most := max(booleans, numbers, moments, p.nested)
	switch {
	case most*2 <= p.values:
		return as, 0, ""
	case most == p.nested:
		as.Kind = record.JSON
	case most == booleans:
		as.Kind = record.Boolean
	case most == numbers:
		as, doubt = p.proposeNumber(options)
	default:
		as, doubt = p.proposeMoment(options, moments)
	}
	return as, most, doubt
}

func (p *Profile) proposeNumber(options Options) (as record.Type, doubt string) {
	mark := cmp.Or(options.DecimalMark, p.mark())
	switch {
	case p.codes || p.mixedCurrencies:
		return as, ""
	case options.DecimalMark == 0 && p.grouped.count == max(p.numbers[0].fits, p.numbers[1].fits):
		return as, fmt.Sprintf("%s could be a number in groups of thousands, or a code; set decimal_mark to read numbers", p.grouped.first)
	case mark == 0 && p.thousands.line != 0:
		return as, fmt.Sprintf("%s could have a decimal comma or a thousands separator; set decimal_mark", p.thousands)
	case mark == 0 && p.decimals.line != 0 && options.CommaLikely:
		return as, fmt.Sprintf("%s could have a decimal point or a thousands separator; set decimal_mark", p.decimals)
	}
	profile, other := p.numbers[0], p.numbers[1]
	if mark == ',' {
		profile, other = other, profile
	}
	const headroom, widest = 2, 38
	switch digits := profile.whole + profile.scale; {
	case other.only > 0:
		return as, "not all its numbers have the same decimal mark; give it a type to reject the others"
	case profile.exponents && profile.notFloat:
		return as, ""
	case profile.exponents:
		as.Kind = record.Float
	case profile.scale == 0 && !p.wide:
		as.Kind = record.Integer
	case digits+headroom <= floatDigits:
		as = record.Type{Kind: record.Decimal, Precision: floatDigits, Scale: profile.scale}
	case digits <= widest:
		as = record.Type{Kind: record.Decimal, Precision: widest, Scale: profile.scale}
	case digits <= record.MaxDigits:
		as.Kind = record.Decimal
	}
	return as, ""
}

func (p *Profile) proposeMoment(options Options, count int) (as record.Type, doubt string) {
	order := cmp.Or(options.DateOrder, p.order())
	switch {
	case p.shortYears.line != 0 && options.DateOrder == "":
		return as, fmt.Sprintf("%s %v", p.shortYears, errShortYear)
	case p.dayFirst > 0 && order != DayFirst, p.monthFirst > 0 && order != MonthFirst:
		return as, "not all its dates have day and month in the same order; give it a type and set date_order to reject the others"
	case order == "" && p.eitherOrder.line != 0:
		return as, fmt.Sprintf("%s %v", p.eitherOrder, errDateOrder)
	}
	for i, fitting := range p.moments {
		if kind := record.Kind(i); fitting == count || kind == record.Timestamp && fitting+p.moments[record.Date] == count {
			return record.Type{Kind: kind}, ""
		}
	}
	return as, "it mixes times of several kinds, such as with and without a UTC offset"
}
