// Package calendar converts between dates and days since 1970, several times faster than package time.
// Inside it a year starts on 1 March, so that a leap day is the last of its year.
package calendar

import (
	"encoding/binary"

	"stevedore/internal/base/digits"
)

// FirstDay and LastDay bound the years 1 to 9999, which is what every supported database holds.
const FirstDay, LastDay = -719_162, 2_932_896

const (
	marchOfYear0   = FirstDay - 306
	daysIn400Years = 146_097
	daysIn4Years   = 1461
)

type month struct {
	days        uint8  // 0 if there is no such month; February has 28
	beforeMarch uint8  // 1 if it belongs to the year before
	sinceMarch  uint16 // the days from 1 March to its first
}

// months has an entry for every number of two digits.
var months = [100]month{
	3: {31, 0, 0}, {30, 0, 31}, {31, 0, 61}, {30, 0, 92}, {31, 0, 122},
	8: {31, 0, 153}, {30, 0, 184}, {31, 0, 214}, {30, 0, 245}, {31, 0, 275},
	1: {31, 1, 306}, {28, 1, 337},
}

// MonthLength returns the number of days in a month from 1 to 12.
func MonthLength(year, month int) int {
	isLeapYear := year%4 == 0 && (year%100 != 0 || year%400 == 0)
	if month == 2 && isLeapYear {
		return 29
	}
	return int(months[month].days)
}

// Days returns a date as days since 1970. The month must be below 100.
// If isSure is false, the date does not exist or is a 29 February, for which the result is right in a leap year.
func Days(year, month, day uint64) (days int64, isSure bool) {
	m := months[month]
	return marchOf(year-uint64(m.beforeMarch)) + int64(m.sinceMarch) + int64(day-1), year > 0 && day-1 < uint64(m.days)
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

// AppendDate appends a day from FirstDay to LastDay, as in 2026-01-31.
func AppendDate(out []byte, days int64) []byte {
	year, sinceMarch := yearAndDayOf(days)
	text := &daysOfYear[sinceMarch]
	yearText := digits.FourDigits[(year+uint64(text.nextYear))%10_000]
	out = binary.LittleEndian.AppendUint64(out, uint64(yearText)|uint64(text.month)<<32)
	return binary.LittleEndian.AppendUint16(out, text.day)
}

// dayText has the text of a day of the year as little-endian words.
type dayText struct {
	month    uint32 // with a dash on each side
	day      uint16
	nextYear uint16 // 1 in January and February
}

// daysOfYear is indexed by the days since 1 March.
var daysOfYear = func() (days [366]dayText) {
	const leapYear = 2000
	twoDigits := func(n int) uint32 { return digits.FourDigits[n] >> 16 }
	for number := 1; number <= 12; number++ {
		m := months[number]
		for i := range MonthLength(leapYear, number) {
			days[int(m.sinceMarch)+i] = dayText{
				month:    '-' | twoDigits(number)<<8 | '-'<<24,
				day:      uint16(twoDigits(i + 1)),
				nextYear: uint16(m.beforeMarch),
			}
		}
	}
	return days
}()
