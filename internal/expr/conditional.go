package expr

import (
	"errors"
	"slices"

	"stevedore/connectors/record"
)

var conditionalFunctions = []function{
	define("coalesce(value, ...)", "The first value that is not NULL.", takesAny(1, coalesce)),
	define("nullif(value, other)", "NULL if the two are equal, and otherwise the first.", takesAny(2, nullIf)),
	define("greatest(value, ...)", "The largest value. NULLs are ignored.", takesAny(1, extreme(1))),
	define("least(value, ...)", "The smallest value. NULLs are ignored.", takesAny(1, extreme(-1))),
}

// logicalOperator builds AND if the deciding value is false, and OR if it is true. A row
// that the left side decides never reaches the right, and so cannot fail there.
func logicalOperator(deciding bool, args ...*term) (*term, error) {
	args, err := mapTerms(args, asCondition)
	if err != nil {
		return nil, err
	}

	c := &call{out: record.Column{Type: booleanType}}
	var decided []bool
	return folded(args, &term{typ: booleanType, eval: func(p *pass, skip []bool) vector {
		left := args[0].eval(p, skip)
		decided = resize(decided, len(skip))
		for row := range skip {
			decided[row] = skip[row] || left.is(row, deciding)
		}

		right := args[1].eval(p, decided)
		c.out.Truncate(0)
		for row := range skip {
			switch {
			case decided[row] || right.is(row, deciding):
				_ = c.returnBool(deciding)
			case left.null(row) || right.null(row):
				c.out.AppendNull()
			default:
				_ = c.returnBool(!deciding)
			}
		}

		return columnVector(&c.out)
	}}), nil
}

func testCondition(name string, operand *term) (*term, error) {
	operand, err := asCondition(operand)
	switch want := name == "is true"; {
	case err != nil:
		return nil, err
	case name == "not":
		return strict(booleanType, func(c *call) error { return c.returnInt(1 - c.int(0)) }, operand), nil
	case name == "is unknown":
		return lenient(booleanType, func(c *call) error { return c.returnBool(c.null(0)) }, operand), nil
	default:
		return lenient(booleanType, func(c *call) error { return c.returnBool(c.args[0].is(c.row, want)) }, operand), nil
	}
}

// conditional gives each row the first result whose condition is true. A result with
// no condition is taken if it is not NULL. Rows reach only the terms that they need.
func conditional(conditions, results []*term) (*term, error) {
	results, typ, err := unify(results)
	if err != nil {
		return nil, err
	}

	const none = -1
	out := &record.Column{Type: typ}
	values := make([]vector, len(results))
	var settled, elsewhere []bool
	var chosen []int
	return folded(slices.Concat(conditions, results), &term{typ: typ, eval: func(p *pass, skip []bool) vector {
		settled = append(settled[:0], skip...)
		elsewhere = resize(elsewhere, len(skip))
		chosen = resize(chosen, len(skip))
		for row := range chosen {
			chosen[row] = none
		}

		for i, result := range results {
			guarded := i < len(conditions)
			copy(elsewhere, settled)
			if guarded {
				condition := conditions[i].eval(p, settled)
				for row := range elsewhere {
					elsewhere[row] = settled[row] || !condition.is(row, true)
				}
			}

			values[i] = result.eval(p, elsewhere)
			for row, away := range elsewhere {
				if !away && (guarded || !values[i].null(row)) {
					chosen[row], settled[row] = i, true
				}
			}
		}

		out.Truncate(0)
		for row, i := range chosen {
			if i == none || !p.meter.fitsBudget(out) {
				out.AppendNull()
			} else {
				values[i].appendTo(out, row)
			}
		}

		p.meter.charge(out)
		return columnVector(out)
	}}), nil
}

func coalesce(args []*term) (*term, error) { return conditional(nil, args) }

func searchedCase(args []*term) (*term, error) { return buildCase(args, asCondition) }

func simpleCase(subject *term, args []*term) (*term, error) {
	return evalOnce(subject, func(subject *term) (*term, error) {
		return buildCase(args, func(when *term) (*term, error) { return compare("=", subject, when) })
	})
}

// buildCase takes each WHEN and THEN, and last the ELSE.
func buildCase(args []*term, condition func(when *term) (*term, error)) (*term, error) {
	var whens, results []*term
	for ; len(args) > 1; args = args[2:] {
		whens = append(whens, args[0])
		results = append(results, args[1])
	}
	conditions, err := mapTerms(whens, condition)
	if err != nil {
		return nil, err
	}
	return conditional(conditions, append(results, args[0]))
}

func nullIf(args []*term) (*term, error) {
	if len(args) > 2 {
		return nil, errors.New("nullif takes two values")
	}
	// As in PostgreSQL, a number takes the wider type of the two, so that nullif(n, 0.0) divides as a decimal.
	if first := args[0].typ.Kind; first == record.Date || isTimestamp(first) {
		return evalOnce(args[0], func(value *term) (*term, error) { return nullWhenEqual(value, args[1]) })
	}
	args, _, err := toCompare(args...)
	if err != nil {
		return nil, err
	}
	return evalOnce(args[0], func(value *term) (*term, error) { return nullWhenEqual(value, args[1]) })
}

func nullWhenEqual(value, other *term) (*term, error) {
	equal, err := compare("=", value, other)
	if err != nil {
		return nil, err
	}
	return apply(value.typ, func(c *call) error {
		if c.args[1].is(c.row, true) {
			return c.returnNull()
		}
		return c.returnFrom(c.args[0])
	}, 1, []*term{value, equal}), nil
}

func extreme(direction int) builder {
	return func(args []*term) (*term, error) {
		args, typ, err := unify(args)
		if err != nil {
			return nil, err
		}

		order := comparerOf(typ.Kind)
		return lenient(typ, func(c *call) error {
			best := c.args[0]
			for _, arg := range c.args[1:] {
				if best.null(c.row) || !arg.null(c.row) && order(arg, c.row, best, c.row) == direction {
					best = arg
				}
			}
			return c.returnFrom(best)
		}, args...), nil
	}
}
