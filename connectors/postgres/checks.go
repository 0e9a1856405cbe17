package postgres

import (
	"bytes"
	"math"
	"regexp"

	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors"
	"stevedore/connectors/internal/limit"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

const moneyOID = 790

// rules returns the type of a column's values, and the check for those that the server would refuse or change.
func (a attribute) rules() (record.Type, connectors.Check) {
	as, _ := pgwire.TypeOf(a.oid, a.modifier)
	switch a.oid {
	case pgtype.Int2OID:
		return as, limit.Range(a.Native, math.MinInt16, math.MaxInt16)
	case pgtype.Int4OID:
		return as, limit.Range(a.Native, math.MinInt32, math.MaxInt32)
	case pgtype.OIDOID:
		return as, limit.Range(a.Native, 0, math.MaxUint32)
	case pgtype.Float4OID:
		return as, limit.SinglePrecision
	case pgtype.TimeOID, pgtype.TimetzOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		return as, limit.SecondDigits(int(a.modifier))
	case pgtype.NumericOID:
		if _, scale := pgwire.NumericSize(a.modifier); a.modifier >= 0 && scale < 0 {
			return as, endsInZeros(a.Native, -scale)
		}
	case pgtype.IntervalOID:
		return as, limit.All(limit.NoNUL, intervalDigits(a.modifier))
	case moneyOID:
		return record.Type{Kind: record.Decimal, Precision: 19, Scale: 2}, nil
	case pgtype.NameOID:
		return as, limit.All(limit.NoNUL, limit.Bytes(63))
	case pgtype.QCharOID:
		return as, limit.All(limit.NoNUL, limit.Bytes(1))
	case pgtype.JSONBOID:
		return as, limit.DistinctKeys("jsonb would drop one; use a json column")
	}
	if as.Kind == record.Text {
		return as, limit.NoNUL
	}
	return as, nil
}

func (a attribute) badBytes() string {
	if a.oid == pgtype.TextOID || a.oid == pgtype.VarcharOID {
		return "\x00"
	}
	return ""
}

// secondsFraction finds the digits after the seconds in 00:00:01.5, PT1.5S and 1.5 seconds, without their last zeros.
var secondsFraction = regexp.MustCompile(`(?i)(?::\d+\.(\d*[1-9])|\.(\d*[1-9])0* ?s)`)

// intervalDigits refuses a finer fraction of a second than the column keeps. The modifier has that in its low half, all ones for the usual six.
func intervalDigits(modifier int32) connectors.Check {
	kept := min(int(uint16(modifier)), 6)
	return func(values *record.Column, row int) error {
		found := secondsFraction.FindSubmatch(values.Bytes(row))
		if found == nil {
			return nil
		}
		if count := len(found[1]) + len(found[2]); count > kept {
			return message.WouldRound.Errorf("has %d digits after the seconds, and the column keeps %d", count, kept)
		}
		return nil
	}
}

func endsInZeros(native string, count int) connectors.Check {
	return func(values *record.Column, row int) error {
		digits := values.Bytes(row)
		if kept := bytes.TrimRight(digits, "0"); len(kept) > 0 && len(digits)-len(kept) < count {
			return message.WouldRound.Errorf("does not end in %d zeros, and %s would round it", count, native)
		}
		return nil
	}
}
