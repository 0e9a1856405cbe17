package portable

import (
	"strings"

	"stevedore/connectors/record"
)

func (p *parser) condition() (string, bool) { return p.series("OR", p.conjunction) }

func (p *parser) conjunction() (string, bool) { return p.series("AND", p.negation) }

func (p *parser) series(operator string, part func() (string, bool)) (string, bool) {
	sql, ok := part()
	for ok && p.accept(operator) {
		var next string
		next, ok = part()
		sql += " " + operator + " " + next
	}
	return sql, ok
}

func (p *parser) negation() (string, bool) {
	if p.accept("NOT") {
		sql, ok := p.negation()
		return "NOT (" + sql + ")", ok
	}

	start := p.tokens
	if sql, ok := p.predicate(); ok {
		return sql, true
	}

	p.tokens = start
	if !p.accept("(") {
		return "", false
	}
	sql, ok := p.condition()
	return "(" + sql + ")", ok && p.accept(")")
}

// comparisons have the longer spellings first.
var comparisons = []struct {
	symbols  []string
	operator string
}{
	{[]string{"<", ">"}, "<>"}, {[]string{"!", "="}, "<>"}, {[]string{"<", "="}, "<="}, {[]string{">", "="}, ">="},
	{[]string{"="}, "="}, {[]string{"<"}, "<"}, {[]string{">"}, ">"},
}

func (p *parser) predicate() (string, bool) {
	left, ok := p.operand()
	switch {
	case !ok:
		return "", false
	case p.accept("IS", "NULL"):
		return left.column + " IS NULL", left.column != ""
	case p.accept("IS", "NOT", "NULL"):
		return left.column + " IS NOT NULL", left.column != ""
	case p.accept("IN"), p.accept("=", "ANY"):
		return p.membership(left, "IN")
	case p.accept("NOT", "IN"), p.accept("<", ">", "ALL"):
		return p.membership(left, "NOT IN")
	case p.accept("BETWEEN"):
		return p.between(left)
	}

	for _, comparison := range comparisons {
		if p.accept(comparison.symbols...) {
			return p.comparedWithNext(left, comparison.operator)
		}
	}

	if left.column == "" || left.kind != record.Boolean {
		return "", false
	}
	return p.comparison(left, "=", operand{text: "true"})
}

func (p *parser) between(left operand) (string, bool) {
	low, ok := p.comparedWithNext(left, ">=")
	if !ok || !p.accept("AND") {
		return "", false
	}
	high, ok := p.comparedWithNext(left, "<=")
	return "(" + low + " AND " + high + ")", ok
}

func (p *parser) comparedWithNext(left operand, operator string) (string, bool) {
	right, ok := p.operand()
	if !ok {
		return "", false
	}
	return p.comparison(left, operator, right)
}

func (p *parser) comparison(left operand, operator string, right operand) (string, bool) {
	kind := left.kind
	if left.column == "" {
		kind = right.kind
	}

	// Each database has its own order of texts.
	isOrdered := kind.IsNumeric() || kind.HasDate() || kind == record.Time
	if left.column == "" && right.column == "" || !isOrdered && operator != "=" && operator != "<>" {
		return "", false
	}

	// As text, 10:00:00Z comes after 10:00:00.5Z.
	if kind == record.TimestampTZ && p.To.TimeOrder != nil && !p.MayCallFunctions {
		return "", false
	}

	first, isFirstWritten := p.side(left, kind)
	second, isSecondWritten := p.side(right, kind)
	return first + " " + operator + " " + second, isFirstWritten && isSecondWritten
}

// side writes an operand that is compared with a column of some kind.
func (p *parser) side(value operand, kind record.Kind) (string, bool) {
	sql, ok := p.asStored(value, kind)
	if kind.HasDate() && p.To.TimeOrder != nil && p.MayCallFunctions {
		return p.To.TimeOrder(sql), ok
	}
	return sql, ok
}

func (p *parser) asStored(value operand, kind record.Kind) (string, bool) {
	switch {
	case value.column == "" && kind.IsNumeric():
		return p.constant(value, record.Decimal)
	case value.column == "":
		return p.constant(value, kind)
	case value.kind == record.Decimal && p.To.DecimalOrder != nil:
		return p.To.DecimalOrder(value.column), kind.IsNumeric()
	}
	return value.column, value.kind != record.JSON && (value.kind == kind || value.kind.IsNumeric() && kind.IsNumeric())
}

func (p *parser) membership(left operand, operator string) (string, bool) {
	members, ok := p.members()
	column, isComparable := p.side(left, left.kind)
	ok = ok && isComparable && left.column != ""

	written := make([]string, len(members))
	for i := 0; ok && i < len(members); i++ {
		written[i], ok = p.side(members[i], left.kind)
	}
	return column + " " + operator + " (" + strings.Join(written, ", ") + ")", ok
}

// members reads (a, b), or ARRAY[a, b] in any number of brackets and casts.
func (p *parser) members() (members []operand, ok bool) {
	start := p.tokens
	if members, ok = p.array(); ok {
		return members, true
	}

	p.tokens = start
	if !p.accept("(") {
		return nil, false
	}
	return p.operandsUntil(")")
}

func (p *parser) array() (members []operand, ok bool) {
	switch {
	case p.accept("ARRAY", "["):
		members, ok = p.operandsUntil("]")
	case p.accept("("):
		members, ok = p.array()
		ok = ok && p.accept(")")
	}

	if ok && p.accept(":", ":") {
		ok = p.typeName() == "text"
	}
	return members, ok
}

func (p *parser) operandsUntil(end string) (operands []operand, ok bool) {
	for more := true; more; more = p.accept(",") {
		value, ok := p.operand()
		if !ok {
			return nil, false
		}
		operands = append(operands, value)
	}
	return operands, p.accept(end)
}
