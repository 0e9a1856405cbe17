package expr

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLength bounds an expression's text, in bytes.
const maxLength = 100_000

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken
	stringToken
	numberToken
	variableToken
	symbolToken
)

type token struct {
	kind tokenKind
	text string // without its quotes
	at   int
}

// symbols has each symbol before those that it starts with.
var symbols = strings.Fields("->> -> !~* !~ ~* :: || <= >= <> != ( ) , : + - * / % ^ < > = ~")

type lexer struct {
	text []rune
	at   int
}

func tokenize(text string) ([]token, error) {
	switch {
	case len(text) > maxLength:
		return nil, errorAt(0, "the expression has %d bytes, and the limit is %d; for a long list of values use a Lookup",
			len(text), maxLength)
	case !utf8.ValidString(text):
		return nil, errorAt(0, "the expression is not valid UTF-8")
	}

	l := lexer{text: []rune(text)}
	var tokens []token
	for {
		if err := l.skipSpace(); err != nil {
			return nil, err
		}
		start := l.at
		kind, text, err := l.next()
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, token{kind, text, start})
		if kind == endToken {
			return tokens, nil
		}
	}
}

func (l *lexer) peek(ahead int) rune {
	if l.at+ahead < len(l.text) {
		return l.text[l.at+ahead]
	}
	return -1
}

func (l *lexer) accept(prefix string) bool {
	for i, r := range prefix {
		if l.peek(i) != r {
			return false
		}
	}
	l.at += len(prefix)
	return true
}

func (l *lexer) skipWhile(test func(rune) bool) {
	for l.at < len(l.text) && test(l.text[l.at]) {
		l.at++
	}
}

func (l *lexer) skipSpace() error {
	for {
		l.skipWhile(unicode.IsSpace)
		switch start := l.at; {
		case l.accept("--"):
			l.skipWhile(func(r rune) bool { return r != '\n' })
		case l.accept("/*"):
			for ; !l.accept("*/"); l.at++ {
				if l.at >= len(l.text) {
					return errorAt(start, "this comment has no closing */")
				}
			}
		default:
			return nil
		}
	}
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// word also reads a qualified name, such as left.id or right."unit price", as one name with a dot in it.
func (l *lexer) word() (tokenKind, string, error) {
	start := l.at
	l.skipWhile(inWord)
	if l.peek(0) != '.' || l.peek(1) != '"' && (!inWord(l.peek(1)) || isDigit(l.peek(1))) {
		return wordToken, string(l.text[start:l.at]), nil
	}

	l.at++
	qualifier := string(l.text[start:l.at])
	if l.peek(0) == '"' {
		kind, name, err := l.quoted(quotedToken, "column name")
		return kind, qualifier + name, err
	}

	l.skipWhile(inWord)
	return wordToken, string(l.text[start:l.at]), nil
}

func (l *lexer) next() (tokenKind, string, error) {
	start, first := l.at, l.peek(0)
	switch {
	case first < 0:
		return endToken, "", nil
	case first == '\'':
		return l.quoted(stringToken, "text")
	case first == '"':
		return l.quoted(quotedToken, "column name")
	case isDigit(first), first == '.' && isDigit(l.peek(1)):
		return l.number()
	case inWord(first):
		return l.word()
	case l.accept("${"):
		l.skipWhile(func(r rune) bool { return r != '}' })
		if !l.accept("}") {
			return 0, "", errorAt(start, "this ${ has no closing }")
		}
		return variableToken, string(l.text[start:l.at]), nil
	}

	if i := slices.IndexFunc(symbols, l.accept); i >= 0 {
		return symbolToken, symbols[i], nil
	}

	return 0, "", errorAt(start, `%q has no meaning here; put text in 'single quotes' and unusual column names in "double quotes"`,
		string(first))
}

func (l *lexer) quoted(kind tokenKind, what string) (tokenKind, string, error) {
	start, quote := l.at, l.peek(0)
	var text strings.Builder
	for l.at++; l.at < len(l.text); l.at++ {
		if l.peek(0) == quote {
			l.at++
			if l.peek(0) != quote {
				return kind, text.String(), nil
			}
		}
		text.WriteRune(l.peek(0))
	}
	return 0, "", errorAt(start, "this %s has no closing %c; double any %[2]c inside it", what, quote)
}

func (l *lexer) number() (tokenKind, string, error) {
	start := l.at
	l.skipWhile(isDigit)
	if l.accept(".") {
		l.skipWhile(isDigit)
	}

	signed := l.peek(1) == '+' || l.peek(1) == '-'
	if unicode.ToLower(l.peek(0)) == 'e' && (isDigit(l.peek(1)) || signed && isDigit(l.peek(2))) {
		l.at += 2
		l.skipWhile(isDigit)
	}

	if inWord(l.peek(0)) {
		return 0, "", errorAt(start, `a number runs into a word; add a space, or put a column name in "double quotes"`)
	}

	return numberToken, string(l.text[start:l.at]), nil
}
