package rowdiff

import (
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// Form applies the rule of a comparison to the values of one column, for a caller that pairs rows by itself. It is for one goroutine.
type Form struct {
	rule    rule
	scratch [2]record.Column
}

// NewForm returns the form of a column.
func NewForm(column connectors.Column) *Form {
	columns := []connectors.Column{column}
	f := &Form{rule: newRule(Options{Source: columns, Target: columns}, Pair{})}
	for i := range f.scratch {
		f.scratch[i].Type.Kind = column.Type.Kind
	}
	return f
}

// AppendKey adds bytes that are the same for equal values.
func (f *Form) AppendKey(out []byte, values *record.Column, row int) []byte {
	var value cell
	value.take(values, row)
	return f.rule.appendCanonical(out, &value)
}

// Equal compares two values. NULL equals NULL.
func (f *Form) Equal(a, b record.Value) bool {
	if a.Null || b.Null || a.Text == b.Text {
		return a.Null == b.Null
	}

	var cells [2]cell
	cells[0].parse([]byte(a.Text), &f.scratch[0])
	cells[1].parse([]byte(b.Text), &f.scratch[1])
	return f.rule.equal(&cells[0], &cells[1])
}

// IsPadded tells a column that was read from a CHAR column, whose blanks at the end mean nothing.
func IsPadded(field record.Field) bool { return padWidth(connectors.Column{Field: field}) > 0 }
