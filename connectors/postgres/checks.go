package postgres

import (
	"bytes"
	"math"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors"
	"stevedore/connectors/columncheck"
	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
)

var errNUL = errcode.InvalidValue.Errorf(`holds a NUL byte (\x00), which this database cannot store in text`)

// typeAndCheck returns the type of a column's values, and the check for those that the server would refuse or change.
func (t *valueType) typeAndCheck() (record.Type, connectors.Check) {
	if len(t.parts) > 0 {
		return record.Type{}, t.checkNested
	}
	return t.scalarTypeAndCheck()
}

func (t *valueType) scalarTypeAndCheck() (record.Type, connectors.Check) {
	as, _ := pgwire.TypeOf(t.oid, t.modifier)
	switch t.oid {
	case pgtype.Int2OID:
		return as, columncheck.Range(t.name, math.MinInt16, math.MaxInt16)
	case pgtype.Int4OID:
		return as, columncheck.Range(t.name, math.MinInt32, math.MaxInt32)
	case pgtype.OIDOID:
		return as, columncheck.Range(t.name, 0, math.MaxUint32)
	case pgtype.Float4OID:
		return as, columncheck.SinglePrecision
	case pgtype.TimeOID, pgtype.TimetzOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		return as, columncheck.SecondDigits(int(t.modifier))
	case pgtype.NumericOID:
		if _, scale := pgwire.NumericSize(t.modifier); t.modifier >= 0 && scale < 0 {
			return as, endsInZeros(t.name, -scale)
		}
	case pgtype.IntervalOID:
		return as, columncheck.All(columncheck.NoNUL, t.checkIntervalSigns, columncheck.Interval(t.name))
	case moneyOID:
		return t.money.valueType(), nil
	case pgtype.NameOID:
		return as, columncheck.All(columncheck.NoNUL, columncheck.Bytes(63))
	case pgtype.QCharOID:
		return as, columncheck.All(columncheck.NoNUL, t.checkOneByte)
	case pgtype.JSONBOID:
		return as, columncheck.DistinctKeys("jsonb would drop one; use a json column")
	}

	if check := t.checkByName(); check != nil {
		return as, columncheck.All(columncheck.NoNUL, check)
	}
	if as.Kind == record.Text {
		return as, columncheck.NoNUL
	}

	return as, nil
}

// hasOwnTextRules tells the types that travel as text, and that the server would round or cut.
func (t *valueType) hasOwnTextRules() bool {
	return t.oid == pgtype.IntervalOID || t.oid == pgtype.NameOID || t.oid == pgtype.QCharOID || t.checkByName() != nil
}

func (t *valueType) checkByName() connectors.Check {
	if t.form != scalarForm {
		return nil
	}
	return checksByName[t.name[strings.LastIndex(t.name, ".")+1:]]
}

func (t *valueType) badBytes() string {
	if t.oid == pgtype.TextOID || t.oid == pgtype.VarcharOID {
		return "\x00"
	}
	return ""
}

// reformatter returns the function that writes a checked value as the server reads it, or nil if its canonical text will do.
func (t *valueType) reformatter() func(text []byte) []byte {
	switch {
	case t.oid == moneyOID:
		return t.money.format
	case t.form == arrayForm, t.form == compositeForm:
		return func(text []byte) []byte {
			literal, _ := t.literalOf(text) // the column's check has done the same
			return literal
		}
	}
	return nil
}

var oneSignForTwoFields = regexp.MustCompile(`^\s*-\d+\s+\d+(:[\d:.]+)?\s*$`)

// checkIntervalSigns refuses the SQL standard's format of a negative interval, where the server would read another value.
func (t *valueType) checkIntervalSigns(values *record.Column, row int) error {
	if !t.standardIntervals && oneSignForTwoFields.Match(values.Bytes(row)) {
		return errcode.InvalidValue.Errorf(
			"has one sign for its days and its time, and this server's IntervalStyle would give it to the days alone; " +
				"write a sign before each, or add intervalstyle=sql_standard to the connection")
	}
	return nil
}

func endsInZeros(native string, count int) connectors.Check {
	return func(values *record.Column, row int) error {
		digits := values.Bytes(row)
		if kept := bytes.TrimRight(digits, "0"); len(kept) > 0 && len(digits)-len(kept) < count && !record.IsNamedNumber(digits) {
			return errcode.WouldRound.Errorf("does not end in %d zeros, and %s would round it", count, native)
		}
		return nil
	}
}
