package record

// Conversion says what converting one type to another does to the values.
type Conversion uint8

// The outcomes of a conversion.
const (
	Always    Conversion = iota // every value fits
	Sometimes                   // values that do not fit are rejected
	Never                       // no value fits
)

// ConversionTo tells whether values of t fit another type.
func (t Type) ConversionTo(to Type) Conversion {
	const int64Digits = 19
	isNumber := func(k Kind) bool { return k == Integer || k == Decimal || k == Float }
	always := false
	switch from := t.Kind; {
	case to.Kind == Text:
		always = to.Length == 0 || from == Text && t.Length > 0 && t.Length <= to.Length
	case from == Decimal && to.Kind == Decimal:
		keepsDigits := t.Scale <= to.Scale && t.Precision-t.Scale <= to.Precision-to.Scale
		always = to.Precision == 0 || t.Precision > 0 && keepsDigits
	case from == Integer && to.Kind == Decimal:
		always = to.Precision == 0 || to.Precision-to.Scale >= int64Digits
	case from == to.Kind, from == Date && to.Kind == Timestamp, from == Boolean && (to.Kind == Integer || to.Kind == JSON):
		always = true
	case from == Text, from == JSON, from == Timestamp && to.Kind == Date:
	case isNumber(from) && (isNumber(to.Kind) || to.Kind == Boolean || to.Kind == JSON):
	default:
		return Never
	}

	if always {
		return Always
	}

	return Sometimes
}

// AppendConverted adds another column's value in this column's type. A value
// that does not fit exactly is an error, and then nothing is added.
func (c *Column) AppendConverted(source *Column, row int) error {
	from, to := source.Type.Kind, c.Type.Kind
	switch {
	case source.Nulls[row]:
		c.appendNullFrom(source, row)
	case from == to && to != Text && to != Decimal, from == Boolean && to == Integer:
		c.AppendFrom(source, row)
	case storageOf[from] == inBytes && from != Binary:
		return c.AppendText(source.Bytes(row))
	default:
		var text [40]byte
		return c.AppendText(source.Format(text[:0], row))
	}

	return nil
}
