package digits

import (
	"math"
	"strconv"
)

// AppendFloat writes the fewest digits that give back a float of 32 or 64 bits, with an exponent only if it is very large or small.
func AppendFloat(out []byte, value float64, bits int) []byte {
	switch size := math.Abs(value); {
	case math.IsInf(value, 1):
		return append(out, "Infinity"...)
	case math.IsInf(value, -1):
		return append(out, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(out, value, 'e', -1, bits)
	}
	return strconv.AppendFloat(out, value, 'f', -1, bits)
}
