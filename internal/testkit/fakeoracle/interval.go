package fakeoracle

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// An interval is held as the text that TO_CHAR gives for it.
const yearToMonth, dayToSecond = "INTERVAL YEAR TO MONTH", "INTERVAL DAY TO SECOND"

var intervalSyntax = map[string]*regexp.Regexp{
	yearToMonth: regexp.MustCompile(`^([-+]?)(\d+)-(\d+)$`),
	dayToSecond: regexp.MustCompile(`^([-+]?)(\d+) (\d+):(\d+):(\d+)\.?(\d*)$`),
}

func (p *parser) intervalType() dataType {
	precision := func(usual int) int {
		if !p.accept("(") {
			return usual
		}
		defer p.expect(")")
		return p.integer()
	}
	if p.accept("YEAR") {
		t := dataType{family: yearToMonth, precision: precision(2)}
		p.expect("TO", "MONTH")
		return t
	}

	p.expect("DAY")
	t := dataType{family: dayToSecond, precision: precision(2), hasScale: true}
	p.expect("TO", "SECOND")
	t.scale = precision(6)
	return t
}

// intervalParts returns the sign, and the fields from the largest down to the nanoseconds.
func (t dataType) intervalParts(v value) (sign string, fields []int) {
	parts := intervalSyntax[t.family].FindStringSubmatch(v.text)
	if parts == nil {
		raise(1867, "the interval is invalid")
	}
	if t.family == dayToSecond {
		parts[6] = (parts[6] + "000000000")[:9]
	}
	for _, part := range parts[2:] {
		n, _ := strconv.Atoi(part)
		fields = append(fields, n)
	}
	return cmp.Or(parts[1], "+"), fields
}

func (t dataType) storeInterval(v value) value {
	sign, f := t.intervalParts(v)
	if len(strconv.Itoa(f[0])) > t.precision {
		raise(1873, "the leading precision of the interval is too small")
	}
	if t.family == yearToMonth {
		return text(fmt.Sprintf("%s%0*d-%02d", sign, t.precision, f[0], f[1]))
	}
	return text(fmt.Sprintf("%s%0*d %02d:%02d:%02d.%.*s", sign, t.precision, f[0], f[1], f[2], f[3], t.scale, fmt.Sprintf("%09d", f[4])))
}

// fetchInterval follows godror: years and months each have a sign, and a Duration overflows at 292 years.
func (t dataType) fetchInterval(v value) driver.Value {
	sign, f := t.intervalParts(v)
	if sign == "-" {
		for i := range f {
			f[i] = -f[i]
		}
	}
	if t.family == yearToMonth {
		return fmt.Sprintf("%d-%d", f[0], f[1])
	}
	return time.Duration(((f[0]*24+f[1])*60+f[2])*60+f[3])*time.Second + time.Duration(f[4])
}
