package dataworks

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

var looseToken = regexp.MustCompile(`(?s)"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/|[\w.+-]+|\S`)

// repairJSON turns JSON as DataWorks' examples write it into real JSON, with every line where it was. It drops
// comments and trailing commas, and supplies a comma that is missing at the end of a line, with a warning.
func repairJSON(loose []byte) (repaired []byte, warnings []string) {
	var previous byte // the first byte of the last token
	line := 1
	previousLine := 1
	copied := 0
	lastComma := 0
	for _, span := range looseToken.FindAllIndex(loose, -1) {
		space, token := loose[copied:span[0]], loose[span[0]:span[1]]
		repaired = append(repaired, space...)
		copied = span[1]
		line += bytes.Count(space, newline)
		first := token[0]
		switch {
		case first == '/' && len(token) > 1: // a comment
			breaks := bytes.Count(token, newline)
			repaired = append(repaired, ' ')
			repaired = append(repaired, bytes.Repeat(newline, breaks)...)
			line += breaks
			continue
		case first == ',':
			lastComma = len(repaired)
		case previous == ',' && (first == '}' || first == ']'):
			repaired[lastComma] = ' '
		case line > previousLine && needsComma(previous, first):
			repaired = append(repaired, ',')
			warnings = append(warnings, fmt.Sprintf("line %d: a comma is missing at its end, and was supplied", previousLine))
		}

		repaired = append(repaired, token...)
		previous = token[0]
		previousLine = line
	}

	return repaired, warnings
}

// needsComma takes the first bytes of two tokens. Before the first token there is a 0.
func needsComma(previous, next byte) bool {
	endsValue := strings.IndexByte("\x00{[,:", previous) < 0
	startsValue := strings.IndexByte("}]:", next) < 0
	return endsValue && startsValue
}

var newline = []byte("\n")
