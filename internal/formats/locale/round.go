package locale

import (
	"bytes"
	"slices"
	"strconv"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
)

// AppendExact adds a number that has a decimal point and no grouping to a column of numbers.
func (p *Parser) AppendExact(column *record.Column, text []byte) error {
	err := column.AppendText(text)
	if err == nil || p.Rounded == nil || !errcode.WouldRound.Is(err) && !errcode.InvalidInteger.Is(err) {
		return err
	}

	exact, notANumber := record.ParseValue(string(text), record.Type{Kind: record.Decimal})
	if notANumber != nil {
		return err
	}

	if column.Type.Kind == record.Float {
		nearest, _ := strconv.ParseFloat(exact.Text, 64) // only its digits were at fault
		column.AppendFloat(nearest)
		return p.count(nil)
	}

	return p.count(column.AppendText(decimal.AppendRounded(nil, []byte(exact.Text), column.Type.Scale, decimal.HalfAwayFromZero)))
}

func (p *Parser) count(err error) error {
	if err == nil {
		*p.Rounded++
	}
	return err
}

// toMicroseconds rounds a time down, so that it never moves into the next day.
func toMicroseconds(iso []byte) []byte {
	const kept = 6
	point := bytes.IndexByte(iso, '.')
	rest := afterDigits(iso[point+1:])
	if point < 0 || len(iso)-len(rest)-point-1 <= kept {
		return iso
	}
	return slices.Concat(iso[:point+1+kept], rest)
}
