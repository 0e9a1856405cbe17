package expr

import (
	"fmt"
	"slices"
	"strconv"

	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
)

const maxDigits, integerDigits = 1000, 19

var (
	textType        = record.Type{Kind: record.Text}
	integerType     = record.Type{Kind: record.Integer}
	decimalType     = record.Type{Kind: record.Decimal}
	floatType       = record.Type{Kind: record.Float}
	booleanType     = record.Type{Kind: record.Boolean}
	dateType        = record.Type{Kind: record.Date}
	timeType        = record.Type{Kind: record.Time}
	timestampType   = record.Type{Kind: record.Timestamp}
	timestampTZType = record.Type{Kind: record.TimestampTZ}
	binaryType      = record.Type{Kind: record.Binary}
	jsonType        = record.Type{Kind: record.JSON}
)

// decimalOf returns the type with room for these digits before and after the point.
func decimalOf(whole, scale int) record.Type {
	if whole+scale > maxDigits {
		return decimalType
	}
	return record.Type{Kind: record.Decimal, Precision: max(1, whole+scale), Scale: scale}
}

func wholeDigits(t record.Type) int { return t.Precision - t.Scale }

// wideningOrders list the kinds that widen, unasked, to those after them.
var wideningOrders = [][]record.Kind{
	{record.Integer, record.Decimal, record.Float},
	{record.Date, record.Timestamp, record.TimestampTZ},
}

// wideningSteps returns how far one kind widens to reach another. It is negative if that would narrow it.
func wideningSteps(from, to record.Kind) (count int, related bool) {
	for _, order := range wideningOrders {
		if i, j := slices.Index(order, from), slices.Index(order, to); i >= 0 && j >= 0 {
			return j - i, true
		}
	}
	return 0, from == to
}

// CommonType returns the type in which values of two types meet, as in the branches of a CASE.
func CommonType(a, b record.Type) (common record.Type, ok bool) {
	count, related := wideningSteps(a.Kind, b.Kind)
	if count < 0 {
		a, b = b, a
	}
	if a.Kind == record.Integer && b.Kind == record.Decimal {
		a = decimalOf(integerDigits, 0)
	}

	switch {
	case !related:
		return common, false
	case b.Kind == record.Text && a.Length > 0 && b.Length > 0:
		return record.Type{Length: max(a.Length, b.Length)}, true
	case b.Kind == record.Decimal && a.Precision > 0 && b.Precision > 0:
		return decimalOf(max(wholeDigits(a), wholeDigits(b)), max(a.Scale, b.Scale)), true
	}

	return record.Type{Kind: b.Kind}, true
}

// asDecimalType returns the decimal type of an integer: for a constant, just its own digits.
func asDecimalType(integer *term) record.Type {
	if integer.known() {
		return decimalOf(decimal.Digits(strconv.AppendInt(nil, integer.constant.Ints[0], 10)))
	}
	return decimalOf(integerDigits, 0)
}

// commonKind returns the kind to which all the terms widen. Untyped literals alone are text.
func commonKind(terms []*term) (record.Kind, error) {
	kind, found := record.Text, false
	for _, t := range terms {
		if t.untyped {
			continue
		}
		count, related := wideningSteps(kind, t.typ.Kind)
		if found && !related {
			return kind, errorAt(t.at, "%s and %s do not mix; CAST one of them", kind, t.typ.Kind)
		}
		if !found || count > 0 {
			kind, found = t.typ.Kind, true
		}
	}

	return kind, nil
}

// toCompare brings terms to one kind so that they can be compared.
func toCompare(terms ...*term) ([]*term, comparer, error) {
	kind, err := commonKind(terms)
	if err != nil {
		return nil, nil, err
	}
	widened, err := mapTerms(terms, func(t *term) (*term, error) { return widen(t, kind) })
	return widened, comparerOf(kind), err
}

// unify brings terms to one type that holds every value of each, since any of them may become the result.
func unify(terms []*term) ([]*term, record.Type, error) {
	kind, err := commonKind(terms)
	if err != nil {
		return nil, record.Type{}, err
	}

	common, found := record.Type{Kind: kind}, false
	terms, err = mapTerms(terms, func(t *term) (*term, error) {
		if kind == record.Float || t.untyped && t.constant.Nulls[0] {
			return t, nil
		}
		t, err := widen(t, kind)
		if err == nil && found {
			common, _ = CommonType(common, t.typ)
		} else if err == nil {
			common, found = t.typ, true
		}
		return t, err
	})
	if err == nil {
		terms, err = mapTerms(terms, func(t *term) (*term, error) { return cast(t, common) })
	}

	return terms, common, err
}

func mapTerms(terms []*term, change func(*term) (*term, error)) ([]*term, error) {
	changed := make([]*term, len(terms))
	for i, t := range terms {
		var err error
		changed[i], err = change(t)
		if err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// widen converts an operand to a kind. Unlike a CAST it takes the nearest float, as all float arithmetic does.
func widen(t *term, kind record.Kind) (*term, error) {
	switch from := t.typ.Kind; {
	case from == kind:
		return t, nil
	case from == record.Integer && kind == record.Float:
		return strict(floatType, func(c *call) error { return c.returnFloat(float64(c.int(0))) }, t), nil
	case from == record.Decimal && kind == record.Float:
		return strict(floatType, func(c *call) error {
			value, err := strconv.ParseFloat(string(c.bytes(0)), 64)
			if err != nil {
				return errFloatRange
			}
			return c.returnFloat(value)
		}, t), nil
	case from == record.Integer && kind == record.Decimal:
		return strict(asDecimalType(t), func(c *call) error { return c.returnBuilt(c.format(c.buffer(), 0)) }, t), nil
	}

	widened, err := cast(t, record.Type{Kind: kind})
	if err == nil && kind == record.Decimal && widened.known() {
		return withNarrowestType(widened), nil
	}

	return widened, err
}

func asCondition(t *term) (*term, error) {
	if !t.untyped && t.typ.Kind != record.Boolean {
		return nil, errorAt(t.at, "a condition must be true or false, and this is %s; compare it with something", t.typ)
	}
	return cast(t, booleanType)
}

func describeTypes(terms []*term) (text string) {
	for i, t := range terms {
		if i > 0 {
			text += ", "
		}
		text += t.typ.Kind.String()
	}
	return fmt.Sprintf("(%s)", text)
}
