// Package expr compiles SQL expressions to operations on whole columns. They
// mean what they mean in PostgreSQL, except that nothing rounds or cuts a value unasked.
package expr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
)

// Error is a fault in an expression's text.
type Error struct {
	Position int // in runes, from 0
	Reason   string
}

func (e *Error) Error() string { return fmt.Sprintf("at character %d: %s", e.Position+1, e.Reason) }

func errorAt(position int, format string, args ...any) error {
	return errcode.InvalidExpression.Errorf("%w", &Error{Position: position, Reason: fmt.Sprintf(format, args...)})
}

// Failure is a row for which an expression has no value.
type Failure struct {
	Row int
	Err error
}

// Program is a compiled expression. It is not safe for concurrent use.
type Program struct {
	root     *term
	result   record.Column
	pass     pass
	failures []Failure
}

// Compile checks an expression against a schema. Variables become constants, read through lookup.
func Compile(text string, schema record.Schema, lookup template.Lookup) (*Program, error) {
	return compile(text, schema, lookup, func(root *term) (*term, error) { return root, nil })
}

// CompileCondition is Compile for an expression that must be true, false or NULL.
func CompileCondition(text string, schema record.Schema, lookup template.Lookup) (*Program, error) {
	return compile(text, schema, lookup, asCondition)
}

func compile(text string, schema record.Schema, lookup template.Lookup, finish func(*term) (*term, error)) (*Program, error) {
	tree, err := parse(text)
	if err != nil {
		return nil, err
	}
	if err := checkTyped(tree, schema); err != nil {
		return nil, err
	}

	root, err := scope{schema, lookup}.bindValue(tree)
	if err == nil {
		root, err = finish(root)
	}
	if err != nil {
		return nil, err
	}
	return &Program{root: root, result: record.Column{Type: root.typ}}, nil
}

// Type returns the type of the result.
func (p *Program) Type() record.Type { return p.root.typ }

// PassSpecialValues makes an expression that is one column give that column's special values, where it would fail their rows.
func (p *Program) PassSpecialValues() { p.root = allowSpecials(p.root) }

var errTooLongToShow = errcode.ExpressionFailed.Errorf("the results are too long to show; a run takes fewer rows at a time")

// Eval works the expression out for every row of a sample. Rows that fail hold NULL, and are listed in
// ascending order. The next Eval reuses both results; until then the caller may change the column.
func (p *Program) Eval(batch *record.Batch) (*record.Column, []Failure) {
	const sampleBytes = 64 << 20
	column, failures, err := p.EvalContext(context.Background(), batch, &Budget{Bytes: sampleBytes})
	if err == nil {
		return column, failures
	}
	p.result.Truncate(0)
	for row := range batch.Len() {
		p.result.AppendNull()
		failures = append(failures, Failure{Row: row, Err: errTooLongToShow})
	}
	return &p.result, failures
}

// EvalContext is Eval for any rows. It stops with the context's error soon after that is cancelled, or with ErrOverBudget.
func (p *Program) EvalContext(ctx context.Context, batch *record.Batch, budget *Budget) (*record.Column, []Failure, error) {
	if batch.Len() == 1 {
		budget = nil
	}
	p.pass.begin(batch, meter{ctx: ctx, budget: budget})
	return p.evaluate()
}

func (p *Program) evaluate() (*record.Column, []Failure, error) {
	m := &p.pass.meter
	values := p.root.eval(&p.pass, p.pass.none)
	if m.err != nil {
		return nil, nil, m.err
	}

	p.result.Truncate(0)
	p.failures = p.failures[:0]
	if !p.pass.failed && !values.isConstant() {
		p.result.AppendAll(values.Column)
	}

	for row := p.result.Len(); row < p.pass.batch.Len() && m.fitsBudget(&p.result); row++ {
		if err := p.pass.errs[row]; err != nil {
			p.result.AppendNull()
			p.failures = append(p.failures, Failure{Row: row, Err: errcode.ExpressionFailed.Errorf("%w", err)})
		} else {
			values.appendTo(&p.result, row)
		}
	}

	m.charge(&p.result)
	if m.err != nil {
		return nil, nil, m.err
	}

	return &p.result, p.failures, nil
}

// Value works out an expression over variables only. Since it cannot be cancelled, it refuses one that takes about a second or more.
func Value(text string, lookup template.Lookup) (record.Value, error) {
	return valueOf(text, lookup, meter{ctx: context.Background(), maxSteps: propertySteps})
}

// ValueContext is Value for as long as the context allows.
func ValueContext(ctx context.Context, text string, lookup template.Lookup) (record.Value, error) {
	return valueOf(text, lookup, meter{ctx: ctx})
}

func valueOf(text string, lookup template.Lookup, m meter) (record.Value, error) {
	program, err := Compile(text, nil, lookup)
	if err != nil {
		return record.Value{Null: true}, err
	}

	program.pass.begin(oneRow(), m)
	column, failures, err := program.evaluate()
	switch {
	case errors.Is(err, errTooSlow):
		return record.Value{Null: true}, errcode.ExpressionFailed.Errorf("%w", err)
	case err != nil:
		return record.Value{Null: true}, err
	case len(failures) > 0:
		return column.Value(0), failures[0].Err
	}

	return column.Value(0), nil
}

func oneRow() *record.Batch { return &record.Batch{Origins: make([]record.Origin, 1)} }

// Check checks an expression's syntax, and returns the variables that it reads.
func Check(text string) (variables []string, err error) {
	tree, err := parse(text)
	if err != nil {
		return nil, err
	}
	return names(tree, func(s *syntax) (found []string) {
		for _, part := range s.parts {
			if part.Name != "" {
				found = append(found, part.Name)
			}
		}
		return found
	}), nil
}

// Columns returns the column names in an expression as they are written, or none if its syntax is wrong.
func Columns(text string) []string {
	tree, err := parse(text)
	if err != nil {
		return nil
	}
	return names(tree, func(s *syntax) []string {
		if s.isColumn() {
			return []string{s.text}
		}
		return nil
	})
}

// names gathers what pick finds in a tree, in order and without repeats.
func names(tree *syntax, pick func(*syntax) []string) (found []string) {
	var walk func(*syntax)
	walk = func(s *syntax) {
		for _, name := range pick(s) {
			if !slices.Contains(found, name) {
				found = append(found, name)
			}
		}
		for _, arg := range s.args {
			walk(arg)
		}
	}
	walk(tree)
	return found
}

// PlainColumn returns the name in an expression that is one column and nothing else.
func PlainColumn(text string) (name string, ok bool) {
	tree, err := parse(text)
	if err != nil || !tree.isColumn() {
		return "", false
	}
	return tree.text, true
}

// QuoteColumn returns a column's name as an expression, quoted only if it has to be.
func QuoteColumn(name string) string {
	if plain, ok := PlainColumn(name); ok && plain == name {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
