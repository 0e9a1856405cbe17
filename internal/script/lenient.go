package script

import (
	"bytes"
	"fmt"
	"regexp"
)

var looseToken = regexp.MustCompile(`(?s)"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/|[\w.+-]+|\S`)

// repairJSON turns JSON as DataWorks' examples write it into real JSON, with every line where it was. It drops
// comments and trailing commas, and supplies a comma that is missing at the end of a line, with a warning.
func repairJSON(loose []byte) (tight []byte, warnings []string) {
	var previous byte // the first byte of the last token
	line := 1
	previousLine := 1
	copied := 0
	lastComma := 0
	for _, span := range looseToken.FindAllIndex(loose, -1) {
		space, token := loose[copied:span[0]], loose[span[0]:span[1]]
		tight = append(tight, space...)
		copied = span[1]
		line = line + bytes.Count(space, newline)
		switch first := token[0]; {
		case first == '/' && len(token) > 1:
			breaks := bytes.Count(token, newline)
			tight = append(append(tight, ' '), bytes.Repeat(newline, breaks)...)
			line = line + breaks
			continue
		case first == ',':
			lastComma = len(tight)
		case previous == ',' && (first == '}' || first == ']'):
			tight[lastComma] = ' '
		case line > previousLine && !bytes.ContainsAny([]byte{previous}, "\x00{[,:") && !bytes.ContainsAny(token[:1], "}]:"):
			tight = append(tight, ',')
			warnings = append(warnings, fmt.Sprintf("line %d: a comma is missing at its end, and was supplied", previousLine))
		}
		tight = append(tight, token...)
		previous = token[0]
		previousLine = line
	}
	return tight, warnings
}

var newline = []byte("\n")
