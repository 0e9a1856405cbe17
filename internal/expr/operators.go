package expr

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
)

// operate builds an operator, or one of the constructs that SQL writes with keywords.
func operate(name string, args ...*term) (*term, error) {
	if slices.ContainsFunc(args, func(arg *term) bool { return arg.interval != nil }) {
		return operateOnInterval(name, args)
	}
	if _, ok := comparisons[name]; ok {
		return compare(name, args[0], args[1])
	}

	switch name {
	case "and", "or":
		return logicalOperator(name == "or", args...)
	case "not", "is true", "is false", "is unknown":
		return testCondition(name, args[0])
	case "is null":
		return lenient(booleanType, func(c *call) error { return c.returnBool(c.null(0)) }, allowSpecials(args[0])), nil
	case "is distinct from":
		return distinct(args)
	case "between":
		return between(args[0], args[1], args[2])
	case "in":
		return in(args[0], args[1:])
	case "case":
		return searchedCase(args)
	case "case of":
		return simpleCase(args[0], args[1:])
	case "||":
		return concatOperator(args)
	}

	result, err := resolve(slices.Concat(numberOperators[name], dateOperators[name], patternOperators[name], jsonOperators[name]), args)
	if result != nil || err != nil {
		return result, err
	}

	hint := "CAST converts a value"
	switch kind := args[0].typ.Kind; {
	case name == "-" && len(args) == 2 && (isTimestamp(kind) || isTimestamp(args[1].typ.Kind) || kind == record.Time):
		hint = "for the time between two moments use datediff('second', from, to), and to move one use an INTERVAL"
	case jsonOperators[name] != nil:
		hint = "it takes JSON or text, and then a key in 'single quotes' or an index"
	case name == "+" && isTimestamp(kind):
		hint = "add an INTERVAL, such as INTERVAL '1 day'"
	case name == "+" && kind == record.Text:
		hint = "join text with ||, or CAST it to a number"
	}

	return nil, fmt.Errorf("%s cannot take %s; %s", strings.ToUpper(name), describeTypes(args), hint)
}

// A comparer orders two values of one kind, neither of them NULL.
type comparer func(a vector, aRow int, b vector, bRow int) int

func comparerOf(kind record.Kind) comparer {
	switch kind {
	case record.Decimal:
		return func(a vector, i int, b vector, j int) int { return decimal.Compare(a.bytes(i), b.bytes(j)) }
	case record.Float:
		// Negating both puts NaN above every number, where SQL has it.
		return func(a vector, i int, b vector, j int) int { return cmp.Compare(-b.float(j), -a.float(i)) }
	case record.TimeTZ:
		return func(a vector, i int, b vector, j int) int {
			aUTC, aOffset := SplitTimeTZ(a.bytes(i))
			bUTC, bOffset := SplitTimeTZ(b.bytes(j))
			return cmp.Or(cmp.Compare(aUTC, bUTC), cmp.Compare(bOffset, aOffset))
		}
	case record.Text, record.Binary, record.JSON:
		return func(a vector, i int, b vector, j int) int { return bytes.Compare(a.bytes(i), b.bytes(j)) }
	}

	return func(a vector, i int, b vector, j int) int { return cmp.Compare(a.int(i), b.int(j)) }
}

// SplitTimeTZ reads a canonical timetz as its time in UTC and its offset east of UTC, both in microseconds.
// Such values sort by the first, and then by the second in reverse.
func SplitTimeTZ(text []byte) (utc, offset int64) {
	micros := func(clock []byte) (total int64) {
		clock, fraction, _ := bytes.Cut(clock, []byte("."))
		for i, size := 0, microsPerHour; i < len(clock); i, size = i+len("00:"), size/60 {
			total += size * int64((clock[i]-'0')*10+clock[i+1]-'0')
		}
		for i, digit := range fraction {
			total += int64(digit-'0') * int64(math.Pow10(5-i))
		}
		return total
	}
	sign := bytes.IndexAny(text, "+-")
	offset = micros(text[sign+1:])
	if text[sign] == '-' {
		offset = -offset
	}

	return micros(text[:sign]) - offset, offset
}

// comparisons give each operator's answer for less, equal and greater.
var comparisons = map[string][3]int64{
	"<": {1, 0, 0}, "<=": {1, 1, 0}, "=": {0, 1, 0}, "<>": {1, 0, 1}, ">=": {0, 1, 1}, ">": {0, 0, 1},
}

func compare(name string, left, right *term) (*term, error) {
	args, order, err := toCompare(left, right)
	if err != nil {
		return nil, err
	}
	answers := comparisons[name]
	return strict(booleanType, func(c *call) error {
		return c.returnInt(answers[1+order(c.args[0], c.row, c.args[1], c.row)])
	}, allowOrderedSpecials(args[0]), allowOrderedSpecials(args[1])), nil
}

func distinct(args []*term) (*term, error) {
	args, order, err := toCompare(args...)
	if err != nil {
		return nil, err
	}
	return lenient(booleanType, func(c *call) error {
		if c.null(0) || c.null(1) {
			return c.returnBool(c.null(0) != c.null(1))
		}
		return c.returnBool(order(c.args[0], c.row, c.args[1], c.row) != 0)
	}, args...), nil
}

func between(value, low, high *term) (*term, error) {
	return evalOnce(value, func(value *term) (*term, error) {
		above, err := compare(">=", value, low)
		if err != nil {
			return nil, err
		}
		below, err := compare("<=", value, high)
		if err != nil {
			return nil, err
		}
		return logicalOperator(false, above, below)
	})
}

func in(value *term, list []*term) (*term, error) {
	args, order, err := toCompare(append([]*term{value}, list...)...)
	if err != nil {
		return nil, err
	}

	// Constants are sorted once, so a long list costs little more than a short one.
	var sorted []vector
	hasNull, varying := false, args[:1:1]
	for _, item := range args[1:] {
		switch {
		case item.constant == nil:
			varying = append(varying, item)
		case item.constant.Nulls[0]:
			hasNull = true
		default:
			sorted = append(sorted, vector{Column: item.constant})
		}
	}

	slices.SortFunc(sorted, func(a, b vector) int { return order(a, 0, b, 0) })
	return apply(booleanType, func(c *call) error {
		_, found := slices.BinarySearchFunc(sorted, c.args[0], func(item, value vector) int { return order(item, 0, value, c.row) })
		unknown := hasNull
		for _, item := range c.args[1:] {
			unknown = unknown || item.null(c.row)
			found = found || !item.null(c.row) && order(item, c.row, c.args[0], c.row) == 0
		}
		if unknown && !found {
			return c.returnNull()
		}
		return c.returnBool(found)
	}, 1, varying), nil
}

// concatOperator is ||, which takes any value beside text.
func concatOperator(args []*term) (*term, error) {
	kind, err := commonKind(args)
	if err == nil && kind == record.Binary {
		return resolve([]overload{takes(binaryType, binaryType).gives(binaryType, func(c *call) error {
			return c.returnBuilt(append(append(c.buffer(), c.bytes(0)...), c.bytes(1)...))
		})}, args)
	}
	if args[0].typ.Kind != record.Text && args[1].typ.Kind != record.Text {
		return nil, fmt.Errorf("|| needs text on one side, and has %s; use concat, or CAST one to text", describeTypes(args))
	}
	return strict(textType, concat, args...), nil
}
