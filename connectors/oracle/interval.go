package oracle

import (
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// yearsAndMonths gives one sign to an interval in which the driver has signed both numbers, such as -1--6.
func yearsAndMonths(text string) string {
	years, months, isNegative := strings.Cut(text, "--")
	if !isNegative {
		return text
	}
	return "-" + strings.TrimPrefix(years, "-") + "-" + months
}

// daysAndTime drops the padding from what TO_CHAR gives for an interval, such as +000000001 02:03:04.500000.
func daysAndTime(text string) string {
	days, clock, isInterval := strings.Cut(text, " ")
	if !isInterval {
		return text
	}
	sign := strings.TrimPrefix(days[:1], "+")
	digits := strings.TrimLeft(days[1:len(days)-1], "0") + days[len(days)-1:]
	return sign + digits + " " + withoutPadding(clock)
}

// intervalDigits bounds the digits after the seconds, which the server would round.
// An interval is text, so it may have more than six.
func intervalDigits(kept int) connectors.Check {
	return func(values *record.Column, row int) error {
		_, fraction, _ := strings.Cut(string(values.Bytes(row)), ".")
		if digits := len(strings.TrimRight(fraction, "0 ")); digits > kept {
			return errcode.WouldRound.Errorf("has %d digits after the seconds, and the column keeps %d", digits, kept)
		}
		return nil
	}
}
