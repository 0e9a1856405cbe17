package record

import "stevedore/internal/base/digits"

// This file counts days several times faster than package time. Its years start on 1 March, so that a leap day ends its year.

const marchOfYear0, daysIn400Years, daysIn4Years = firstDay - 306, 146_097, 1461

type month struct {
	days        uint8 // 0 if there is no such month; February has 28
	beforeMarch uint8 // 1 if it belongs to the year before
	sinceMarch  uint16
}

// months has an entry for every number of two digits.
var months = [100]month{
	3: {31, 0, 0}, {30, 0, 31}, {31, 0, 61}, {30, 0, 92}, {31, 0, 122}, {31, 0, 153}, {30, 0, 184}, {31, 0, 214}, {30, 0, 245},
	{31, 0, 275},
	1: {31, 1, 306}, {28, 1, 337},
}

// marchOf returns 1 March of a year, in days since 1970.
func marchOf(year uint64) int64 {
	century := year / 100
	return marchOfYear0 + int64(daysIn4Years*year/4-century+century/4)
}

// yearAndDayOf undoes marchOf.
func yearAndDayOf(days int64) (year, sinceMarch uint64) {
	quarters := 4*uint64(uint32(days-marchOfYear0)) + 3
	inCentury := quarters%daysIn400Years | 3
	return quarters/daysIn400Years*100 + inCentury/daysIn4Years, inCentury % daysIn4Years / 4
}

// formatDate returns the first eight bytes of 2026-01-31, and the last two.
func formatDate(year, sinceMarch uint64) (start uint64, day uint16) {
	d := &daysOfYear[sinceMarch]
	return uint64(digits.FourDigits[(year+uint64(d.nextYear))%10_000]) | uint64(d.month)<<32, d.day
}

var daysOfYear = func() (days [366]struct {
	month         uint32 // spelt with a dash on each side
	day, nextYear uint16
}) {
	for number, m := range months[:13] {
		for i := range min(int(m.days)+1, len(days)-int(m.sinceMarch)) {
			if number == 2 || i < int(m.days) {
				d := &days[int(m.sinceMarch)+i]
				d.month = '-' | digits.FourDigits[number]>>16<<8 | '-'<<24
				d.day = uint16(digits.FourDigits[i+1] >> 16)
				d.nextYear = uint16(m.beforeMarch)
			}
		}
	}
	return days
}()
