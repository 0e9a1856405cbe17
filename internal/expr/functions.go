package expr

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/record"
)

// Function describes a function, for completion and for the manual.
type Function struct {
	Name      string
	Signature string
	Help      string
}

// Functions returns every function, by name.
func Functions() []Function {
	list := make([]Function, 0, len(functions))
	for _, f := range functions {
		list = append(list, f.Function)
	}
	slices.SortFunc(list, func(a, b Function) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// A builder makes the term for a call from its arguments.
type builder func(args []*term) (*term, error)

// overload is one list of parameters that a function or operator takes.
type overload struct {
	params   []record.Type
	optional int // how many of the last parameters may be left out
	atLeast  int // if set, the overload takes this many arguments or more, of any type
	build    builder
}

func takes(params ...record.Type) overload { return overload{params: params} }

func takesAny(atLeast int, build builder) overload { return overload{atLeast: atLeast, build: build} }

func (f overload) lastOptional() overload {
	f.optional = 1
	return f
}

func (f overload) builds(build builder) overload {
	f.build = build
	return f
}

func (f overload) gives(result record.Type, run kernel) overload {
	return f.builds(func(args []*term) (*term, error) { return strict(result, run, args...), nil })
}

// cost tells how much converting the arguments need to fit the overload.
func (f overload) cost(args []*term) (cost int, fits bool) {
	if f.atLeast > 0 {
		return 0, len(args) >= f.atLeast
	}
	if len(args) > len(f.params) || len(args) < len(f.params)-f.optional {
		return 0, false
	}

	for i, arg := range args {
		want := f.params[i].Kind
		count, related := wideningSteps(arg.typ.Kind, want)
		switch {
		case related && count >= 0:
			cost += 2 * count
		case arg.untyped && slices.ContainsFunc(args, func(other *term) bool { return !other.untyped && other.typ.Kind == want }):
		case arg.untyped:
			cost++
		case want == record.Integer && arg.typ.Precision > 0 && arg.typ.Scale == 0:
			// A whole decimal, such as EXTRACT gives, serves as an integer when nothing else fits.
			cost += 100
		default:
			return 0, false
		}
	}

	return cost, true
}

// resolve builds the first overload that fits best. It returns no term if none fits.
func resolve(overloads []overload, args []*term) (*term, error) {
	var best *overload
	lowest := 0
	for i := range overloads {
		if cost, fits := overloads[i].cost(args); fits && (best == nil || cost < lowest) {
			best, lowest = &overloads[i], cost
		}
	}

	if best == nil {
		return nil, nil
	}

	args = slices.Clone(args)
	for i := range min(len(args), len(best.params)) {
		var err error
		args[i], err = widen(args[i], best.params[i].Kind)
		if err != nil {
			return nil, err
		}
	}

	return best.build(args)
}

type function struct {
	Function
	overloads []overload
}

func define(signature, help string, overloads ...overload) function {
	name, _, _ := strings.Cut(signature, "(")
	return function{Function{Name: name, Signature: signature, Help: help}, overloads}
}

var functions = func() map[string]function {
	byName := map[string]function{}
	all := slices.Concat(
		conditionalFunctions, numberFunctions, textFunctions, patternFunctions, dateFunctions, hashFunctions, originFunctions,
		jsonReadFunctions, jsonBuildFunctions,
	)
	for _, f := range all {
		byName[f.Name] = f
	}
	return byName
}()

// functionHints points from what other dialects call a function to what it is called here.
var functionHints = map[string]string{
	"nvl": "use coalesce", "ifnull": "use coalesce", "isnull": "use coalesce, or IS NULL", "len": "use length", "instr": "use strpos",
	"if": "use CASE", "iif": "use CASE", "getdate": "use now", "pow": "use power", "to_number": "use CAST",
	"json_extract": "use json_value or json_query", "json_extract_path": "use json_query", "json_extract_path_text": "use json_value",
	"jsonb_build_object": "use json_build_object", "jsonb_build_array": "use json_build_array", "to_jsonb": "use to_json",
	"jsonb_array_length": "use json_array_length", "jsonb_typeof": "use json_typeof",
	"sum": "use an Aggregate", "count": "use an Aggregate", "avg": "use an Aggregate",
	"min": "use least, or an Aggregate", "max": "use greatest, or an Aggregate",
}

func callFunction(name string, args []*term) (*term, error) {
	f, ok := functions[name]
	if hint := functionHints[name]; hint != "" {
		return nil, fmt.Errorf("there is no function %s; %s", name, hint)
	}
	if !ok {
		return nil, fmt.Errorf("there is no function %s; the manual's page on expressions lists them all", name)
	}
	result, err := resolve(f.overloads, args)
	if result == nil && err == nil {
		err = fmt.Errorf("%s cannot take %s; it is written %s, and CAST converts a value", name, describeTypes(args), f.Signature)
	}
	return result, err
}

// parsedArg is a text argument that has to be parsed, such as a pattern or a time zone.
type parsedArg[T any] struct {
	arg    int
	parse  func(string) (T, error)
	text   []byte
	value  T
	parsed bool
}

// newParsedArg parses a constant at once, so that a mistake in it shows while designing.
func newParsedArg[T any](args []*term, arg int, parse func(string) (T, error)) (*parsedArg[T], error) {
	s := &parsedArg[T]{arg: arg, parse: parse}
	if arg < len(args) && args[arg].known() {
		if _, err := s.read(args[arg].constant.Bytes(0)); err != nil {
			return nil, errorAt(args[arg].at, "%v", err)
		}
	}
	return s, nil
}

func (s *parsedArg[T]) read(text []byte) (value T, err error) {
	if !s.parsed || !bytes.Equal(text, s.text) {
		s.value, err = s.parse(string(text))
		s.text = append(s.text[:0], text...)
		s.parsed = err == nil
	}
	return s.value, err
}

// withParsedArg builds a strict function whose kernel needs one argument parsed.
func withParsedArg[T any](result record.Type, arg int, parse func(string) (T, error), run func(*call, T) error) builder {
	return func(args []*term) (*term, error) {
		s, err := newParsedArg(args, arg, parse)
		if err != nil {
			return nil, err
		}
		return strict(result, func(c *call) error {
			value, err := s.read(c.bytesOr(s.arg, nil))
			if err != nil {
				return err
			}
			return run(c, value)
		}, args...), nil
	}
}

// fixedText returns an argument that must be the same for every row. An optional one that is left out is empty.
func fixedText(args []*term, arg int, what string) (string, error) {
	switch {
	case arg >= len(args):
		return "", nil
	case args[arg].constant == nil:
		return "", errorAt(args[arg].at, "the %s must be the same for every row: write it as text in quotes, or use a variable", what)
	}
	return string(args[arg].constant.Bytes(0)), nil
}
