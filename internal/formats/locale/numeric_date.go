package locale

import "bytes"

// readNumericDateTime is the fast path beside matchDateTime for the commonest forms, such as 31.01.2026 and
// 2026/1/31 13:45:00. It returns false for any other. Without it, a load of such dates takes nearly three times the CPU.
func readNumericDateTime(text []byte) (m dateTime, ok bool) {
	date, clock, hasClock := bytes.Cut(text, []byte(" "))
	var values, widths [3]int
	part, separator := 0, byte(0)
	for _, b := range date {
		switch {
		case isDigit(b) && widths[part] < len("2026"):
			values[part] = values[part]*10 + int(b-'0')
			widths[part]++
		case part < 2 && widths[part] > 0 && (b == separator || part == 0 && (b == '/' || b == '.' || b == '-')):
			part++
			separator = b
		default:
			return m, false
		}
	}

	switch {
	case widths[1] > 2 || widths[2] == 0 || hasClock && !isPlainClock(clock):
		return m, false
	case widths[0] == 4 && widths[2] <= 2:
		m = dateTime{year: values[0], month: values[1], day: values[2]}
	case widths[0] <= 2 && widths[2] == 4:
		m = dateTime{year: values[2], month: values[1], day: values[0], swappable: true}
	}

	m.clock = string(clock)
	return m, m.year > 0
}

// isPlainClock is true for HH:MM and HH:MM:SS.
func isPlainClock(text []byte) bool {
	for i, b := range text {
		if isColon := i%3 == 2; isColon && b != ':' || !isColon && !isDigit(b) {
			return false
		}
	}
	return len(text) == len("13:45") || len(text) == len("13:45:00")
}
