package sqltext

import (
	"regexp"
	"strings"

	"stevedore/connectors"
)

var blockOpening = regexp.MustCompile(
	`^(BEGIN|DECLARE|< <|CREATE (OR REPLACE )?((NON)?EDITIONABLE )?(PROCEDURE|FUNCTION|TRIGGER|PACKAGE|TYPE)) `)

// firstBlock returns the procedural block with which SQL starts, if any, and what follows it.
// Its semicolons are its own, so it ends at a slash on a line by itself, or with the text.
func firstBlock(sql string, dialect connectors.Dialect) (block, rest string) {
	if !dialect.ProceduralBlocks || !blockOpening.MatchString(strings.Join(Words(sql, dialect), " ")+" ") {
		return "", sql
	}
	for end := 0; end < len(sql); {
		t := firstToken(sql[end:], dialect)
		if t.Text == "/" && isAlone(sql, end) {
			return strings.TrimSpace(sql[:end]), sql[end+1:]
		}
		end += len(t.Text)
	}
	return strings.TrimSpace(sql), ""
}

// isAlone tells whether a byte is all that its line holds.
func isAlone(sql string, at int) bool {
	after, _, _ := strings.Cut(sql[at+1:], "\n")
	return strings.TrimSpace(sql[strings.LastIndexByte(sql[:at], '\n')+1:at]+after) == ""
}
