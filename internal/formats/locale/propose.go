package locale

import (
	"fmt"

	"stevedore/connectors/record"
)

// floatDigits is the most digits that survive a float, and so a NUMERIC column of SQLite.
const floatDigits = 15

// Part is a column's values in the files that follow the same conventions, with what is settled about them.
type Part struct {
	*Profile
	Options Options
}

// Proposal is the narrowest type that holds every value of a column.
type Proposal struct {
	Type record.Type
	// Doubt says why a column only just stays text, and what would settle it.
	Doubt string
	// MayMerge says that the values are written in more than one way, so the type may make two different texts equal.
	// Only comparing them tells.
	MayMerge bool
}

// Propose returns the type that all the parts of a column have in common.
func Propose(parts []Part) (all Proposal) {
	found := false
	whole := 0
	notFloat := false
	for _, part := range parts {
		if part.values == 0 {
			continue
		}

		as, doubt := part.propose(part.Options)
		if as.Kind == record.Text {
			return Proposal{Doubt: doubt}
		}

		numbers := &part.numbers.byMark[part.numbers.markIndex(part.Options)]
		whole = max(whole, numbers.whole)
		notFloat = notFloat || numbers.notFloat
		all.MayMerge = found || numbers.styles.differ() || part.dateTimes.styles.differ() || part.booleans.styles.differ
		if found && as != all.Type {
			as = widen(all.Type, as, whole, notFloat)
		}

		all.Type, found = as, true
		if as.Kind == record.Text {
			return Proposal{Doubt: "its files have values of different types; give it a type to reject those that do not fit"}
		}
	}

	return all
}

// widen returns a type that holds the values of two others, or text.
func widen(a, b record.Type, whole int, notFloat bool) record.Type {
	isUnbounded := func(t record.Type) bool { return t == record.Type{Kind: record.Decimal} }
	switch {
	case min(a.Kind, b.Kind) == record.Date && max(a.Kind, b.Kind) == record.Timestamp:
		return record.Type{Kind: record.Timestamp}
	case !a.Kind.IsNumeric() || !b.Kind.IsNumeric():
		return record.Type{}
	case a.Kind == record.Float || b.Kind == record.Float:
		if notFloat {
			return record.Type{}
		}
		return record.Type{Kind: record.Float}
	case isUnbounded(a) || isUnbounded(b):
		return record.Type{Kind: record.Decimal}
	}

	return decimalFor(whole, max(a.Scale, b.Scale))
}

func decimalFor(whole, scale int) record.Type {
	const headroom, widest = 2, 38
	switch digits := whole + scale; {
	case digits+headroom <= floatDigits:
		return record.Type{Kind: record.Decimal, Precision: floatDigits, Scale: scale}
	case digits <= widest:
		return record.Type{Kind: record.Decimal, Precision: widest, Scale: scale}
	case digits <= record.MaxDigits:
		return record.Type{Kind: record.Decimal}
	}
	return record.Type{}
}

func (p *Profile) propose(options Options) (as record.Type, doubt string) {
	as, fitting, doubt := p.Likeliest(options)
	switch {
	case p.textNumber.line != 0 && !options.IsNumber && p.numbers.count() > p.textNumbers:
		return record.Type{}, fmt.Sprintf("%s is stored as text, and others as numbers; give it a type to read them all as numbers",
			p.textNumber)
	case p.textNumber.line != 0 && !options.IsNumber:
		return record.Type{}, ""
	case as.Kind == record.Time && p.dateTimes.bareClock.line != 0 && !p.dateTimes.sureClock:
		return record.Type{}, fmt.Sprintf("%s could be a time of day, a duration or a score; give it the type time if it is the first",
			p.dateTimes.bareClock)
	case as.Kind == record.Text || fitting == p.values:
		return as, doubt
	case options.RejectsMisfits && p.nearlyFits(as, fitting):
		return p.proposeDespiteMisfits(as, options)
	}

	if p.other.line == 0 {
		return record.Type{}, "its values are of several types or spellings; give it a type to reject those that do not fit"
	}

	return record.Type{}, fmt.Sprintf("%s is not of the type %s, as most are; give it that type to reject such rows", p.other, as)
}

// Likeliest returns the type that more than half of the values have, and how many have it. Failing that it is text.
func (p *Profile) Likeliest(options Options) (as record.Type, fitting int, doubt string) {
	booleans := p.booleans.trues + p.booleans.falses
	if p.booleans.yeses > 0 && p.booleans.nos > 0 { // NO alone may be Norway
		booleans += p.booleans.yeses + p.booleans.nos
	}

	numbers := p.numbers.mostFitting()
	dateTimes := p.dateTimes.total
	most := max(booleans, numbers, dateTimes, p.nested)
	switch {
	case most*2 <= p.values:
		return as, 0, ""
	case most == p.nested:
		as.Kind = record.JSON
	case most == booleans:
		as.Kind = record.Boolean
	case most == numbers:
		as, doubt = p.numbers.propose(options)
	default:
		as, doubt = p.dateTimes.propose(options, dateTimes)
	}

	return as, most, doubt
}
