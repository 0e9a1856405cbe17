package expr

import (
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
)

// Each operation holds a column for a whole batch, so their number is bounded as well as their depth.
// A column may have to be converted and a WHEN compared, so they count too.
const maxDepth, maxOperations = 200, 5000

type syntaxKind uint8

const (
	nullSyntax syntaxKind = iota
	booleanSyntax
	numberSyntax
	stringSyntax
	variableSyntax
	columnSyntax
	quotedColumnSyntax
	castSyntax
	intervalSyntax
	operatorSyntax
	callSyntax
)

// syntax is a node of the parsed expression.
type syntax struct {
	kind  syntaxKind
	at    int
	text  string
	args  []*syntax
	parts []template.Part // of a string or a variable
	to    record.Type     // of a cast
}

func (s *syntax) isColumn() bool { return s.kind == columnSyntax || s.kind == quotedColumnSyntax }

// How tightly operators bind, as in PostgreSQL.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	isLevel
	compareLevel
	matchLevel
	otherLevel
	addLevel
	multiplyLevel
	powerLevel
	zoneLevel
	signLevel
	castLevel
)

var levels = map[string]int{
	"or": orLevel, "and": andLevel, "is": isLevel,
	"=": compareLevel, "<>": compareLevel, "!=": compareLevel, "<": compareLevel, "<=": compareLevel, ">": compareLevel, ">=": compareLevel,
	"not": matchLevel, "in": matchLevel, "between": matchLevel, "like": matchLevel, "ilike": matchLevel,
	"||": otherLevel, "~": otherLevel, "~*": otherLevel, "!~": otherLevel, "!~*": otherLevel, "->": otherLevel, "->>": otherLevel,
	"+": addLevel, "-": addLevel, "*": multiplyLevel, "/": multiplyLevel, "%": multiplyLevel,
	"^": powerLevel, "at": zoneLevel, "::": castLevel,
}

// parser keeps its first error and from then on sees only the end of the text, so its loops all stop.
type parser struct {
	tokens     []token
	depth      int
	operations int
	err        error
}

func parse(text string) (*syntax, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	tree := p.expression(orLevel)
	if p.tokens[0].kind != endToken {
		p.unexpected("an operator or the end")
	}
	return tree, p.err
}

func (p *parser) fail(at int, format string, args ...any) {
	if p.err == nil {
		p.err = errorAt(at, format, args...)
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
}

func (p *parser) unexpected(wanted string) {
	found := strconv.Quote(p.tokens[0].text)
	if p.tokens[0].kind == endToken {
		found = "the end of the expression"
	}
	p.fail(p.tokens[0].at, "expected %s, but found %s", wanted, found)
}

func (p *parser) take() token {
	next := p.tokens[0]
	if next.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return next
}

// keyword returns a word in lower case or a symbol, and nothing for other tokens.
func (t token) keyword() string {
	if t.kind != wordToken && t.kind != symbolToken {
		return ""
	}
	return strings.ToLower(t.text)
}

// accept takes the keywords if they all come next.
func (p *parser) accept(keywords ...string) bool {
	for i, keyword := range keywords {
		if p.tokens[i].keyword() != keyword {
			return false
		}
	}
	p.tokens = p.tokens[len(keywords):]
	return true
}

func (p *parser) expect(keywords ...string) {
	if !p.accept(keywords...) {
		p.unexpected(strings.ToUpper(strings.Join(keywords, " ")))
	}
}

func (p *parser) countOperation(at int) {
	p.operations++
	if p.operations > maxOperations {
		p.fail(at, "the expression has more than %d operations; split it over several columns, or use a Lookup", maxOperations)
	}
}

func (p *parser) operation(kind syntaxKind, at int, name string, args ...*syntax) *syntax {
	p.countOperation(at)
	return &syntax{kind: kind, at: at, text: name, args: args}
}

func (p *parser) operator(at int, name string, args ...*syntax) *syntax {
	return p.operation(operatorSyntax, at, name, args...)
}

func (p *parser) negatedIf(negate bool, operand *syntax) *syntax {
	if negate {
		return p.operator(operand.at, "not", operand)
	}
	return operand
}

// expression reads operators that bind at least as tightly as lowest.
func (p *parser) expression(lowest int) *syntax {
	defer func() { p.depth-- }()
	p.depth++
	if p.depth > maxDepth {
		p.fail(p.tokens[0].at, "the expression nests more than %d deep; split it over several columns", maxDepth)
		return &syntax{}
	}

	left := p.prefixed()
	for previous := 0; ; {
		next := p.tokens[0]
		level := levels[next.keyword()]
		if level < lowest {
			return left
		}
		if level == compareLevel && previous == compareLevel {
			p.fail(next.at, "comparisons cannot be chained; join them with AND, or use BETWEEN")
		}
		left = p.infix(left, p.take(), level)
		previous = level
	}
}

func (p *parser) prefixed() *syntax {
	switch at := p.tokens[0].at; {
	case p.accept("not"):
		return p.operator(at, "not", p.expression(notLevel))
	case p.accept("+"):
		return p.operator(at, "+", p.expression(signLevel))
	case p.accept("-"):
		operand := p.expression(signLevel)
		// The lowest integer has no positive counterpart, so the sign is part of the literal.
		if operand.kind == numberSyntax && operand.text[0] != '-' {
			return &syntax{kind: numberSyntax, at: at, text: "-" + operand.text}
		}
		return p.operator(at, "-", operand)
	}

	return p.primary()
}

func (p *parser) infix(left *syntax, operator token, level int) *syntax {
	at := operator.at
	switch name := operator.keyword(); name {
	case "::":
		return p.cast(at, left, p.typeName())
	case "is":
		return p.test(at, left)
	case "at":
		p.expect("time", "zone")
		return p.operation(callSyntax, at, "timezone", p.expression(signLevel), left)
	case "not":
		if next := p.tokens[0].keyword(); levels[next] != matchLevel || next == "not" {
			p.unexpected("IN, BETWEEN, LIKE or ILIKE")
		}
		return p.operator(at, "not", p.infix(left, p.take(), level))
	case "in":
		p.expect("(")
		return p.operator(at, name, p.list(left, p.expression(orLevel))...)
	case "between":
		low := p.expression(level + 1)
		p.expect("and")
		return p.operator(at, name, left, low, p.expression(level+1))
	case "like", "ilike":
		args := []*syntax{left, p.expression(level + 1)}
		if p.accept("escape") {
			args = append(args, p.expression(level+1))
		}
		return p.operator(at, name, args...)
	case "!~", "!~*":
		return p.operator(at, "not", p.operator(at, name[1:], left, p.expression(level+1)))
	case "!=":
		return p.operator(at, "<>", left, p.expression(level+1))
	default:
		return p.operator(at, name, left, p.expression(level+1))
	}
}

// list reads the items that follow the given ones, and the closing bracket.
func (p *parser) list(items ...*syntax) []*syntax {
	for p.accept(",") {
		items = append(items, p.expression(orLevel))
	}
	if !p.accept(")") {
		p.unexpected("a comma or )")
	}
	return items
}

// test reads what follows IS.
func (p *parser) test(at int, left *syntax) *syntax {
	negate := p.accept("not")
	if p.accept("distinct", "from") {
		return p.negatedIf(negate, p.operator(at, "is distinct from", left, p.expression(isLevel+1)))
	}
	if !slices.Contains([]string{"null", "true", "false", "unknown"}, p.tokens[0].keyword()) {
		p.unexpected("NULL, TRUE, FALSE or DISTINCT FROM")
	}
	return p.negatedIf(negate, p.operator(at, "is "+p.take().keyword(), left))
}

func (p *parser) cast(at int, operand *syntax, to record.Type) *syntax {
	cast := p.operation(castSyntax, at, "", operand)
	cast.to = to
	return cast
}
