// Package sqltext reads just enough of a user's SQL to split it into
// statements, and to put variables in as values wherever they stand.
package sqltext

import (
	"regexp"
	"strings"

	"stevedore/connectors"
)

type Kind uint8

const (
	Symbol Kind = iota
	Space
	Word
	Comment
	Literal            // 'it''s'
	EscapedLiteral     // one in which a backslash escapes too
	DollarLiteral      // $tag$...$tag$
	AlternativeLiteral // q'[...]'
	Identifier         // "name", `name` or [name]
)

type Token struct {
	Kind     Kind
	Text     string
	unclosed bool // the SQL ends inside it
}

var dollarTag = regexp.MustCompile(`^\$([\pL_][\pL\pN_]*)?\$`)

var alternativeQuote = regexp.MustCompile(`^(?s)[nN]?[qQ]'(.?)`)

var closingBracket = strings.NewReplacer("[", "]", "(", ")", "{", "}", "<", ">")

// firstToken reads the token with which sql, which is not empty, starts.
func firstToken(sql string, dialect connectors.Dialect) Token {
	switch first := sql[0]; {
	case strings.HasPrefix(sql, "--"):
		return lineComment(sql, dialect)
	case strings.HasPrefix(sql, "/*"):
		return blockComment(sql, dialect.NestedComments)
	case first == '\'' && dialect.BackslashEscapes:
		return quoted(EscapedLiteral, sql, 0)
	case first == '\'':
		return quoted(Literal, sql, 0)
	case first|0x20 == 'e' && dialect.EscapeStrings && strings.HasPrefix(sql[1:], "'"):
		return quoted(EscapedLiteral, sql, 1)
	case first == '"', first == '`' && dialect.BracketNames:
		return quoted(Identifier, sql, 0)
	case first == '[' && dialect.BracketNames:
		return until(Identifier, sql, 1, "]")
	case first == '$' && dialect.DollarQuotes && dollarTag.MatchString(sql):
		tag := dollarTag.FindString(sql)
		return until(DollarLiteral, sql, len(tag), tag)
	case dialect.AlternativeQuotes && (first|0x20 == 'q' || first|0x20 == 'n') && alternativeQuote.MatchString(sql):
		opening := alternativeQuote.FindStringSubmatch(sql)
		return until(AlternativeLiteral, sql, len(opening[0]), closingBracket.Replace(opening[1])+"'")
	case first <= ' ':
		return Token{Kind: Space, Text: sql[:1]}
	case !isWordStart(first):
		return Token{Kind: Symbol, Text: sql[:1]}
	}
	end := 1
	for end < len(sql) && (isWordStart(sql[end]) || sql[end] == '$' || sql[end]-'0' <= 9) {
		end++
	}
	return Token{Kind: Word, Text: sql[:end]}
}

func isWordStart(b byte) bool { return b|0x20-'a' < 26 || b == '_' || b >= 0x80 }

func until(k Kind, sql string, from int, closing string) Token {
	if at := strings.Index(sql[from:], closing); at >= 0 {
		return Token{Kind: k, Text: sql[:from+at+len(closing)]}
	}
	return Token{Kind: k, Text: sql, unclosed: true}
}

// lineComment ends at a bare CR too, except in SQLite and Oracle.
func lineComment(sql string, dialect connectors.Dialect) Token {
	if at := strings.IndexAny(sql, "\r\n"); at >= 0 && !dialect.BracketNames && !dialect.AlternativeQuotes {
		return Token{Kind: Comment, Text: sql[:at+1]}
	}
	return until(Comment, sql, 0, "\n")
}

func blockComment(sql string, nested bool) Token {
	for at, depth := 2, 1; at < len(sql); at++ {
		if strings.HasPrefix(sql[at:], "*/") {
			at, depth = at+1, depth-1
			if depth == 0 {
				return Token{Kind: Comment, Text: sql[:at+1]}
			}
		} else if nested && strings.HasPrefix(sql[at:], "/*") {
			at, depth = at+1, depth+1
		}
	}
	return Token{Kind: Comment, Text: sql, unclosed: true}
}

// continuation joins two literals into one, and carries the first one's kind of escapes into the second.
var continuation = regexp.MustCompile(`^[ \t\f]*(--[^\r\n]*)?[\r\n](\s|--[^\r\n]*[\r\n])*'`)

func quoted(k Kind, sql string, opening int) Token {
	for at, quote := opening+1, sql[opening]; at < len(sql); at++ {
		switch {
		case sql[at] == '\\' && k == EscapedLiteral, sql[at] == quote && at+1 < len(sql) && sql[at+1] == quote:
			at++
		case sql[at] == quote && opening > 0 && continuation.MatchString(sql[at+1:]):
			at += len(continuation.FindString(sql[at+1:]))
		case sql[at] == quote:
			return Token{Kind: k, Text: sql[:at+1]}
		}
	}
	return Token{Kind: k, Text: sql, unclosed: true}
}
