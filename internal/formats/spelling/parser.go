// Package spelling reads values as people write them: 1.234,50, (12), 31/01/2026.
// What one value leaves open is settled from its whole column, or else refused.
package spelling

import (
	"bytes"
	"cmp"
	"regexp"
	"time"

	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// DateOrder says whether 01/02/2026 is in February or January.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// Options is what the user has settled. Zero values are open.
type Options struct {
	DateOrder   DateOrder
	DecimalMark byte
	Zone        *time.Location // of timestamps that have no offset and must become instants
	// CommaLikely says that the file shows signs of decimal commas, so that 1.234 is not simply a decimal.
	CommaLikely bool
}

// Habits is what a column's values tell about those that can be read in two ways.
type Habits struct {
	Mark  byte      `json:",omitempty"` // as most of the telling values have it
	Order DateOrder `json:",omitempty"`
	// Too many tell otherwise for that to settle a value.
	MixedMarks, MixedOrders bool `json:",omitempty"`
	MixedCurrencies         bool `json:",omitempty"`
}

// Parser reads the cells of one column.
type Parser struct {
	Options
	Sample Habits
	// Whole returns the habits of the whole column. It is called only if a value needs them.
	Whole func() Habits
	// Rounded, if set, allows rounding, and counts the values that it changes.
	Rounded *int64

	scratch [2][]byte
}

// Append adds text, which is not empty, as a value of the column's type.
func (p *Parser) Append(column *record.Column, text []byte) error {
	switch column.Type.Kind {
	case record.Integer:
		if value, ok := bareDigits(text); ok {
			column.AppendInt(value)
			return nil
		}
		return p.appendNumber(column, text)
	case record.Decimal, record.Float:
		return p.appendNumber(column, text)
	case record.Date, record.Time, record.TimeTZ, record.Timestamp, record.TimestampTZ:
		return p.appendMoment(column, text)
	}
	return column.AppendText(text)
}

// bareDigits reads the commonest number, which every convention spells alike.
func bareDigits(text []byte) (value int64, ok bool) {
	const alwaysFits = 18
	for _, b := range text {
		if !isDigit(b) {
			return 0, false
		}
		value = value*10 + int64(b-'0')
	}
	return value, len(text) > 0 && len(text) <= alwaysFits
}

func (p *Parser) appendNumber(column *record.Column, text []byte) error {
	mayBeThousands := len(text) > 4 && text[len(text)-4] == '.' && (p.CommaLikely || p.Sample.Mark != '.' || p.Sample.MixedMarks) && p.DecimalMark == 0
	if p.DecimalMark != ',' && !mayBeThousands && column.AppendText(text) == nil {
		return nil
	}
	n, ok := unwrap(text)
	if !ok {
		return column.AppendText(text)
	}
	point, pointFits := n.read(p.scratch[0][:0], '.')
	comma, commaFits := n.read(p.scratch[1][:0], ',')
	p.scratch = [2][]byte{point.text, comma.text}
	if !pointFits && !commaFits {
		return column.AppendText(text)
	}
	if n.currency != 0 && p.Whole().MixedCurrencies {
		return message.AmbiguousValue.Errorf("has a currency symbol that a number would lose, and the column holds several; read it as text")
	}
	mark, same, doubtful := p.DecimalMark, pointFits && commaFits && bytes.Equal(point.text, comma.text), p.CommaLikely
	if mark == 0 && !same {
		habits := p.Whole()
		if mark = habits.Mark; habits.MixedMarks && pointFits && commaFits {
			mark, doubtful = 0, true
		}
	}
	switch {
	case pointFits && (same || mark == '.' || mark == 0 && (!commaFits || point.scale > 0 && !doubtful)):
		return p.AppendExact(column, point.text)
	case commaFits && (mark == ',' || mark == 0 && !pointFits):
		return p.AppendExact(column, comma.text)
	case mark == 0:
		return message.AmbiguousValue.Errorf("could be %s or %s; set decimal_mark", point.text, comma.text)
	}
	return message.InvalidNumber.Errorf("is not a number with %q as the decimal mark, which this column has", mark)
}

func (p *Parser) appendMoment(column *record.Column, text []byte) error {
	err := p.appendISO(column, text)
	if err == nil {
		return nil
	}
	if len(text) == len("20260131") && len(bytes.TrimLeft(text, "0123456789")) == 0 {
		return p.appendISO(column, bytes.Join([][]byte{text[:4], text[4:6], text[6:]}, []byte("-")))
	}
	m, ok := readMoment(text)
	if !ok && column.Type.Kind != record.Time && column.Type.Kind != record.TimeTZ && countPattern.Match(text) {
		return errCount
	} else if !ok {
		return err
	}
	if m.shortYear && p.DateOrder == "" {
		return errShortYear
	}
	order := p.DateOrder
	if m.swappable && order == "" {
		habits := p.Whole()
		if order = cmp.Or(habits.Order, m.evidence()); habits.MixedOrders && m.isAmbiguous() {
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
	errCount       = message.InvalidDate.Errorf("is a number, not a date; if it counts days or seconds, set the column's format to excel, unix or unix_ms")
	errDateOrder   = message.AmbiguousValue.Errorf("could have the day or the month first, and no other value of the column tells; set date_order")
	errMixedOrders = message.AmbiguousValue.Errorf("could have the day or the month first, and the column has both; set date_order")
	errShortYear   = message.AmbiguousValue.Errorf("has a two-digit year; set date_order, and it is read as 1969 to 2068")
)

func (p *Parser) appendISO(column *record.Column, text []byte) error {
	if column.AppendUsual(text) {
		return nil
	}
	err := column.AppendText(text)
	if err != nil && p.Rounded != nil && message.WouldRound.Is(err) {
		if shorter := toMicroseconds(text); len(shorter) < len(text) {
			return p.count(p.appendISO(column, shorter))
		}
	}
	if err != nil && p.Zone != nil && column.Type.Kind == record.TimestampTZ && message.TimeZoneMismatch.Is(err) {
		return appendInZone(column, text, p.Zone)
	}
	return err
}

// IsValue tells whether text is a number or a date, and so is unlikely to be a name.
func IsValue(text []byte) bool {
	if n, ok := unwrap(text); ok {
		for _, mark := range marks {
			if _, fits := n.read(nil, mark); fits {
				return true
			}
		}
	}
	_, ok := readMoment(text)
	return ok
}
