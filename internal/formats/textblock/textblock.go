// Package textblock describes the text of many rows, so that it can be read a column at a time.
// A loop over one kind of value that calls no function is several times faster than a loop over rows.
package textblock

import "stevedore/connectors/record"

// Cells is one column of a text. An empty cell is NULL, unless the Quote follows it.
type Cells struct {
	Text  []byte
	Spans []record.Span // the column's are the first, and every Step-th after it
	Step  int
	Rows  int
	Quote byte
}

// Slack is how many bytes a text has to spare after each value, so that values can be read whole words at a time.
const Slack = 32

// At returns the bytes from a place in a text on, which may lie in its spare capacity.
func At(text []byte, at int) *[Slack]byte { return (*[Slack]byte)(text[at : at+Slack : at+Slack]) }
