// Package locale reads values as people write them: 1.234,50, (12), 31/01/2026.
// What one value leaves open is settled from its whole column, or else refused.
package locale

import (
	"bytes"
	"cmp"
	"regexp"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/fastparse"
)

// DateOrder says whether 01/02/2026 is in February or January.
type DateOrder string

// The orders.
const (
	dayFirstOrder   DateOrder = "dmy"
	monthFirstOrder DateOrder = "mdy"
)

// Options is what the user has settled. Zero values are open.
type Options struct {
	DateOrder   DateOrder
	DecimalMark byte
	Zone        *time.Location // of timestamps that have no offset and must become instants
	// CommaLikely says that the file shows signs of decimal commas, so that 1.234 is not simply a decimal.
	CommaLikely bool
	// IsNumber says that the user has called the column one of numbers, so that 007 is no code and (12) is negative.
	IsNumber bool
	// RejectsMisfits has a type proposed even if a few values do not fit it.
	RejectsMisfits bool
	// NamesThings says that the column is called an id or a code, so that one value such as A12 is no mistake.
	NamesThings bool
}

// Conventions is the conventions that a column's unambiguous values follow. They decide how the ambiguous ones are read.
type Conventions struct {
	Mark  byte      `json:",omitempty"` // as most of the unambiguous values have it
	Order DateOrder `json:",omitempty"`
	// MixedMarks and MixedOrders say that too many values disagree for those to settle an ambiguous one.
	MixedMarks, MixedOrders bool `json:",omitempty"`
	MixedCurrencies         bool `json:",omitempty"`
	// GroupsInDoubt says that a few values have the other decimal mark, so that 1.125 among decimal commas may be one of them.
	GroupsInDoubt bool `json:",omitempty"`
	// Amounts says that some value has a currency, thousands or decimals, among which (12) and 12- are negative.
	Amounts bool `json:",omitempty"`
	// GroupedCodes says that every value is grouped alike, as 555 123 456 is.
	GroupedCodes bool `json:",omitempty"`
	// CommaMayList says that the file's other numbers have points, so that 4,6 may be a list.
	CommaMayList bool `json:",omitempty"`
	// PointMayGroup says that the column has values such as 1.200 beside 950, as no writer of decimals would.
	PointMayGroup bool `json:",omitempty"`
}

// Parser reads the cells of one column.
type Parser struct {
	Options
	Sample Conventions
	// WholeColumn returns the conventions of the whole column. It is called only if a value needs them.
	WholeColumn func() Conventions
	// Rounded, if set, allows rounding, and counts the values that it changes.
	Rounded *int64
	// Padded says that the format fills a number's place with zeros and a sign, which then make no code.
	Padded bool

	scratch [2][]byte
}

// Append adds text, which is not empty, as a value of the column's type.
func (p *Parser) Append(column *record.Column, text []byte) error {
	switch column.Type.Kind {
	case record.Integer, record.Decimal, record.Float:
		return p.appendNumber(column, text)
	case record.Date, record.Time, record.TimeTZ, record.Timestamp, record.TimestampTZ:
		return p.appendDateTime(column, text)
	}
	return column.AppendText(text)
}

func (p *Parser) appendNumber(column *record.Column, text []byte) error {
	if !p.IsNumber && isCode(text) && (!p.Padded || hasExponent(text)) {
		return errCode
	}

	mayBeThousands := endsInThreePlaces(text) && (p.CommaLikely || p.Sample.Mark != '.' || p.Sample.MixedMarks) && p.DecimalMark == 0
	if p.DecimalMark != ',' && !mayBeThousands && column.AppendText(text) == nil {
		return nil
	}

	n, ok := stripAffixes(text)
	if !ok {
		return column.AppendText(text)
	}

	point, pointFits := n.read(p.scratch[0][:0], '.')
	comma, commaFits := n.read(p.scratch[1][:0], ',')
	p.scratch = [2][]byte{point.text, comma.text}
	if !pointFits && !commaFits {
		return column.AppendText(text)
	}
	if err := p.checkIsNumber(n, point, comma, pointFits); err != nil {
		return err
	}

	mark := p.DecimalMark
	same := pointFits && commaFits && bytes.Equal(point.text, comma.text)
	doubtful := p.CommaLikely || isWhole(column.Type)
	if mark == 0 && !same {
		conventions := p.WholeColumn()
		doubtful = doubtful || conventions.PointMayGroup
		mark = conventions.Mark
		readsAsGrouped := mark == '.' && point.groups > 0 || mark == ',' && comma.groups > 0
		if pointFits && commaFits && (conventions.MixedMarks || conventions.GroupsInDoubt && readsAsGrouped) {
			mark, doubtful = 0, true
		}
	}

	pointIsLikely := !commaFits || point.scale > 0 && !doubtful
	switch {
	case pointFits && (same || mark == '.' || mark == 0 && pointIsLikely):
		return p.AppendExact(column, point.text)
	case commaFits && (mark == ',' || mark == 0 && !pointFits):
		return p.AppendExact(column, comma.text)
	case mark == 0:
		return errcode.AmbiguousValue.Errorf("could be %s or %s; set decimal_mark", point.text, comma.text)
	}

	return errcode.InvalidNumber.Errorf("is not a number with %q as the decimal mark, which this column has", mark)
}

var (
	errCode = errcode.AmbiguousValue.Errorf("looks like a code, whose spelling a number would lose; " +
		"store it as text or, if it is a number, give its column that type where it is read")
	errThousands = errcode.AmbiguousValue.Errorf(
		"could have a decimal point or a thousands separator; give its column a type where it is read, and set decimal_mark")
	errCurrencies = errcode.AmbiguousValue.Errorf(
		"has a currency symbol that a number would lose, and the column holds several; read it as text")
	errAccounting = errcode.AmbiguousValue.Errorf(
		"could be a negative amount or a code, and no other value of the column is plainly an amount; give the column a type if it is")
	errGrouped   = errcode.AmbiguousValue.Errorf("could be a number in groups of thousands, or a code; set decimal_mark to read numbers")
	errCommaList = errcode.AmbiguousValue.Errorf(
		"could be a list or have a decimal comma, and the file's other numbers have points; set decimal_mark, or the column's format")
)

func isWhole(t record.Type) bool { return t.Kind == record.Integer || t.Precision > 0 && t.Scale == 0 }

func endsInThreePlaces(text []byte) bool {
	return len(text) > len(".000") && text[len(text)-len(".000")] == '.'
}

// CheckPlainNumber is for text that goes to a column of numbers away from its file, where nothing tells how it is meant.
func CheckPlainNumber(text []byte, to record.Type) error {
	if isCode(text) {
		return errCode
	}
	if isWhole(to) && endsInThreePlaces(text) && ClassOf(text) == Number && MarkOf(text) == 0 {
		return errThousands
	}
	return nil
}

// checkIsNumber refuses a value that, with the rest of its column, would be proposed as text.
func (p *Parser) checkIsNumber(n number, point, comma parsedNumber, pointFits bool) error {
	switch {
	case n.currency != 0 && p.WholeColumn().MixedCurrencies:
		return errCurrencies
	case p.IsNumber:
	case n.accounting && !p.Padded && !p.Sample.Amounts && !p.WholeColumn().Amounts:
		return errAccounting
	case p.DecimalMark != 0:
	case (point.separator == ' ' || comma.separator == '.' && comma.groups > 1) && p.WholeColumn().GroupedCodes:
		return errGrouped
	case !pointFits && comma.scale > 0 && p.WholeColumn().CommaMayList:
		return errCommaList
	}

	return nil
}

func (p *Parser) appendDateTime(column *record.Column, text []byte) error {
	err := p.appendISO(column, text)
	if err == nil {
		return nil
	}
	if len(text) == len("20260131") && len(afterDigits(text)) == 0 {
		return p.appendISO(column, bytes.Join([][]byte{text[:4], text[4:6], text[6:]}, []byte("-")))
	}

	m, ok := readDateTime(text)
	if !ok && column.Type.Kind != record.Time && column.Type.Kind != record.TimeTZ && countPattern.Match(text) {
		return errCount
	}
	if !ok {
		return err
	}
	if m.shortYear && p.DateOrder == "" {
		return errShortYear
	}

	order := p.DateOrder
	if m.swappable && order == "" {
		conventions := p.WholeColumn()
		order = cmp.Or(conventions.Order, m.onlyOrder())
		if conventions.MixedOrders && m.isAmbiguous() {
			return errMixedOrders
		}
	}

	if order == "" && m.isAmbiguous() {
		return errDateOrder
	}

	p.scratch[0] = m.appendISO(p.scratch[0][:0], order)
	return p.appendISO(column, p.scratch[0])
}

var countPattern = regexp.MustCompile(`^\d{5,}([.,]\d+)?$`)

var (
	errCount = errcode.InvalidDate.Errorf(
		"is a number, not a date; if it counts days or seconds, set the column's format to excel, unix or unix_ms")
	errDateOrder = errcode.AmbiguousValue.Errorf(
		"could have the day or the month first, and no other value of the column tells; set date_order")
	errMixedOrders = errcode.AmbiguousValue.Errorf("could have the day or the month first, and the column has both; set date_order")
	errShortYear   = errcode.AmbiguousValue.Errorf("has a two-digit year; set date_order, and it is read as 1969 to 2068")
)

func (p *Parser) appendISO(column *record.Column, text []byte) error {
	if fastparse.Append(column, text) {
		return nil
	}

	err := column.AppendText(text)
	if err != nil && p.Rounded != nil && errcode.WouldRound.Is(err) {
		if shorter := toMicroseconds(text); len(shorter) < len(text) {
			return p.count(p.appendISO(column, shorter))
		}
	}

	if err != nil && p.Zone != nil && column.Type.Kind == record.TimestampTZ && errcode.TimeZoneMismatch.Is(err) {
		return appendInZone(column, text, p.Zone)
	}

	return err
}
