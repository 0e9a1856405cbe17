package api

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
	"stevedore/internal/incremental/watermark"
)

// The values of watermark_format.
const (
	isoTime          = "iso"
	sqlTime          = "sql"
	dateOnly         = "date"
	unixSeconds      = "unix"
	unixMilliseconds = "unix_ms"
)

// markValue is a value of the watermark's column. The zero value is NULL.
type markValue struct {
	kind record.Kind // Decimal for any number, or one that has a date
	text string      // canonical
	// position is a time's microseconds since 1970, and roughly a number's value.
	position float64
}

// comparedKind returns the kind in which a column's values are compared. Text is judged by a value, since a table may ask for it,
// and stays Text if that is neither a time nor a number.
func comparedKind(column record.Kind, sample string) record.Kind {
	switch {
	case column.IsNumeric():
		return record.Decimal
	case column.HasDate():
		return column
	}

	for _, kind := range []record.Kind{record.Decimal, record.TimestampTZ, record.Timestamp} {
		if _, err := record.ParseValue(sample, record.Type{Kind: kind}); err == nil {
			return kind
		}
	}
	return record.Text
}

func parseMarkValue(text string, kind record.Kind) (markValue, error) {
	if kind == record.Text {
		return markValue{}, errors.New("is neither a time nor a number")
	}

	parsed, err := watermark.ParseValue(text, record.Type{Kind: kind})
	if err != nil && kind == record.Date { // the mark is from a night on which the column had times
		return parseMarkValue(text, record.Timestamp)
	}
	if err != nil {
		return markValue{}, err
	}

	v := markValue{kind: kind, text: parsed.Value(0).Text}
	switch kind {
	case record.Decimal:
		v.position, _ = strconv.ParseFloat(v.text, 64) // an overflow gives an infinity
	case record.Date:
		v.position = float64(parsed.Ints[0] * record.MicrosPerDay)
	default:
		v.position = float64(parsed.Ints[0])
	}
	return v, nil
}

func (v markValue) isNull() bool { return v.text == "" }

// stored returns the value as a mark holds it.
func (v markValue) stored() *string {
	if v.isNull() {
		return nil
	}
	return &v.text
}

// compare puts NULL first.
func (v markValue) compare(other markValue) int {
	switch {
	case v.isNull() || other.isNull():
		return cmp.Compare(len(v.text), len(other.text))
	case v.kind == record.Decimal:
		return decimal.Compare([]byte(v.text), []byte(other.text))
	}
	return cmp.Compare(v.position, other.position)
}

// identity stays the same when the column's type changes from one night to the next. It is nil for NULL.
func (v markValue) identity() []byte {
	switch {
	case v.isNull():
		return nil
	case v.kind != record.Decimal:
		return strconv.AppendFloat(nil, v.position, 'f', -1, 64)
	case strings.Contains(v.text, "."):
		return []byte(strings.TrimSuffix(strings.TrimRight(v.text, "0"), "."))
	}
	return []byte(v.text)
}

// storedPosition is the position as a fingerprint holds it.
func (v markValue) storedPosition() float64 {
	if v.isNull() {
		return math.Inf(-1)
	}
	return v.position
}

// sortKey orders as the values do. The digits tell apart the large ids that share one float.
func (v markValue) sortKey() []byte {
	bits := math.Float64bits(v.storedPosition())
	if bits>>63 == 0 {
		bits |= 1 << 63
	} else {
		bits = ^bits
	}
	return append(binary.BigEndian.AppendUint64(nil, bits), v.identity()...)
}

func (v markValue) time() time.Time { return time.UnixMicro(int64(v.position)).UTC() }

// isAfter tells a time that is later than a moment. One with no zone is taken to have an offset from UTC.
func (v markValue) isAfter(moment time.Time, offset time.Duration) bool {
	if v.kind != record.TimestampTZ {
		moment = moment.Add(offset)
	}
	return v.kind.HasDate() && v.time().After(moment)
}

// earlier returns a time that lies before this one, or the day that holds it. It is NULL before the year 1.
func (v markValue) earlier(by time.Duration) markValue {
	layout := time.RFC3339
	if v.kind == record.Date {
		layout = time.DateOnly
	}
	value, _ := parseMarkValue(v.time().Add(-by).Format(layout), v.kind)
	return value
}

// below spells a value just below this one, since some APIs give the records from a value on, and others those after it.
func (v markValue) below(format string) parameter {
	if v.kind == record.Decimal {
		whole, _, _ := strings.Cut(v.text, ".")
		number, _ := new(big.Int).SetString(whole, 10)
		if number.Sign() != 0 { // many APIs refuse a negative id
			number.Sub(number, big.NewInt(1))
		}
		return parameter{text: number.String(), isNumber: true}
	}

	moment := v.time().Add(-time.Second)
	switch {
	case format == unixSeconds:
		return numberParameter(moment.Unix())
	case format == unixMilliseconds:
		return numberParameter(moment.UnixMilli())
	case format == sqlTime:
		return parameter{text: moment.Format(time.DateTime)}
	case format == dateOnly, format == auto && v.kind == record.Date:
		// The API's days may be those of any time zone, and it may give only those after this one.
		return parameter{text: moment.Add(furthestBehind).AddDate(0, 0, -1).Format(time.DateOnly)}
	case v.kind == record.TimestampTZ:
		return parameter{text: moment.Format(time.RFC3339)}
	}
	return parameter{text: moment.Format("2006-01-02T15:04:05")}
}

// The clocks of the world's time zones lie between these offsets from UTC.
const furthestBehind, furthestAhead = -12 * time.Hour, 14 * time.Hour
