package record

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/decimal"
	"stevedore/internal/base/digits"
)

// These are made once, since a reader meets one for every number that is written in a local way.
var (
	errNotANumber = errcode.InvalidNumber.Errorf("is not a number")
	errNotWhole   = errcode.InvalidInteger.Errorf("is not a whole number")
)

// number is a number's text in parts. whole has no leading zeros.
type number struct {
	negative        bool
	whole, fraction []byte
}

func digitsEnd(text []byte, at int) int {
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	return at
}

// splitNumber reads a sign, digits, a point and an exponent, and applies the exponent.
func splitNumber(text []byte) (n number, ok bool) {
	at := 0
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative = text[0] == '-'
		at++
	}

	end := digitsEnd(text, at)
	n.whole = text[at:end]
	if end < len(text) && text[end] == '.' {
		at = end + 1
		end = digitsEnd(text, at)
		n.fraction = text[at:end]
	}

	if len(n.whole)+len(n.fraction) == 0 {
		return n, false
	}

	if end < len(text) {
		if text[end] != 'e' && text[end] != 'E' {
			return n, false
		}
		exponent, err := strconv.Atoi(string(text[end+1:]))
		if err != nil || exponent < -MaxDigits || exponent > MaxDigits {
			return n, false
		}
		n.shift(exponent)
	}

	for len(n.whole) > 0 && n.whole[0] == '0' {
		n.whole = n.whole[1:]
	}

	return n, true
}

func (n *number) shift(exponent int) {
	point := len(n.whole) + exponent
	before := bytes.Repeat([]byte{'0'}, max(0, -point))
	after := bytes.Repeat([]byte{'0'}, max(0, exponent-len(n.fraction)))
	digits := bytes.Join([][]byte{before, n.whole, n.fraction, after}, nil)
	n.whole = digits[:max(0, point)]
	n.fraction = digits[max(0, point):]
}

func trimZeros(digits []byte) []byte {
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}

// significant returns the digits from the first to the last that is not zero.
func (n number) significant() []byte {
	return bytes.Trim(bytes.Join([][]byte{n.whole, n.fraction}, nil), "0")
}

func parseInteger(text []byte) (int64, error) {
	unsigned, negative := bytes.CutPrefix(text, []byte("-"))
	if value, ok := digits.Read(unsigned); ok {
		if negative {
			return -value, nil
		}
		return value, nil
	}

	n, ok := splitNumber(text)
	if !ok || len(trimZeros(n.fraction)) > 0 {
		return 0, errNotWhole
	}

	sign := "0"
	if n.negative {
		sign = "-0"
	}

	value, err := strconv.ParseInt(sign+string(n.whole), 10, 64)
	if err != nil {
		return 0, errcode.OutOfRange.Errorf("is too large for a 64-bit integer")
	}

	return value, nil
}

func appendDecimal(out, text []byte, as Type) ([]byte, error) {
	if decimal.IsCanonical(text, as.Precision, as.Scale) {
		return append(out, text...), nil
	}

	n, ok := splitNumber(text)
	if !ok {
		return nil, errNotANumber
	}

	scale, needed := as.Scale, trimZeros(n.fraction)
	switch {
	case as.Precision == 0 && len(n.whole)+len(n.fraction) > MaxDigits:
		return nil, errcode.OutOfRange.Errorf("has more than %d digits", MaxDigits)
	case as.Precision == 0:
		scale = len(n.fraction)
	case len(needed) > scale:
		return nil, errcode.WouldRound.Errorf("has %s, and %s keeps %d", plural(len(needed), "decimal places"), as, scale)
	case len(n.whole) > as.Precision-scale:
		return nil, errcode.OutOfRange.Errorf("has %s before the point, and %s holds %d",
			plural(len(n.whole), "digits"), as, as.Precision-scale)
	}

	if n.negative && len(n.whole)+len(needed) > 0 {
		out = append(out, '-')
	}

	out = append(out, n.whole...)
	if len(n.whole) == 0 {
		out = append(out, '0')
	}

	if scale > 0 {
		out = append(append(out, '.'), needed...)
		for range scale - len(needed) {
			out = append(out, '0')
		}
	}

	return out, nil
}

// parseFloat accepts a number only if the nearest float, written to as many digits, gives the same digits back.
func parseFloat(text []byte) (float64, error) {
	n, ok := splitNumber(text)
	if !ok {
		return parseSpecialFloat(text)
	}

	value, err := strconv.ParseFloat(string(text), 64)
	const alwaysExact, smallestNormal = 15, 0x1p-1022
	if err == nil && len(n.whole)+len(n.fraction) <= alwaysExact {
		return value, nil
	}

	digits := n.significant()
	if err != nil || value == 0 && len(digits) > 0 {
		return 0, errcode.OutOfRange.Errorf("is outside the range of a float")
	}
	if len(digits) == 0 || len(digits) <= alwaysExact && math.Abs(value) >= smallestNormal {
		return value, nil
	}

	for _, precision := range []int{-1, len(digits) - 1} {
		back, _ := splitNumber(strconv.AppendFloat(nil, value, 'e', precision, 64))
		if bytes.Equal(back.significant(), digits) {
			return value, nil
		}
	}

	return 0, errcode.WouldRound.Errorf("has more digits than a float keeps; use a decimal column")
}

func parseSpecialFloat(text []byte) (float64, error) {
	switch strings.ToLower(string(text)) {
	case "nan":
		return math.NaN(), nil
	case "infinity", "+infinity", "inf", "+inf":
		return math.Inf(1), nil
	case "-infinity", "-inf":
		return math.Inf(-1), nil
	}
	return 0, errNotANumber
}
