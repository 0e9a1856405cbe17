package extrarows

import (
	"bytes"
	"regexp"

	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
)

// This file tells the remarks below a table from its rows.

// rowCount is the line with which psql, sqlcmd and SQL*Plus end a result.
var rowCount = regexp.MustCompile(`^(\(\d+ rows?( affected)?\)|\d+ rows? selected\.?)$`)

func isRowCount(row *formats.Row) bool {
	const longest = len("(1000000000 rows affected)")
	text := bytes.TrimSpace(row.Raw)
	return len(text) <= longest && bytes.Contains(text, []byte(" row")) && rowCount.Match(text)
}

var noteLabel = regexp.MustCompile(`(?i)^(.+:|(generated|exported|printed)( by| on| at)?)$`)

// isLabelledNote is true for a remark that has its label and its text in separate cells.
func isLabelledNote(row *formats.Row) bool {
	first := textOf(row, 0)
	return noteLabel.Match(first) && labelOf(first) == noLabel
}

// loneCell returns the only cell that a row fills, or -1.
func loneCell(row *formats.Row) int {
	lone := -1
	for i := range row.Cells {
		if len(textOf(row, i)) > 0 {
			if lone >= 0 {
				return -1
			}
			lone = i
		}
	}
	return lone
}

// noteStart is how footnotes and the closing lines of reports begin.
var noteStart = regexp.MustCompile(
	`(?i)^([*#(©]|[\pL ]+: |(source|notes?|generated|exported|printed|end of|page \d)\b|\d+ (rows?|records?)\b)`)

// readsAsNote tells whether a row is a remark, and not a row of data whose other values are missing.
func (t *table) readsAsNote(row *formats.Row, afterGap bool) bool {
	if afterGap && isLabelledNote(row) {
		return true
	}

	at := loneCell(row)
	if at < 0 || at >= len(t.columns) {
		return false
	}

	text, own := textOf(row, at), t.columns[at]
	if locale.ClassOf(text) != locale.Words {
		return false
	}

	const wordsOfName = 4
	isWordy := len(bytes.Fields(text)) > max(wordsOfName, 2*own.words)
	isUnlikeCodes := own.shape != "" && bytes.ContainsRune(text, ' ') && codeShape(text) != own.shape
	return afterGap || own.class.IsValue() || isWordy || isUnlikeCodes || noteStart.Match(text)
}
