package fakeoracle

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// parser turns SQL into functions. Whatever is not Oracle's grammar, or not the part of it that is known here, is an error.
type parser struct {
	tokens []string // words in upper case, and everything else as written
	binds  int
	// aggregates is set by COUNT, MIN and MAX, for the query around them.
	aggregates bool
}

var tokenPattern = regexp.MustCompile(
	`(?s)\s+|--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"[^"]*"|[A-Za-z][\w$#]*|:\d+|\d+(?:\.\d*)?(?:e[-+]?\d+)?d?|\|\||<=|>=|<>|!=|.`)

func newParser(sql string) *parser {
	p := &parser{}
	for _, token := range tokenPattern.FindAllString(sql, -1) {
		switch {
		case strings.HasPrefix(token, "/*+"):
			raise(12838, "a hint may lock the whole table")
		case strings.TrimSpace(token) == "", strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"):
		case isWord(token):
			p.tokens = append(p.tokens, strings.ToUpper(token))
		default:
			p.tokens = append(p.tokens, token)
		}
	}

	return p
}

func isWord(token string) bool { return token != "" && token[0]|0x20-'a' < 26 }

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	if token == "" {
		raise(921, "unexpected end of SQL command")
	}
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) accept(tokens ...string) bool {
	if len(p.tokens) < len(tokens) || !slices.Equal(p.tokens[:len(tokens)], tokens) {
		return false
	}
	p.tokens = p.tokens[len(tokens):]
	return true
}

func (p *parser) expect(tokens ...string) {
	if tokens[0] == ")" && p.peek() != ")" {
		raise(907, "missing right parenthesis before %s", p.peek())
	}
	if !p.accept(tokens...) {
		raise(905, "missing %s before %s", strings.Join(tokens, " "), p.peek())
	}
}

func (p *parser) finish(arguments int) {
	if len(p.tokens) > 0 {
		raise(933, "SQL command not properly ended at %s", p.peek())
	}
	if arguments != p.binds {
		raise(1008, "not all variables bound")
	}
}

func (p *parser) commas(item func()) {
	for item(); p.accept(","); {
		item()
	}
}

func (p *parser) word() string {
	if !isWord(p.peek()) {
		raise(905, "missing keyword before %s", p.peek())
	}
	return p.next()
}

func (p *parser) integer() int {
	sign := ""
	if p.accept("-") {
		sign = "-"
	}
	n, err := strconv.Atoi(sign + p.next())
	if err != nil {
		raise(2017, "integer value required")
	}
	return n
}

var reserved = strings.Fields(
	"AND AS BY CHECK COMMENT DATE FETCH FROM GROUP IN IS LEVEL NOT NULL NUMBER ON OR ORDER ROWS SELECT SET SIZE TABLE USER VALUES WHERE")

func (p *parser) atName() bool {
	return strings.HasPrefix(p.peek(), `"`) || isWord(p.peek()) && !slices.Contains(reserved, p.peek())
}

func (p *parser) name() string {
	if !p.atName() {
		raise(904, "%s: invalid identifier", p.peek())
	}
	name := strings.Trim(p.next(), `"`)
	if len(name) > 128 {
		raise(972, "identifier is too long")
	}
	return name
}

func (p *parser) names() (names []string) {
	p.expect("(")
	p.commas(func() { names = append(names, p.name()) })
	p.expect(")")
	return names
}

type objectName struct{ owner, name string }

func (p *parser) objectName() objectName {
	name := p.name()
	if p.accept(".") {
		return objectName{name, p.name()}
	}
	return objectName{user, name}
}

func (p *parser) alias() string {
	if p.atName() {
		return p.name()
	}
	return ""
}
