// Package textblock is the text of many rows, to be read or written a column at a time.
// A loop over one kind of value that calls no function is several times faster than a loop over rows.
package textblock

// Slack is how many bytes a text has to spare after each value, so that values can be moved whole words at a time.
const Slack = 32

// At returns the bytes from a place in a text on, which may lie in its spare capacity.
func At(text []byte, at int) *[Slack]byte { return (*[Slack]byte)(text[at : at+Slack : at+Slack]) }

// Move copies in halves, for which the compiler makes no call.
func Move(to, from *[Slack]byte) {
	const half = Slack / 2
	*(*[half]byte)(to[:]) = [half]byte(from[:])
	*(*[half]byte)(to[half:]) = [half]byte(from[half:])
}
