// Package decimal does exact arithmetic on the canonical text in which columns
// hold decimals, with PostgreSQL's rules for the scale of a result.
package decimal

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Number is a coefficient divided by ten to the power of a scale. The zero Number is 0.
// It allocates only once the coefficient outgrows an int64.
type Number struct {
	small int64
	large *big.Int // if set, it stands in for small; it is never changed in place
	scale int
}

// smallDigits is how many digits always fit an int64.
const smallDigits = 18

var powers = func() (table [smallDigits + 1]int64) {
	table[0] = 1
	for i := 1; i < len(table); i++ {
		table[i] = table[i-1] * 10
	}
	return table
}()

// FromInt returns a whole number.
func FromInt(n int64) Number { return Number{small: n} }

// New returns coefficient ÷ 10^scale.
func New(coefficient int64, scale int) Number { return Number{small: coefficient, scale: scale} }

// Coefficient returns n × 10^scale, if that is a whole number that fits an int64.
func (n Number) Coefficient(scale int) (coefficient int64, ok bool) {
	n = n.widen(scale)
	if n.large == nil && n.scale == scale {
		return n.small, true
	}
	whole, rest := new(big.Int).QuoRem(n.big(), FromInt(1).widen(n.scale-scale).big(), new(big.Int))
	return whole.Int64(), whole.IsInt64() && rest.Sign() == 0
}

// Parse reads canonical text, such as -12.50.
func Parse(text []byte) Number {
	negative, whole, fraction := split(text)
	n := Number{scale: len(fraction)}
	if len(whole)+len(fraction) > smallDigits {
		n.large, _ = new(big.Int).SetString(string(whole)+string(fraction), 10)
		if negative {
			n.large.Neg(n.large)
		}
		return n
	}

	for _, digit := range whole {
		n.small = n.small*10 + int64(digit-'0')
	}

	for _, digit := range fraction {
		n.small = n.small*10 + int64(digit-'0')
	}

	if negative {
		n.small = -n.small
	}

	return n
}

// Append writes canonical text.
func (n Number) Append(out []byte) []byte {
	var buffer [40]byte
	return appendScaled(out, n.sign() < 0, n.digits(buffer[:0]), n.scale)
}

func (n Number) digits(out []byte) []byte {
	if n.large != nil {
		return append(out, new(big.Int).Abs(n.large).Text(10)...)
	}
	return strconv.AppendUint(out, magnitude(n.small), 10)
}

func (n Number) sign() int {
	if n.large != nil {
		return n.large.Sign()
	}
	return int(max(-1, min(1, n.small)))
}

// IsZero tells whether n is 0.
func (n Number) IsZero() bool { return n.sign() == 0 }

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func (n Number) big() *big.Int {
	if n.large != nil {
		return n.large
	}
	return big.NewInt(n.small)
}

// Neg returns -n.
func (n Number) Neg() Number { return n.Mul(FromInt(-1)) }

// Mul returns n × m, whose scale is the sum of theirs.
func (n Number) Mul(m Number) Number {
	if n.large == nil && m.large == nil {
		if high, low := bits.Mul64(magnitude(n.small), magnitude(m.small)); high == 0 && low <= math.MaxInt64 {
			return Number{small: n.small * m.small, scale: n.scale + m.scale}
		}
	}
	return Number{large: new(big.Int).Mul(n.big(), m.big()), scale: n.scale + m.scale}
}

// widen returns the same value with at least the given scale.
func (n Number) widen(scale int) Number {
	for n.scale < scale {
		step := min(scale-n.scale, smallDigits)
		n = n.Mul(Number{small: powers[step], scale: step})
	}
	return n
}

// Add returns n + m, at the larger of their scales.
func (n Number) Add(m Number) Number {
	n = n.widen(m.scale)
	m = m.widen(n.scale)
	sum := n.small + m.small
	overflows := (sum > n.small) != (m.small > 0)
	if n.large == nil && m.large == nil && !overflows {
		return Number{small: sum, scale: n.scale}
	}
	return Number{large: new(big.Int).Add(n.big(), m.big()), scale: n.scale}
}

// Rem returns what is left of n after dividing by m, which must not be zero. It has the sign of n.
func (n Number) Rem(m Number) Number {
	n = n.widen(m.scale)
	m = m.widen(n.scale)
	if n.large == nil && m.large == nil {
		return Number{small: n.small % m.small, scale: n.scale}
	}
	return Number{large: new(big.Int).Rem(n.big(), m.big()), scale: n.scale}
}

// AppendQuotient writes n ÷ m, rounded to at least 16 significant digits. m must not be zero.
func (n Number) AppendQuotient(out []byte, m Number) []byte {
	const significant, maxScale = 16, 1000
	weight, lead := n.leadingGroup()
	divisorWeight, divisorLead := m.leadingGroup()
	weight -= divisorWeight
	if lead <= divisorLead {
		weight--
	}

	scale := min(max(significant-4*weight, n.scale, m.scale), maxScale)

	// One digit more than the result keeps is enough to round half away from zero.
	var buffer [64]byte
	digits := quotientDigits(append(buffer[:0], '0'), n, m, scale+1+m.scale-n.scale)
	last := len(digits) - 1
	if digits[last] >= '5' {
		increment(digits[:last])
	}

	return appendScaled(out, n.sign() != m.sign(), digits[:last], scale)
}

// quotientDigits appends the whole part of |n's coefficient| × 10^shift ÷ |m's coefficient|.
func quotientDigits(out []byte, n, m Number, shift int) []byte {
	if n.large != nil || m.large != nil {
		return Number{large: new(big.Int).Quo(n.widen(n.scale+shift).big(), m.big())}.digits(out)
	}

	divisor := magnitude(m.small)
	out = strconv.AppendUint(out, magnitude(n.small)/divisor, 10)
	for rest := magnitude(n.small) % divisor; shift > 0; shift -= smallDigits {
		step := min(shift, smallDigits)
		high, low := bits.Mul64(rest, uint64(powers[step]))
		var part uint64
		part, rest = bits.Div64(high, low, divisor)
		// Adding 10^step pads the part with zeros, behind a 1 that is then dropped.
		at := len(out)
		out = strconv.AppendUint(out, part+uint64(powers[step]), 10)
		out = append(out[:at], out[at+1:]...)
	}

	return out
}

// leadingGroup returns the place and value of the first digit in base 10,000,
// from which PostgreSQL works out the scale of a quotient.
func (n Number) leadingGroup() (weight, value int) {
	if n.IsZero() {
		return 0, 0
	}

	var buffer [40]byte
	digits := n.digits(buffer[:0])
	exponent := len(digits) - n.scale - 1
	for i := range exponent&3 + 1 {
		value *= 10
		if i < len(digits) {
			value += int(digits[i] - '0')
		}
	}

	return exponent >> 2, value
}
