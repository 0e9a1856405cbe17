package expr

import (
	"fmt"

	"stevedore/connectors/record"
)

// withoutSpecials returns a column's term that fails the rows with a special value, such as an infinite date.
// The original term stays in withSpecials, for the operations that are right on such values too.
func withoutSpecials(whole *term, name string) *term {
	usual := record.Column{Type: whole.typ}
	fault := fmt.Errorf("%s %w", name, record.ErrSpecial)
	return &term{typ: whole.typ, withSpecials: whole, eval: func(p *pass, skip []bool) vector {
		values := whole.eval(p, skip)
		if !values.HasSpecial() {
			return values
		}

		usual.Truncate(0)
		for row := range values.Len() {
			if !values.IsSpecial(row) {
				usual.AppendFrom(values.Column, row)
				continue
			}
			usual.AppendNull()
			if !skip[row] {
				p.fail(row, fault)
			}
		}

		return columnVector(&usual)
	}}
}

// allowSpecials lets a column's special values through, where they are only passed on or tested for NULL.
func allowSpecials(t *term) *term {
	if t.withSpecials != nil && t.withSpecials.typ.Kind == t.typ.Kind {
		return t.withSpecials
	}
	return t
}

// allowOrderedSpecials lets them through to a comparison, unless they are decimals.
func allowOrderedSpecials(t *term) *term {
	if t.typ.Kind == record.Decimal {
		return t
	}
	return allowSpecials(t)
}
