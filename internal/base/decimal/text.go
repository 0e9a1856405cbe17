package decimal

import (
	"bytes"
	"cmp"

	"stevedore/internal/base/digits"
)

func split(text []byte) (negative bool, whole, fraction []byte) {
	negative = text[0] == '-'
	if negative {
		text = text[1:]
	}
	for i, b := range text {
		if b == '.' {
			return negative, text[:i], text[i+1:]
		}
	}
	return negative, text, nil
}

func trimZeros(digits []byte) []byte {
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}

// Digits returns how many digits canonical text has before and after the point. A lone 0 before it does not count.
func Digits(text []byte) (whole, scale int) {
	_, before, after := split(text)
	if before[0] == '0' {
		return 0, len(after)
	}
	return len(before), len(after)
}

// IsCanonical tells whether text is a decimal of 1 or more that is written just as a column of this type stores it.
// It is false for some that are, such as those with no decimal places.
func IsCanonical(text []byte, precision, scale int) bool {
	point := len(text) - 1 - scale
	if point < 1 || point > precision-scale || scale == 0 || text[point] != '.' || text[0] == '0' {
		return false
	}
	_, isWhole := digits.Read(text[:point])
	for _, b := range text[point+1:] {
		if b-'0' > 9 {
			return false
		}
	}
	return isWhole
}

// Compare orders two canonical texts by value.
func Compare(a, b []byte) int {
	aNegative, aWhole, aFraction := split(a)
	bNegative, bWhole, bFraction := split(b)
	order := 1
	if aNegative == bNegative {
		order = cmp.Compare(len(aWhole), len(bWhole))
		if order == 0 {
			order = bytes.Compare(aWhole, bWhole)
		}
		if order == 0 {
			order = bytes.Compare(trimZeros(aFraction), trimZeros(bFraction))
		}
	}

	if aNegative {
		return -order
	}

	return order
}

// AppendKey writes bytes that sort as the values do, and are equal for 1.5 and 1.50. No key is a prefix of another.
func AppendKey(out, text []byte) []byte {
	negative, whole, fraction := split(text)
	start := len(out)
	out = append(out, 0x80|byte(len(whole)>>8), byte(len(whole)))
	out = append(out, whole...)
	out = append(out, trimZeros(fraction)...)
	out = append(out, 0)
	if negative {
		for i := start; i < len(out); i++ {
			out[i] = ^out[i]
		}
	}
	return out
}

// Rounding says which way a dropped digit moves a value.
type Rounding uint8

// The ways to round.
const (
	HalfAwayFromZero Rounding = iota
	TowardZero
	Floor
	Ceiling
)

// AppendRounded writes canonical text with exactly that many places. Negative places round to tens, hundreds and so on.
func AppendRounded(out, text []byte, places int, rounding Rounding) []byte {
	negative, whole, fraction := split(text)
	var buffer [64]byte
	// The zeros in front take a carry, and give every rounded place a digit.
	digits := appendZeros(buffer[:0], 1+max(0, -places))
	digits = append(digits, whole...)
	digits = append(digits, fraction...)
	digits = appendZeros(digits, places-len(fraction))
	keep := len(digits) - max(0, len(fraction)-places)
	if dropped := trimZeros(digits[keep:]); len(dropped) > 0 {
		isHalfOrMore := rounding == HalfAwayFromZero && dropped[0] >= '5'
		isAwayFromZero := rounding == Floor && negative || rounding == Ceiling && !negative
		if isHalfOrMore || isAwayFromZero {
			increment(digits[:keep])
		}
	}

	return appendScaled(out, negative, appendZeros(digits[:keep], -places), max(0, places))
}

func appendZeros(out []byte, count int) []byte {
	for range count {
		out = append(out, '0')
	}
	return out
}

// increment adds one to digits that start with a zero.
func increment(digits []byte) {
	i := len(digits) - 1
	for ; digits[i] == '9'; i-- {
		digits[i] = '0'
	}
	digits[i]++
}

// appendScaled writes a coefficient's digits as canonical text.
func appendScaled(out []byte, negative bool, digits []byte, scale int) []byte {
	for len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}

	if negative && len(digits) > 0 {
		out = append(out, '-')
	}

	point := max(0, len(digits)-scale)
	out = append(out, digits[:point]...)
	if point == 0 {
		out = append(out, '0')
	}
	if scale == 0 {
		return out
	}

	out = append(out, '.')
	out = appendZeros(out, scale-len(digits))
	return append(out, digits[point:]...)
}
