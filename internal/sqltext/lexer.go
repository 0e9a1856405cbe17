// Package sqltext reads just enough of a user's SQL to split it into
// statements, and to put variables in as values wherever they stand.
package sqltext

import (
	"regexp"
	"strings"

	"stevedore/connectors"
)

type kind uint8

const (
	symbol kind = iota
	space
	word
	comment
	literal        // 'it''s'
	escapedLiteral // one in which a backslash escapes too
	dollarLiteral  // $tag$...$tag$
	chosenLiteral  // q'[...]'
	identifier     // "name", `name` or [name]
)

type token struct {
	kind kind
	text string
	open bool // the SQL ends inside it
}

var dollarTag = regexp.MustCompile(`^\$([\pL_][\pL\pN_]*)?\$`)

var chosenQuote = regexp.MustCompile(`^(?s)[nN]?[qQ]'(.?)`)

var closingBracket = strings.NewReplacer("[", "]", "(", ")", "{", "}", "<", ">")

// firstToken reads the token with which sql, which is not empty, starts.
func firstToken(sql string, dialect connectors.Dialect) token {
	switch first := sql[0]; {
	case strings.HasPrefix(sql, "--"):
		return lineComment(sql, dialect)
	case strings.HasPrefix(sql, "/*"):
		return blockComment(sql, dialect.NestedComments)
	case first == '\'' && dialect.BackslashEscapes:
		return quoted(escapedLiteral, sql, 0)
	case first == '\'':
		return quoted(literal, sql, 0)
	case first|0x20 == 'e' && dialect.EscapeStrings && strings.HasPrefix(sql[1:], "'"):
		return quoted(escapedLiteral, sql, 1)
	case first == '"', first == '`' && dialect.BracketNames:
		return quoted(identifier, sql, 0)
	case first == '[' && dialect.BracketNames:
		return until(identifier, sql, 1, "]")
	case first == '$' && dialect.DollarQuotes && dollarTag.MatchString(sql):
		tag := dollarTag.FindString(sql)
		return until(dollarLiteral, sql, len(tag), tag)
	case dialect.ChosenQuotes && (first|0x20 == 'q' || first|0x20 == 'n') && chosenQuote.MatchString(sql):
		opening := chosenQuote.FindStringSubmatch(sql)
		return until(chosenLiteral, sql, len(opening[0]), closingBracket.Replace(opening[1])+"'")
	case first <= ' ':
		return token{kind: space, text: sql[:1]}
	case !isWordStart(first):
		return token{kind: symbol, text: sql[:1]}
	}
	end := 1
	for end < len(sql) && (isWordStart(sql[end]) || sql[end] == '$' || sql[end]-'0' <= 9) {
		end++
	}
	return token{kind: word, text: sql[:end]}
}

func isWordStart(b byte) bool { return b|0x20-'a' < 26 || b == '_' || b >= 0x80 }

func until(k kind, sql string, from int, closing string) token {
	if at := strings.Index(sql[from:], closing); at >= 0 {
		return token{kind: k, text: sql[:from+at+len(closing)]}
	}
	return token{kind: k, text: sql, open: true}
}

// lineComment ends at a bare CR too, except in SQLite and Oracle.
func lineComment(sql string, dialect connectors.Dialect) token {
	if at := strings.IndexAny(sql, "\r\n"); at >= 0 && !dialect.BracketNames && !dialect.ChosenQuotes {
		return token{kind: comment, text: sql[:at+1]}
	}
	return until(comment, sql, 0, "\n")
}

func blockComment(sql string, nested bool) token {
	for at, depth := 2, 1; at < len(sql); at++ {
		if strings.HasPrefix(sql[at:], "*/") {
			at, depth = at+1, depth-1
			if depth == 0 {
				return token{kind: comment, text: sql[:at+1]}
			}
		} else if nested && strings.HasPrefix(sql[at:], "/*") {
			at, depth = at+1, depth+1
		}
	}
	return token{kind: comment, text: sql, open: true}
}

// continuation joins two literals into one, and carries the first one's kind of escapes into the second.
var continuation = regexp.MustCompile(`^[ \t\f]*(--[^\r\n]*)?[\r\n](\s|--[^\r\n]*[\r\n])*'`)

func quoted(k kind, sql string, opening int) token {
	for at, quote := opening+1, sql[opening]; at < len(sql); at++ {
		switch {
		case sql[at] == '\\' && k == escapedLiteral, sql[at] == quote && at+1 < len(sql) && sql[at+1] == quote:
			at++
		case sql[at] == quote && opening > 0 && continuation.MatchString(sql[at+1:]):
			at += len(continuation.FindString(sql[at+1:]))
		case sql[at] == quote:
			return token{kind: k, text: sql[:at+1]}
		}
	}
	return token{kind: k, text: sql, open: true}
}
