package expr

import (
	"slices"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
)

// reserved are the words that name a column only in quotes.
var reserved = strings.Fields("and or not is in between like ilike when then else end as from")

// primary reads a literal, a name, a call or a bracketed expression.
func (p *parser) primary() *syntax {
	next := p.tokens[0]
	switch {
	case p.accept("("):
		inner := p.expression(orLevel)
		p.expect(")")
		return inner
	case next.kind == numberToken:
		return &syntax{kind: numberSyntax, at: next.at, text: p.take().text}
	case next.kind == quotedToken:
		return p.operation(quotedColumnSyntax, next.at, p.take().text)
	case next.kind == stringToken:
		return p.withVariables(stringSyntax)
	case next.kind == variableToken:
		return p.withVariables(variableSyntax)
	case next.kind == wordToken && !slices.Contains(reserved, next.keyword()):
		return p.word()
	}

	p.unexpected("a value, a column or a function")
	return &syntax{}
}

func (p *parser) withVariables(kind syntaxKind) *syntax {
	next := p.take()
	parts, err := template.Parse(next.text)
	if err != nil {
		p.fail(next.at, "%v", err)
	}
	for _, part := range parts {
		if part.Style != template.AsValue {
			p.fail(next.at, "in an expression a variable is always a value; write ${%s}", part.Name)
		}
	}
	return &syntax{kind: kind, at: next.at, parts: parts}
}

func (p *parser) word() *syntax {
	if literal := p.typedLiteral(); literal != nil {
		return literal
	}

	word := p.take()
	switch name := word.keyword(); {
	case name == "null":
		return &syntax{kind: nullSyntax, at: word.at}
	case name == "true", name == "false":
		return &syntax{kind: booleanSyntax, at: word.at, text: name}
	case name == "case":
		return p.caseExpression(word.at)
	case p.accept("("):
		return p.call(word.at, name)
	case name == "current_date", name == "current_timestamp":
		return p.operation(callSyntax, word.at, name)
	case name == "interval" && p.tokens[0].kind == stringToken:
		interval := p.operation(intervalSyntax, word.at, "", p.primary())
		if _, err := parseUnit(p.tokens[0].keyword()); err == nil {
			interval.text = p.take().text
		}
		return interval
	}

	return p.operation(columnSyntax, word.at, word.text)
}

// typedLiteral reads a literal such as DATE '2026-01-31', or takes nothing and returns nil.
func (p *parser) typedLiteral() *syntax {
	before := p.tokens
	if to, err := record.ParseType(p.typeWords()); err == nil && p.tokens[0].kind == stringToken {
		return p.cast(before[0].at, p.primary(), to)
	}
	p.tokens = before
	return nil
}

var typeAliases = map[string]string{
	"smallint": "integer", "int2": "integer", "int4": "integer", "int8": "integer", "real": "float", "float4": "float",
	"float8": "float", "char": "text", "character": "text", "bytea": "binary", "jsonb": "json",
}

// typeWords reads a type's name, which SQL may spell in several words.
func (p *parser) typeWords() string {
	name := p.take().keyword()
	switch {
	case name == "double" && p.accept("precision"), name == "character" && p.accept("varying"):
	case name != "time" && name != "timestamp", p.accept("without", "time", "zone"):
	case p.accept("with", "time", "zone"):
		name += "tz"
	}
	if alias, ok := typeAliases[name]; ok {
		return alias
	}
	return name
}

func (p *parser) typeName() record.Type {
	at := p.tokens[0].at
	if p.tokens[0].kind != wordToken {
		p.unexpected("a type")
	}

	name := p.typeWords()
	if p.accept("(") {
		name += "(" + p.take().text
		if p.accept(",") {
			name += "," + p.take().text
		}
		p.expect(")")
		name += ")"
	}

	to, err := record.ParseType(name)
	if err != nil {
		p.fail(at, "%v", err)
	}

	return to
}

// caseExpression gives [subject,] then each WHEN and THEN, then the ELSE.
func (p *parser) caseExpression(at int) *syntax {
	result := p.operator(at, "case")
	if p.tokens[0].keyword() != "when" {
		result.text = "case of"
		result.args = []*syntax{p.expression(orLevel)}
	}

	p.expect("when")
	for more := true; more; more = p.accept("when") {
		p.countOperation(p.tokens[0].at)
		condition := p.expression(orLevel)
		p.expect("then")
		result.args = append(result.args, condition, p.expression(orLevel))
	}

	otherwise := &syntax{kind: nullSyntax, at: at}
	if p.accept("else") {
		otherwise = p.expression(orLevel)
	}

	p.expect("end")
	result.args = append(result.args, otherwise)
	return result
}

// call reads what follows a function's opening bracket, including the forms that SQL writes with keywords.
func (p *parser) call(at int, name string) *syntax {
	var args []*syntax
	switch {
	case name == "cast":
		operand := p.expression(orLevel)
		p.expect("as")
		to := p.typeName()
		p.expect(")")
		return p.cast(at, operand, to)
	case p.tokens[0].keyword() == ")":
	case name == "trim":
		name, args = p.trimArguments()
	case name == "extract", name == "dateadd", name == "datediff":
		args = []*syntax{p.unitName()}
		if p.accept("from") {
			args = append(args, p.expression(orLevel))
		}
	case name == "position":
		args = []*syntax{p.expression(matchLevel + 1)}
		p.expect("in")
		args = append(args, p.expression(orLevel))
	case name == "substring":
		args = p.substringArguments()
	case name == "json_object":
		args = p.objectArguments()
	default:
		args = []*syntax{p.expression(orLevel)}
	}

	return p.operation(callSyntax, at, name, p.list(args...)...)
}

// unitName reads a unit of time, which needs no quotes.
func (p *parser) unitName() *syntax {
	if next := p.tokens[0]; next.kind == wordToken {
		return &syntax{kind: stringSyntax, at: next.at, parts: []template.Part{{Text: p.take().text}}}
	}
	return p.expression(orLevel)
}

func (p *parser) trimArguments() (name string, args []*syntax) {
	switch {
	case p.accept("leading"):
		name = "ltrim"
	case p.accept("trailing"):
		name = "rtrim"
	default:
		p.accept("both")
		name = "trim"
	}

	p.accept("from")
	first := p.expression(orLevel)
	if p.accept("from") {
		return name, []*syntax{p.expression(orLevel), first}
	}

	return name, []*syntax{first}
}

func (p *parser) substringArguments() []*syntax {
	args := []*syntax{p.expression(orLevel)}
	if p.accept("from") {
		args = append(args, p.expression(orLevel))
	}
	at := p.tokens[0].at
	if p.accept("for") {
		if len(args) == 1 {
			args = append(args, &syntax{kind: numberSyntax, at: at, text: "1"})
		}
		args = append(args, p.expression(orLevel))
	}
	return args
}

// objectArguments reads keys and values. VALUE, a colon or a comma may stand between a key and its value.
func (p *parser) objectArguments() (args []*syntax) {
	for more := true; more; more = p.accept(",") {
		args = append(args, p.expression(orLevel))
		if p.accept("value") || p.accept(":") || p.accept(",") {
			args = append(args, p.expression(orLevel))
		}
	}
	return args
}
