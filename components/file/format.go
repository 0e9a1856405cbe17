package file

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
	"stevedore/internal/expr"
	"stevedore/internal/formats/xlsx"
)

// This file is a column's explicit format.

// normalizer rewrites a value into the form that its type parses.
type normalizer func(text []byte) ([]byte, error)

var markByFormat = map[string]byte{"1,234.5": '.', "1.234,5": ','}

const isoWallClock = "2006-01-02 15:04:05.999999999"

// normalizerOf returns nil if the format needs no rewriting.
func normalizerOf(format string, as record.Type) (normalizer, error) {
	switch kind := as.Kind; {
	case format == "", markByFormat[format] != 0 && (kind.IsNumeric() || kind == record.Text):
		return nil, nil
	case kind.IsNumeric():
		return nil, fmt.Errorf("the format of a number is 1,234.5 or 1.234,5; for %q, give the column another type", format)
	case kind == record.Boolean:
		return booleanWords(format)
	case kind == record.Text, kind == record.Binary, kind == record.JSON:
		return nil, fmt.Errorf("%s has no format; give the column a type such as date", kind)
	}

	switch strings.ToLower(format) {
	case "excel":
		return excelSerial, nil
	case "unix":
		return sinceEpoch(0, as.Kind == record.TimestampTZ), nil
	case "unix_ms":
		return sinceEpoch(3, as.Kind == record.TimestampTZ), nil
	}

	return byPattern(format, as.Kind == record.Time || as.Kind == record.TimeTZ)
}

func booleanWords(format string) (normalizer, error) {
	yes, no, _ := bytes.Cut([]byte(format), []byte("/"))
	if len(yes) == 0 || len(no) == 0 || bytes.EqualFold(yes, no) {
		return nil, errors.New("the format of a boolean is the words for true and false, such as ja/nein")
	}
	return func(text []byte) ([]byte, error) {
		isYes := bytes.EqualFold(text, yes)
		if !isYes && !bytes.EqualFold(text, no) {
			return nil, errcode.InvalidBoolean.Errorf("is neither %s nor %s", yes, no)
		}
		return strconv.AppendBool(nil, isYes), nil
	}, nil
}

func excelSerial(text []byte) ([]byte, error) {
	serial, err := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64)
	moment, ok := xlsx.TimeOfSerial(serial, false)
	if err != nil || !ok {
		return nil, errcode.InvalidDate.Errorf("is not the number of a day in Excel, such as 46053")
	}
	return moment.AppendFormat(nil, isoWallClock), nil
}

// sinceEpoch reads a count of seconds that is shifted by some decimal places. A column with no time zone gets the time in UTC.
func sinceEpoch(places int, asInstant bool) normalizer {
	return func(text []byte) ([]byte, error) {
		const nanoPlaces, pastYear9999 = 9, 3e11
		secondsType := record.Type{Kind: record.Decimal, Precision: 30, Scale: nanoPlaces}
		seconds, err := record.ParseValue(fmt.Sprintf("%se-%d", text, places), secondsType)
		if err != nil {
			return nil, errcode.InvalidDate.Errorf("is not a count of time since 1970")
		}

		floor := decimal.AppendRounded(nil, []byte(seconds.Text), 0, decimal.Floor)
		whole, err := strconv.ParseInt(string(floor), 10, 64)
		if err != nil || whole > pastYear9999 || whole < -pastYear9999 {
			return nil, errcode.OutOfRange.Errorf("is outside the years 1 to 9999; check the format's unit")
		}

		nanos, _ := decimal.Parse([]byte(seconds.Text)).Add(decimal.FromInt(-whole)).Coefficient(nanoPlaces) // less than a second
		iso := time.Unix(whole, nanos).UTC().AppendFormat(nil, isoWallClock)
		if asInstant {
			iso = append(iso, 'Z')
		}

		return iso, nil
	}
}

func byPattern(format string, timeOnly bool) (normalizer, error) {
	codes := format
	lead := []byte(nil)
	layout := isoWallClock
	if timeOnly { // the codes need a year
		codes = "YYYY " + format
		lead = []byte("2000 ")
		layout = layout[len("2006-01-02 "):]
	}

	parsed, err := expr.ParseDateTimeFormat(codes)
	if parsed.HasOffset() {
		layout += "-07:00"
	}

	return func(text []byte) ([]byte, error) {
		wallClock, offset, err := parsed.Read(append(lead[:len(lead):len(lead)], text...))
		if err != nil {
			return nil, errcode.InvalidDate.Errorf("is not a real date or time in the format %s", format)
		}
		return time.UnixMicro(wallClock-offset).In(time.FixedZone("", int(offset/1e6))).AppendFormat(nil, layout), nil
	}, err
}
