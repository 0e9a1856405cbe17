package expr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
	"stevedore/internal/expr/template"
)

// scope has the columns and variables that an expression may name. It binds a syntax tree to them, which gives terms.
type scope struct {
	schema record.Schema
	lookup template.Lookup
}

const misplacedInterval = "an INTERVAL can only be added to a date or time, subtracted from one, or multiplied by an integer"

// bindValue is bind for a place where an interval will not do.
func (s scope) bindValue(tree *syntax) (*term, error) {
	bound, err := s.bind(tree)
	if err == nil && bound.interval != nil {
		return nil, errorAt(tree.at, misplacedInterval)
	}
	return bound, err
}

// bind gives the node's position to its term, and to any error that has none yet.
func (s scope) bind(tree *syntax) (*term, error) {
	bindArg := s.bindValue
	if tree.kind == operatorSyntax && slices.Contains([]string{"+", "-", "*"}, tree.text) {
		bindArg = s.bind
	}

	args := make([]*term, len(tree.args))
	for i, arg := range tree.args {
		var err error
		args[i], err = bindArg(arg)
		if err != nil {
			return nil, err
		}
	}

	bound, err := s.bindNode(tree, args)
	if _, placed := errors.AsType[*Error](err); placed {
		return nil, err
	}
	if errcode.InvalidVariable.Is(err) {
		return nil, errcode.InvalidVariable.Errorf("%w", &Error{Position: tree.at, Reason: err.Error()})
	}
	if err != nil {
		return nil, errorAt(tree.at, "%v", err)
	}

	bound.at = tree.at
	return bound, nil
}

func (s scope) bindNode(tree *syntax, args []*term) (*term, error) {
	switch tree.kind {
	case nullSyntax:
		return untypedNull(), nil
	case booleanSyntax:
		return valueTerm(record.Value{Type: booleanType, Text: tree.text})
	case numberSyntax:
		return numberLiteral(tree.text)
	case stringSyntax:
		return s.stringLiteral(tree.parts)
	case variableSyntax:
		value, err := s.variable(tree.parts[0].Name)
		if err != nil {
			return nil, err
		}
		return valueTerm(value)
	case columnSyntax, quotedColumnSyntax:
		return s.column(tree.text, tree.kind == quotedColumnSyntax)
	case castSyntax:
		return cast(args[0], tree.to)
	case intervalSyntax:
		return intervalLiteral(args[0], tree.text)
	case operatorSyntax:
		return operate(tree.text, args...)
	}

	return callFunction(tree.text, args)
}

func untypedNull() *term {
	null := nullTerm(textType)
	null.untyped = true
	return null
}

func numberLiteral(text string) (*term, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return intTerm(integerType, n), nil
	}
	literal, err := valueTerm(record.Value{Type: decimalType, Text: text})
	if err != nil {
		return nil, fmt.Errorf("the number has more than %d digits", maxDigits)
	}
	return withNarrowestType(literal), nil
}

// withNarrowestType gives a decimal constant the narrowest type that holds it.
func withNarrowestType(literal *term) *term {
	literal.typ = decimalOf(decimal.Digits(literal.constant.Bytes(0)))
	literal.constant.Type = literal.typ
	return literal
}

func (s scope) variable(name string) (record.Value, error) {
	if s.lookup == nil {
		return record.Value{}, errcode.InvalidVariable.Errorf("there is no variable %q", name)
	}
	return s.lookup(name)
}

func (s scope) stringLiteral(parts []template.Part) (*term, error) {
	var text []byte
	partial := false
	for _, part := range parts {
		text = append(text, part.Text...)
		if part.Name != "" {
			value, err := s.variable(part.Name)
			if err != nil {
				return nil, err
			}
			text = append(text, value.Text...)
			partial = partial || value.Null
		}
		if len(text) > maxValueBytes {
			return nil, errValueTooLong
		}
	}

	literal, err := valueTerm(record.TextValue(string(text)))
	literal.untyped, literal.partial = true, partial
	return literal, err
}

func (s scope) column(name string, exact bool) (*term, error) {
	const listed = 30
	index := s.schema.Index(name)
	switch {
	case len(s.schema) == 0:
		return nil, fmt.Errorf("there is no column %q, as no rows come in here; write ${%s} for a variable, or '%[2]s' for text",
			name, name)
	case index < 0:
		names := s.schema.Names()
		if len(names) > listed {
			names = append(names[:listed], "...")
		}
		return nil, fmt.Errorf("there is no column %q (text takes 'single quotes'); the columns are %s", name, strings.Join(names, ", "))
	case exact && s.schema[index].Name != name:
		return nil, fmt.Errorf("there is no column %q, and a quoted name must match exactly; write %s",
			name, QuoteColumn(s.schema[index].Name))
	}

	field := s.schema[index]
	if field.Source.Untyped == record.AllNull {
		return untypedNull(), nil
	}

	column := &term{typ: field.Type, eval: func(p *pass, _ []bool) vector {
		return columnVector(&p.batch.Columns[index])
	}}
	if field.Source.SpecialValues {
		return withoutSpecials(column, field.Name), nil
	}

	return column, nil
}

// checkTyped refuses to work with a column that is text only because it had no value, and may now hold numbers.
func checkTyped(tree *syntax, schema record.Schema) error {
	untyped := names(tree, func(s *syntax) []string {
		if !s.isColumn() || s == tree {
			return nil
		}
		if at := schema.Index(s.text); at >= 0 && schema[at].Source.Untyped == record.FilledLater {
			return []string{s.text}
		}
		return nil
	})
	if len(untyped) == 0 {
		return nil
	}
	return errcode.IncompatibleTypes.Errorf("%s had no value in the run, and so has no type; give it one where it is read", untyped[0])
}
