package record

import (
	"encoding/json"
	"strconv"
)

// Value is one value on its own, such as a variable's. Rows never travel as Values.
type Value struct {
	Type Type
	Null bool
	Text string // canonical text
}

// TextValue returns a text value.
func TextValue(text string) Value { return Value{Text: text} }

// IntValue returns an integer value.
func IntValue(n int64) Value { return Value{Type: Type{Kind: Integer}, Text: strconv.FormatInt(n, 10)} }

// BoolValue returns a boolean value.
func BoolValue(b bool) Value { return Value{Type: Type{Kind: Boolean}, Text: strconv.FormatBool(b)} }

// ParseValue reads text as a value of the given type, exactly.
func ParseValue(text string, as Type) (Value, error) {
	column := Column{Type: as}
	if err := column.AppendText([]byte(text)); err != nil {
		return Value{Type: as, Null: true}, err
	}
	return column.Value(0), nil
}

// Convert returns the same value in another type, or says why it does not fit.
func (v Value) Convert(to Type) (Value, error) {
	source := Column{Type: v.Type}
	result := Column{Type: to}
	err := source.AppendValue(v)
	if err == nil {
		err = result.AppendConverted(&source, 0)
	}
	if err != nil {
		return Value{Type: to, Null: true}, err
	}
	return result.Value(0), nil
}

// MarshalJSON writes numbers and booleans as such, NULL as null, and all else as a string.
func (v Value) MarshalJSON() ([]byte, error) {
	switch kind := v.Type.Kind; {
	case v.Null:
		return []byte("null"), nil
	case kind == Integer, kind == Decimal, kind == Boolean, kind == Float && json.Valid([]byte(v.Text)):
		return []byte(v.Text), nil
	}
	return json.Marshal(v.Text)
}

// UnmarshalJSON reads what MarshalJSON wrote. JSON keeps the text, but only a hint of the type.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value{}
	switch data[0] {
	case '"':
		return json.Unmarshal(data, &v.Text)
	case 'n':
		v.Null = true
	case 't', 'f':
		*v = BoolValue(data[0] == 't')
	default:
		*v = Value{Type: Type{Kind: Decimal}, Text: string(data)}
	}
	return nil
}

// Value returns one of the column's values.
func (c *Column) Value(row int) Value {
	if c.Nulls[row] {
		return Value{Type: c.Type, Null: true}
	}
	return Value{Type: c.Type, Text: string(c.Format(nil, row))}
}

// AppendValue adds a value whose text fits the column's type.
func (c *Column) AppendValue(value Value) error {
	if value.Null {
		c.AppendNull()
		return nil
	}
	return c.AppendText([]byte(value.Text))
}
