package mapping

import (
	"errors"
	"fmt"
	"strings"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
	"stevedore/internal/expr/template"
)

// rowCheck is what can be said of one row without running the script.
type rowCheck struct {
	resultType string
	sources    []int // the inputs that it reads
	samples    []kit.Cell
	isLossy    bool // some values of its type do not fit the type that they must have
	// label sums up the problem in a few words. It is empty if there is none.
	label   string
	problem form.Problem
}

func (v rowCheck) isError() bool { return v.label != "" && !v.problem.Warning }

// checkRow type-checks a row, and works it out for the sample rows, which may be nil.
func checkRow(r row, input record.Schema, lookup template.Lookup, samples *record.Batch) rowCheck {
	var v rowCheck
	for _, name := range expr.Columns(r.expression()) {
		if at := input.Index(name); at >= 0 {
			v.sources = append(v.sources, at)
		}
	}

	if r.name == "" {
		return v.with("No name", false, "give the column a name")
	}

	if r.source == "" && len(v.sources) == 0 {
		return v.with("No value", false, "no input has this name; write an expression, or drag an input onto it")
	}

	program, err := expr.Compile(r.expression(), input, lookup)
	if err != nil {
		v = v.with("Invalid", false, "%v", err)
		if exprErr, located := errors.AsType[*expr.Error](err); located {
			v.problem.Text, _, _ = strings.Cut(exprErr.Reason, "; the columns are") // they are in view, and the place is underlined
			v.problem.Source = r.expression()
			v.problem.Span = form.SpanAt(r.expression(), exprErr.Position)
		}
		return v
	}

	types := []record.Type{program.Type()}
	if r.declaredType != "" {
		declared, err := record.ParseType(r.declaredType)
		if err != nil {
			return v.with("Unknown type", false, "%v", err)
		}
		types = append(types, declared)
	}

	v.resultType = types[len(types)-1].String()
	if r.target != nil {
		types = append(types, r.target.Type)
	}

	v = v.withConversions(types)
	if samples != nil && !v.isError() {
		v.samples = evaluate(program, samples, types[1:])
	}

	return v
}

func checkUnmapped(r row) rowCheck {
	v := rowCheck{resultType: r.target.Type.String()}
	if r.target.Required() {
		return v.with("Required, not mapped", false, "the table needs a value for %s; drag an input onto it", r.name)
	}
	return v
}

func (v rowCheck) with(label string, warning bool, format string, args ...any) rowCheck {
	v.label = label
	v.problem = form.Problem{Text: fmt.Sprintf(format, args...), Warning: warning}
	return v
}

// withConversions marks the worst step on a value's way through these types.
func (v rowCheck) withConversions(types []record.Type) rowCheck {
	for i, to := range types[1:] {
		switch from := types[i]; from.ConversionTo(to) {
		case record.Never:
			return v.with("Cannot convert", false, "%s cannot be stored as %s; convert it in the expression", from, to)
		case record.Sometimes:
			const format = "not every %s fits %s. Nothing is rounded or cut: a row that does not fit is rejected."
			v = v.with("May not fit", true, format, from, to)
			v.isLossy = true
		case record.Always:
		}
	}
	return v
}

// evaluate gives each sample row's result, or the reason why the row would be rejected.
func evaluate(program *expr.Program, samples *record.Batch, conversions []record.Type) []kit.Cell {
	results, failures := program.Eval(samples)
	cells := make([]kit.Cell, samples.Len())
	for i := range cells {
		cells[i] = converted(results.Value(i), conversions)
	}
	for _, failure := range failures {
		cells[failure.Row] = kit.Cell{Text: failure.Err.Error(), Style: kit.Bad}
	}
	return cells
}

func converted(value record.Value, conversions []record.Type) kit.Cell {
	if value.Null {
		return kit.Value(nil)
	}
	for _, to := range conversions {
		next, err := value.Convert(to)
		if err != nil {
			return kit.Cell{Text: fmt.Sprintf("%q %v", value.Text, err), Style: kit.Bad}
		}
		value = next
	}
	return kit.Value(&value.Text)
}
