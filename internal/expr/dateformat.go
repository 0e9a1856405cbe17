package expr

// DateTimeFormat reads dates and times by the codes of to_timestamp, so that a file's columns and expressions share one notation.
type DateTimeFormat struct{ layout layout }

// ParseDateTimeFormat accepts a format that has a year.
func ParseDateTimeFormat(format string) (DateTimeFormat, error) {
	l, err := parseInputLayout(format)
	return DateTimeFormat{l}, err
}

// HasOffset tells whether the format reads a UTC offset.
func (f DateTimeFormat) HasOffset() bool { return f.layout.has(offsetSlot) }

// Read returns the wall clock since 1970, and its offset east of UTC, in microseconds.
func (f DateTimeFormat) Read(text []byte) (wallClock, offset int64, err error) {
	return f.layout.read(text)
}
