package vertica

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// The server prints a FLOAT with 15 digits, which changes most computed values, and the driver reads only text.
// So a read asks for two integers, m and h, such that the float is m * 2^(2h - floatShift).
//
// h is the logarithm to the base 4, rounded down. It need not be exact: for any h within one of that,
// the float / 4^h is between 1/4 and 16, so its 53 bits times 2^54 are a whole number below 2^58.
// Scaling by a power of two changes no bit. It takes two steps, since 4^h itself may be out of range.
const floatShift = 54

// floatAsIntegers returns the SQL for "m h". Zero, NaN and the infinities are printed as they are.
func floatAsIntegers(column string) string {
	h := fmt.Sprintf("FLOOR(LN(ABS(%s)) / CAST('%v' AS FLOAT))", column, math.Log(4))
	m := fmt.Sprintf("%s / POWER(CAST(2 AS FLOAT), %s) / POWER(CAST(2 AS FLOAT), %[2]s) * CAST('%d' AS FLOAT)",
		column, h, int64(1)<<floatShift)
	digits := func(expression string) string { return "CAST(CAST(" + expression + " AS INT) AS VARCHAR(20))" }
	return fmt.Sprintf(
		"CASE WHEN ABS(%s) > 0 AND ABS(%[1]s) < CAST('Infinity' AS FLOAT) THEN %s || ' ' || %s ELSE CAST(%[1]s AS VARCHAR(41)) END",
		column, digits(m), digits(h))
}

// appendFloat appends the float that floatAsIntegers stands for, with the fewest digits that tell it from every other.
func appendFloat(out, cell []byte) ([]byte, error) {
	first, second, isPair := strings.Cut(string(cell), " ")
	if !isPair {
		return append(out, cell...), nil
	}
	m, mErr := strconv.ParseInt(first, 10, 64)
	h, hErr := strconv.Atoi(second)
	size := math.Abs(float64(m))
	if mErr != nil || hErr != nil || size < 1<<(floatShift-2) || size >= 1<<(floatShift+4) {
		return nil, inexactFloats(fmt.Sprintf("it gave %q for the parts of one", cell))
	}
	return strconv.AppendFloat(out, math.Ldexp(float64(m), 2*h-floatShift), 'g', -1, 64), nil
}

func inexactFloats(reason string) error {
	return errcode.WouldRound.Errorf("this server cannot give a FLOAT with all its digits (%s); "+
		"set the connection's option floats=rounded to read 15 digits, or cast the column to NUMERIC in a query", reason)
}

// trialFloats are in the format that appendFloat gives.
var trialFloats = []string{
	"0.30000000000000004", "-1.489968353486419", "0.9999999999999999", "2.9999999999999996",
	"1.2345678901234567e+300", "-7.654321098765431e-300", "0",
}

// checkFloats tries the arithmetic on known values, before a session first relies on it.
func (r *reader) checkFloats(ctx context.Context, columns []resultColumn) error {
	hasFloat := slices.ContainsFunc(columns, func(c resultColumn) bool { return c.Type.Kind == record.Float })
	if !hasFloat || r.floatsChecked || r.roundsFloats {
		return nil
	}

	selects := make([]string, len(trialFloats))
	for i, text := range trialFloats {
		selects[i] = fmt.Sprintf("SELECT '%s' AS written, CAST('%[1]s' AS FLOAT) AS f", text)
	}

	rows, err := r.rows(ctx, "SELECT written, "+floatAsIntegers("f")+" FROM ("+strings.Join(selects, " UNION ALL ")+") trial")
	if errcode.SQLFailed.Is(err) {
		return inexactFloats(err.Error())
	}
	if err != nil {
		return err
	}

	for _, row := range rows {
		read, err := appendFloat(nil, []byte(row[1]))
		if err != nil {
			return err
		}
		if string(read) != row[0] {
			return inexactFloats(fmt.Sprintf("%s came back as %s", row[0], read))
		}
	}

	r.floatsChecked = true
	return nil
}

// checkNestedFloats refuses an array, set or row with floats, which no cast can reach.
func (r *reader) checkNestedFloats(column connectors.Column) error {
	if r.roundsFloats || !complexType.MatchString(column.Native) || !floatType.MatchString(column.Native) {
		return nil
	}
	return errcode.WouldRound.Errorf("the server gives the floats inside %q with only 15 digits; "+
		"set the connection's option floats=rounded to read those, or leave the column out", column.Name)
}

var floatType = regexp.MustCompile(`(?i)\bfloat8?\b`)
