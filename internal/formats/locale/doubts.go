package locale

import "stevedore/connectors/record"

// This file tells a person what a column's values leave open.

// DateOrderDoubt describes a date that cannot be read until the order is given. It is empty if the column needs no order.
func (p *Profile) DateOrderDoubt(options Options) string {
	dates := &p.dateTimes
	switch {
	case options.DateOrder != "" || dates.total*2 <= p.values:
		return ""
	case dates.shortYears.line != 0:
		return dates.shortYears.String() + " has a two-digit year, so the order of its parts must be given"
	case dates.eitherOrder.line != 0 && (dates.order() == "" || isMixed(dates.dayFirst, dates.monthFirst)):
		return dates.eitherOrder.String() + " could have the day or the month first"
	}
	return ""
}

// DecimalMarkDoubt does the same for a number and the decimal mark.
func (p *Profile) DecimalMarkDoubt(options Options) string {
	numbers := &p.numbers
	switch {
	case options.DecimalMark != 0 || numbers.mark() != 0 || numbers.mostFitting()*2 <= p.values || numbers.code.text != "":
		return ""
	case numbers.thousands.line != 0:
		return numbers.thousands.String() + " could have a decimal comma or a thousands separator"
	case numbers.decimals.line != 0 && (options.CommaLikely || numbers.pointMayGroup()):
		return numbers.decimals.String() + " could have a decimal point or a thousands separator"
	}
	return ""
}

// Code describes a value such as 01234 in a column that is mostly numbers. It is empty if there is none.
func (p *Profile) Code() string {
	if p.numbers.code.text == "" || p.numbers.mostFitting()*2 <= p.values {
		return ""
	}
	return p.numbers.code.String()
}

// ConventionsAs returns only those that bear on a column which is read as a type.
func (p *Profile) ConventionsAs(as record.Type) (mark byte, order DateOrder) {
	switch as.Kind {
	case record.Integer, record.Decimal, record.Float:
		return p.numbers.mark(), ""
	case record.Date, record.Timestamp, record.TimestampTZ:
		return 0, p.dateTimes.order()
	}
	return 0, ""
}
