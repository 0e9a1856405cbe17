package expr

import (
	"context"
	"fmt"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
)

// maxValueBytes bounds one value that an expression builds.
const maxValueBytes = 16 << 20

var errValueTooLong = fmt.Errorf("the result would be longer than %d MB", maxValueBytes>>20)

// term is a typed, compiled part of an expression.
type term struct {
	typ record.Type
	at  int
	// eval returns a value for every row. Rows marked in skip cannot fail, and their values mean nothing.
	eval func(p *pass, skip []bool) vector

	constant *record.Column // its one value, if that is known while compiling
	untyped  bool           // a string or NULL literal, which takes the type that its place calls for
	partial  bool           // a string with a NULL variable in it, as there may be while designing
	// withSpecials, if set, is the same column with its special values let through.
	withSpecials *term
	interval     *interval // if set, the term's integer values count this interval
}

// vector is a column, or one value that stands for every row.
type vector struct {
	*record.Column
	mask int // all ones for a column, and 0 for a constant
}

func columnVector(column *record.Column) vector { return vector{column, -1} }

func (v vector) isConstant() bool      { return v.mask == 0 }
func (v vector) null(row int) bool     { return v.Nulls[row&v.mask] }
func (v vector) int(row int) int64     { return v.Ints[row&v.mask] }
func (v vector) float(row int) float64 { return v.Floats[row&v.mask] }
func (v vector) bytes(row int) []byte  { return v.Bytes(row & v.mask) }

// is tells whether a condition has this value, which NULL never has.
func (v vector) is(row int, want bool) bool { return !v.null(row) && (v.int(row) != 0) == want }

func (v vector) appendTo(out *record.Column, row int) { out.AppendFrom(v.Column, row&v.mask) }

// pass is one evaluation of an expression over a batch.
type pass struct {
	batch  *record.Batch
	errs   []error // each row's first failure
	failed bool
	none   []bool // skips no row
	meter  meter
}

func (p *pass) begin(batch *record.Batch, m meter) {
	if p.failed {
		clear(p.errs)
	}
	p.batch = batch
	p.failed = false
	p.meter = m
	p.errs = resize(p.errs, batch.Len())
	p.none = resize(p.none, batch.Len())
}

func (p *pass) fail(row int, err error) {
	if p.errs[row] == nil {
		p.errs[row], p.failed = err, true
	}
}

func resize[T any](values []T, n int) []T { return slices.Grow(values[:0], n)[:n] }

func constantTerm(column *record.Column) *term {
	return &term{typ: column.Type, constant: column, eval: func(*pass, []bool) vector { return vector{Column: column} }}
}

func valueTerm(value record.Value) (*term, error) {
	column := &record.Column{Type: value.Type}
	return constantTerm(column), column.AppendValue(value)
}

func nullTerm(typ record.Type) *term {
	column := &record.Column{Type: typ}
	column.AppendNull()
	return constantTerm(column)
}

// intTerm returns a constant of a type that is stored in Ints.
func intTerm(typ record.Type, value int64) *term {
	column := &record.Column{Type: typ}
	column.AppendInt(value)
	return constantTerm(column)
}

// known tells whether the term is a constant that can be checked while compiling.
func (t *term) known() bool { return t.constant != nil && !t.constant.Nulls[0] && !t.partial }

// A kernel appends one row's result to c.out, or returns an error and appends nothing.
type kernel func(c *call) error

// call is a kernel's view of one row.
type call struct {
	args    []vector
	row     int
	out     record.Column
	scratch []byte
	meter   *meter
}

func (c *call) null(arg int) bool             { return c.args[arg].null(c.row) }
func (c *call) int(arg int) int64             { return c.args[arg].int(c.row) }
func (c *call) float(arg int) float64         { return c.args[arg].float(c.row) }
func (c *call) bytes(arg int) []byte          { return c.args[arg].bytes(c.row) }
func (c *call) number(arg int) decimal.Number { return decimal.Parse(c.bytes(arg)) }

// format appends an argument's canonical text.
func (c *call) format(out []byte, arg int) []byte {
	return c.args[arg].Format(out, c.row&c.args[arg].mask)
}

// intOr returns an optional argument.
func (c *call) intOr(arg int, otherwise int64) int64 {
	if arg < len(c.args) {
		return c.int(arg)
	}
	return otherwise
}

func (c *call) bytesOr(arg int, otherwise []byte) []byte {
	if arg < len(c.args) {
		return c.bytes(arg)
	}
	return otherwise
}

func (c *call) returnFrom(values vector) error {
	values.appendTo(&c.out, c.row)
	return nil
}

func (c *call) returnNull() error {
	c.out.AppendNull()
	return nil
}

func (c *call) returnInt(value int64) error {
	c.out.AppendInt(value)
	return nil
}

func (c *call) returnBool(value bool) error {
	if value {
		return c.returnInt(1)
	}
	return c.returnInt(0)
}

func (c *call) returnFloat(value float64) error {
	c.out.AppendFloat(value)
	return nil
}

func (c *call) returnBytes(value []byte) error {
	switch {
	case c.meter.spend(len(value)) != nil:
		return c.meter.err
	case len(value) > maxValueBytes:
		return errValueTooLong
	}
	c.out.AppendBytes(value)
	return nil
}

// buffer returns empty space in which to build a result for returnBuilt.
func (c *call) buffer() []byte { return c.scratch[:0] }

func (c *call) returnBuilt(value []byte) error {
	c.scratch = value
	return c.returnBytes(value)
}

// strict applies a kernel to the rows in which no argument is NULL. The others give NULL.
func strict(typ record.Type, run kernel, args ...*term) *term {
	return apply(typ, run, len(args), args)
}

// lenient applies a kernel that deals with NULL arguments itself.
func lenient(typ record.Type, run kernel, args ...*term) *term { return apply(typ, run, 0, args) }

// apply runs a kernel on each row in which the first `required` arguments are not NULL.
func apply(typ record.Type, run kernel, required int, args []*term) *term {
	c := &call{args: make([]vector, len(args)), out: record.Column{Type: typ}}
	return folded(args, &term{typ: typ, eval: func(p *pass, skip []bool) vector {
		for i, arg := range args {
			c.args[i] = arg.eval(p, skip)
		}

		c.out.Truncate(0)
		c.meter = &p.meter
		if c.meter.spend(len(skip)) == nil {
			c.runOnRows(run, p, skip, c.args[:required])
		}

		for len(c.out.Nulls) < len(skip) { // it has halted
			c.out.AppendNull()
		}

		c.meter.charge(&c.out)
		return columnVector(&c.out)
	}})
}

func (c *call) runOnRows(run kernel, p *pass, skip []bool, required []vector) {
	kind := c.out.Type.Kind
	hasAnySize := kind == record.Text || kind == record.Binary || kind == record.JSON
	for row, absent := range skip {
		if hasAnySize && !c.meter.fitsBudget(&c.out) {
			return
		}

		for _, arg := range required {
			absent = absent || arg.null(row)
		}

		if absent {
			c.out.AppendNull()
			continue
		}

		c.row = row
		if err := run(c); err != nil {
			c.out.AppendNull()
			p.fail(row, err)
			if c.meter.err != nil {
				return
			}
		}
	}
}

// folded works a term out now if its arguments are constants. If that fails or is slow,
// the term is left as it is, since a CASE may keep every row away from it.
func folded(args []*term, t *term) *term {
	const worthKeeping = 4096
	if slices.ContainsFunc(args, func(arg *term) bool { return arg.constant == nil }) {
		return t
	}
	var p pass
	p.begin(oneRow(), meter{ctx: context.Background(), maxSteps: foldingSteps})
	if result := t.eval(&p, p.none); !p.failed && p.meter.err == nil && result.Size() <= worthKeeping {
		return constantTerm(result.Column)
	}
	return t
}

// evalOnce lets body use a value several times while it is worked out once.
func evalOnce(value *term, body func(*term) (*term, error)) (*term, error) {
	if value.constant != nil {
		return body(value)
	}
	var current vector
	inner, err := body(&term{typ: value.typ, at: value.at, eval: func(*pass, []bool) vector { return current }})
	if err != nil {
		return nil, err
	}
	return &term{typ: inner.typ, eval: func(p *pass, skip []bool) vector {
		current = value.eval(p, skip)
		return inner.eval(p, skip)
	}}, nil
}
