package expr

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
)

var (
	errDivisionByZero = errors.New("division by zero; guard the divisor with NULLIF(x, 0)")
	errIntegerRange   = errors.New("the result is too large for a 64-bit integer; CAST an operand to decimal")
	errFloatRange     = errors.New("the result is outside the range of a float")
	errDecimalRange   = fmt.Errorf("the result has more than %d digits", maxDigits)
)

var numberOperators = map[string][]overload{
	"+": {
		integers(addIntegers),
		decimals(sumType, decimal.Number.Add),
		floats(func(a, b float64) (float64, error) { return inRange(a+b, a, b, true) }),
		takes(integerType).builds(identity), takes(decimalType).builds(identity), takes(floatType).builds(identity),
	},
	"-": {
		integers(subtractIntegers),
		decimals(sumType, func(a, b decimal.Number) decimal.Number { return a.Add(b.Neg()) }),
		floats(func(a, b float64) (float64, error) { return inRange(a-b, a, b, true) }),
		oneInteger(func(n int64) (int64, error) { return subtractIntegers(0, n) }),
		oneDecimal(func(c *call) error { return c.returnBuilt(c.number(0).Neg().Append(c.buffer())) }),
		oneFloat(func(x float64) float64 { return -x }),
	},
	"*": {
		integers(multiplyIntegers), decimals(productType, decimal.Number.Mul),
		floats(func(a, b float64) (float64, error) { return inRange(a*b, a, b, a == 0 || b == 0) }),
	},
	"/": {integers(divideIntegers), takes(decimalType, decimalType).gives(decimalType, divideDecimals), floats(divideFloats)},
	"%": remainderOverloads,
	"^": {floats(power)},
}

var remainderOverloads = []overload{
	integers(func(a, b int64) (int64, error) {
		if b == 0 {
			return 0, errDivisionByZero
		}
		return a % b, nil
	}),
	takes(decimalType, decimalType).builds(func(args []*term) (*term, error) {
		typ, _ := CommonType(args[0].typ, args[1].typ)
		return strict(typ, func(c *call) error {
			divisor := c.number(1)
			if divisor.IsZero() {
				return errDivisionByZero
			}
			return c.returnDecimal(c.number(0).Rem(divisor).Append(c.buffer()))
		}, args...), nil
	}),
}

var numberFunctions = []function{
	define("abs(number)", "The number without its sign.",
		oneInteger(func(n int64) (int64, error) { return multiplyIntegers(n, max(-1, min(1, n))) }),
		oneDecimal(func(c *call) error { return c.returnBytes(bytes.TrimPrefix(c.bytes(0), []byte("-"))) }),
		oneFloat(math.Abs)),
	define("sign(number)", "-1, 0 or 1.",
		takes(decimalType).gives(decimalOf(1, 0), func(c *call) error {
			return c.returnBuilt(decimal.FromInt(int64(decimal.Compare(c.bytes(0), []byte("0")))).Append(c.buffer()))
		}),
		oneFloat(func(x float64) float64 {
			if x == 0 || math.IsNaN(x) {
				return 0
			}
			return math.Copysign(1, x)
		})),
	define("round(number [, places])", "Rounds, with halves going away from zero. A float with no places rounds halves to even.",
		rounded(decimal.HalfAwayFromZero, math.RoundToEven)...),
	define("trunc(number [, places])", "Drops digits, toward zero.", rounded(decimal.TowardZero, math.Trunc)...),
	define("floor(number)", "The nearest whole number at or below it.", rounded(decimal.Floor, math.Floor)[:2]...),
	define("ceil(number)", "The nearest whole number at or above it.", rounded(decimal.Ceiling, math.Ceil)[:2]...),
	define("ceiling(number)", "The same as ceil.", rounded(decimal.Ceiling, math.Ceil)[:2]...),
	define("mod(number, divisor)", "The remainder, with the sign of the number.", remainderOverloads...),
	define("power(number, exponent)", "The number raised to a power, as a float.", floats(power)),
	define("sqrt(number)", "The square root, as a float.", floatWithin(math.Sqrt, "a negative number has no square root")),
	define("exp(number)", "e raised to a power, as a float.", takes(floatType).gives(floatType, func(c *call) error {
		result, err := inRange(math.Exp(c.float(0)), c.float(0), 0, math.IsInf(c.float(0), -1))
		if err != nil {
			return err
		}
		return c.returnFloat(result)
	})),
	define("ln(number)", "The natural logarithm, as a float.", floatWithin(math.Log, noLogarithm)),
	define("log(number)", "The logarithm to base 10, as a float.", floatWithin(log10, noLogarithm)),
}

const noLogarithm = "only a number above zero has a logarithm"

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Abs(whole) < 400 && math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

func identity(args []*term) (*term, error) { return args[0], nil }

func integers(operation func(a, b int64) (int64, error)) overload {
	return takes(integerType, integerType).gives(integerType, func(c *call) error {
		return c.returnChecked(operation(c.int(0), c.int(1)))
	})
}

func oneInteger(operation func(int64) (int64, error)) overload {
	return takes(integerType).gives(integerType, func(c *call) error { return c.returnChecked(operation(c.int(0))) })
}

func (c *call) returnChecked(value int64, err error) error {
	if err != nil {
		return err
	}
	return c.returnInt(value)
}

func addIntegers(a, b int64) (int64, error) {
	if (a+b > a) != (b > 0) {
		return 0, errIntegerRange
	}
	return a + b, nil
}

func subtractIntegers(a, b int64) (int64, error) {
	if (a-b < a) != (b > 0) {
		return 0, errIntegerRange
	}
	return a - b, nil
}

func multiplyIntegers(a, b int64) (int64, error) {
	bothSmall := int64(int32(a)) == a && int64(int32(b)) == b
	if bothSmall || b == 0 { // this spares most rows a division
		return a * b, nil
	}
	if a*b/b != a || a == math.MinInt64 && b == -1 {
		return 0, errIntegerRange
	}
	return a * b, nil
}

func divideIntegers(a, b int64) (int64, error) {
	switch b {
	case 0:
		return 0, errDivisionByZero
	case -1:
		return subtractIntegers(0, a)
	}
	return a / b, nil
}

func sumType(a, b record.Type) record.Type {
	return decimalOf(max(wholeDigits(a), wholeDigits(b))+1, max(a.Scale, b.Scale))
}

func productType(a, b record.Type) record.Type {
	return decimalOf(wholeDigits(a)+wholeDigits(b), a.Scale+b.Scale)
}

func decimals(resultType func(a, b record.Type) record.Type, operation func(a, b decimal.Number) decimal.Number) overload {
	return takes(decimalType, decimalType).builds(func(args []*term) (*term, error) {
		typ := decimalType
		if a, b := args[0].typ, args[1].typ; a.Precision > 0 && b.Precision > 0 {
			typ = resultType(a, b)
		}
		return strict(typ, func(c *call) error {
			return c.returnDecimal(operation(c.number(0), c.number(1)).Append(c.buffer()))
		}, args...), nil
	})
}

// oneDecimal is an overload whose result has the type of its argument.
func oneDecimal(run kernel) overload {
	return takes(decimalType).builds(func(args []*term) (*term, error) { return strict(args[0].typ, run, args...), nil })
}

func (c *call) returnDecimal(text []byte) error {
	if len(text) > maxDigits {
		if whole, scale := decimal.Digits(text); whole+scale > maxDigits {
			return errDecimalRange
		}
	}
	return c.returnBuilt(text)
}

func divideDecimals(c *call) error {
	divisor := c.number(1)
	if divisor.IsZero() {
		return errDivisionByZero
	}
	return c.returnDecimal(c.number(0).AppendQuotient(c.buffer(), divisor))
}

// rounded returns the overloads for a decimal and a float, and then those that take places.
func rounded(rounding decimal.Rounding, toWhole func(float64) float64) []overload {
	build := func(args []*term) (*term, error) {
		value := args[0]
		if value.typ.Kind == record.Float {
			value, _ = cast(value, decimalType)
		}

		typ := decimalType
		if value.typ.Precision > 0 && len(args) == 1 {
			typ = decimalOf(wholeDigits(value.typ)+1, 0)
		} else if value.typ.Precision > 0 && args[1].known() {
			typ = decimalOf(wholeDigits(value.typ)+1, int(max(0, min(args[1].constant.Ints[0], maxDigits))))
		}

		return strict(typ, func(c *call) error {
			places := int(max(-maxDigits-1, min(c.intOr(1, 0), maxDigits+1)))
			return c.returnDecimal(decimal.AppendRounded(c.buffer(), c.bytes(0), places, rounding))
		}, append([]*term{value}, args[1:]...)...), nil
	}
	return []overload{
		takes(decimalType).builds(build), oneFloat(toWhole),
		takes(decimalType, integerType).builds(build), takes(floatType, integerType).builds(build),
	}
}

func floats(operation func(a, b float64) (float64, error)) overload {
	return takes(floatType, floatType).gives(floatType, func(c *call) error {
		result, err := operation(c.float(0), c.float(1))
		if err != nil {
			return err
		}
		return c.returnFloat(result)
	})
}

func oneFloat(operation func(float64) float64) overload {
	return takes(floatType).gives(floatType, func(c *call) error { return c.returnFloat(operation(c.float(0))) })
}

// floatWithin is a function that is not defined for some numbers.
func floatWithin(operation func(float64) float64, refusal string) overload {
	errOutside := errors.New(refusal)
	return takes(floatType).gives(floatType, func(c *call) error {
		result := operation(c.float(0))
		if math.IsNaN(result) && !math.IsNaN(c.float(0)) || math.IsInf(result, -1) {
			return errOutside
		}
		return c.returnFloat(result)
	})
}

// inRange refuses a result that overflowed to infinity, or underflowed to zero.
func inRange(result, a, b float64, mayBeZero bool) (float64, error) {
	if math.IsInf(result, 0) && !math.IsInf(a, 0) && !math.IsInf(b, 0) || result == 0 && !mayBeZero {
		return 0, errFloatRange
	}
	return result, nil
}

func divideFloats(a, b float64) (float64, error) {
	if b == 0 && !math.IsNaN(a) {
		return 0, errDivisionByZero
	}
	return inRange(a/b, a, b, a == 0 || math.IsInf(b, 0))
}

func power(a, b float64) (float64, error) {
	switch {
	case a == 0 && b < 0:
		return 0, errors.New("zero has no negative power")
	case a < 0 && b != math.Floor(b) && !math.IsNaN(b):
		return 0, errors.New("a negative number has only whole powers")
	}
	return inRange(math.Pow(a, b), a, b, a == 0 || math.IsInf(a, 0) || math.IsInf(b, 0))
}
