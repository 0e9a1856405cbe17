// Package sqltext reads just enough of a user's SQL to split it into statements, to put variables in as values wherever
// they stand, and to find the tables that it names. It has the program's one SQL lexer, which a Dialect's flags configure.
package sqltext

import (
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"stevedore/connectors"
)

// Kind is the class of a Token.
type Kind uint8

// The kinds of token.
const (
	Symbol Kind = iota
	Space
	Word // a keyword, or a name with no quotes
	Digits
	Comment
	Literal            // 'it''s'
	EscapedLiteral     // one in which a backslash escapes too
	DollarLiteral      // $tag$...$tag$
	AlternativeLiteral // q'[...]'
	Identifier         // "name", `name` or [name]
)

// Token is a piece of SQL, as it is written.
type Token struct {
	Kind     Kind
	Text     string
	unclosed bool // the SQL ends inside it
}

// Is tells whether the token is a keyword, in any letter case, or a symbol.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text)
}

// Name returns a word, or an identifier without its quotes. For any other token it is empty.
func (t Token) Name() string {
	switch {
	case t.Kind == Word:
		return t.Text
	case t.Kind != Identifier || t.unclosed:
		return ""
	}

	quote := t.Text[:1]
	name := t.Text[1 : len(t.Text)-1]
	if quote == "[" {
		return name
	}

	return strings.ReplaceAll(name, quote+quote, quote)
}

// Tokens yields every token. Together their texts are the SQL.
func Tokens(sql string, dialect connectors.Dialect) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for rest := sql; rest != ""; {
			token := firstToken(rest, dialect)
			if !yield(token) {
				return
			}
			rest = rest[len(token.Text):]
		}
	}
}

// Code returns the tokens other than white space and comments.
func Code(sql string, dialect connectors.Dialect) (code []Token) {
	for token := range Tokens(sql, dialect) {
		if token.Kind != Space && token.Kind != Comment {
			code = append(code, token)
		}
	}
	return code
}

var dollarTag = regexp.MustCompile(`^\$([\pL_][\pL\pN_]*)?\$`)

var alternativeQuote = regexp.MustCompile(`^(?s)[nN]?[qQ]'(.?)`)

var closingBracket = strings.NewReplacer("[", "]", "(", ")", "{", "}", "<", ">")

// firstToken reads the token with which sql, which is not empty, starts.
func firstToken(sql string, dialect connectors.Dialect) Token {
	first := sql[0]
	letter := first | lowerCaseBit
	opensLiteral := first == '\'' || first == '"' && dialect.DoubleQuotedLiterals

	switch {
	case startsLineComment(sql, dialect):
		return lineComment(sql, dialect)
	case strings.HasPrefix(sql, "/*"):
		return blockComment(sql, dialect.NestedComments)
	case opensLiteral && dialect.BackslashEscapes:
		return quoted(EscapedLiteral, sql, 0)
	case opensLiteral:
		return quoted(Literal, sql, 0)
	case letter == 'e' && dialect.EscapeStrings && strings.HasPrefix(sql[1:], "'"):
		return quoted(EscapedLiteral, sql, 1)
	case first == '"', first == '`' && dialect.BacktickNames:
		return quoted(Identifier, sql, 0)
	case first == '[' && dialect.BracketNames:
		return until(Identifier, sql, 1, "]")
	case first == '$' && dialect.DollarQuotes && dollarTag.MatchString(sql):
		tag := dollarTag.FindString(sql)
		return until(DollarLiteral, sql, len(tag), tag)
	case dialect.AlternativeQuotes && (letter == 'q' || letter == 'n') && alternativeQuote.MatchString(sql):
		opening := alternativeQuote.FindStringSubmatch(sql)
		return until(AlternativeLiteral, sql, len(opening[0]), closingBracket.Replace(opening[1])+"'")
	case first <= ' ':
		return Token{Kind: Space, Text: sql[:1]}
	case isDigit(first):
		return while(Digits, sql, isDigit)
	case isWordStart(first):
		return while(Word, sql, isWordPart)
	}

	return Token{Kind: Symbol, Text: sql[:1]}
}

const lowerCaseBit = 0x20

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordStart(b byte) bool {
	letter := b | lowerCaseBit
	return 'a' <= letter && letter <= 'z' || b == '_' || b >= utf8.RuneSelf
}

func isWordPart(b byte) bool { return isWordStart(b) || isDigit(b) || b == '$' }

func while(kind Kind, sql string, belongs func(byte) bool) Token {
	end := 1
	for end < len(sql) && belongs(sql[end]) {
		end++
	}
	return Token{Kind: kind, Text: sql[:end]}
}

func until(k Kind, sql string, from int, closing string) Token {
	if at := strings.Index(sql[from:], closing); at >= 0 {
		return Token{Kind: k, Text: sql[:from+at+len(closing)]}
	}
	return Token{Kind: k, Text: sql, unclosed: true}
}

func startsLineComment(sql string, dialect connectors.Dialect) bool {
	if sql[0] == '#' {
		return dialect.HashComments
	}

	rest, hasDashes := strings.CutPrefix(sql, "--")
	if hasDashes && dialect.DashesNeedSpace {
		return rest == "" || rest[0] <= ' '
	}
	return hasDashes
}

func lineComment(sql string, dialect connectors.Dialect) Token {
	endings := "\r\n"
	if dialect.CommentsEndAtLF {
		endings = "\n"
	}

	if at := strings.IndexAny(sql, endings); at >= 0 {
		return Token{Kind: Comment, Text: sql[:at+1]}
	}
	return Token{Kind: Comment, Text: sql, unclosed: true}
}

func blockComment(sql string, nested bool) Token {
	depth := 1
	for at := len("/*"); at < len(sql); at++ {
		if strings.HasPrefix(sql[at:], "*/") {
			at++
			depth--
			if depth == 0 {
				return Token{Kind: Comment, Text: sql[:at+1]}
			}
		} else if nested && strings.HasPrefix(sql[at:], "/*") {
			at++
			depth++
		}
	}

	return Token{Kind: Comment, Text: sql, unclosed: true}
}

// continuation joins two literals into one, and carries the first one's kind of escapes into the second.
var continuation = regexp.MustCompile(`^[ \t\f]*(--[^\r\n]*)?[\r\n](\s|--[^\r\n]*[\r\n])*'`)

func quoted(k Kind, sql string, opening int) Token {
	quote := sql[opening]
	for at := opening + 1; at < len(sql); at++ {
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
