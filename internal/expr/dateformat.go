package expr

// MomentFormat reads dates and times by the codes of to_timestamp, so that a file's columns and expressions share one notation.
type MomentFormat struct{ layout layout }

// ParseMomentFormat accepts a format that has a year.
func ParseMomentFormat(format string) (MomentFormat, error) {
	l, err := parseInputLayout(format)
	return MomentFormat{l}, err
}

// HasOffset tells whether the format reads a UTC offset.
func (f MomentFormat) HasOffset() bool { return f.layout.has(offsetSlot) }

// Read returns the wall clock since 1970, and its offset east of UTC, in microseconds.
func (f MomentFormat) Read(text []byte) (wallClock, offset int64, err error) {
	return f.layout.read(text)
}
