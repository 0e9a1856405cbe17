package formats

import (
	"fmt"
	"strings"
)

// Why a line is left out.
const (
	AboveHeader    = "above the header"
	footerReason   = "skip_footer"
	RepeatedHeader = "the header again"
	RepeatedTitle  = "the title again"
	SeparatorLine  = "a drawn line"
	Totals         = "totals"
	Note           = "a note"
	OutsideRecords = "outside the records"
)

// Omission is a line that is no row of data.
type Omission struct {
	Line         int64
	Reason, Text string
}

// MaxOmissions is how many lines of one file are listed. Any more are only counted.
const MaxOmissions = 10_000

// Omissions is what one reading of a file has left out so far.
type Omissions struct {
	Blank int64 // rows with no value
	Count int64 // other lines
	Lines []Omission
}

// Add counts a line, and lists the start of its text.
func (o *Omissions) Add(line int64, reason string, text []byte) {
	o.Count++
	if len(o.Lines) < MaxOmissions {
		o.Lines = append(o.Lines, Omission{Line: line, Reason: reason, Text: Excerpt(text, 1000)})
	}
}

// Excerpt returns a text's first characters, with … where it is cut and U+FFFD for bad bytes.
func Excerpt(text []byte, characters int) string {
	start := fmt.Sprintf("%.*s", characters, text)
	if len(start) < len(text) {
		start += "…"
	}
	return strings.ToValidUTF8(strings.ReplaceAll(start, "\x00", "\uFFFD"), "\uFFFD")
}
