package postgres

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// This file checks each value inside an array, range or composite as a column of its own type would.

// mayChange tells whether the server would round or cut some values of the type, or of a part of it, silently.
func (t *valueType) mayChange() bool {
	if len(t.parts) > 0 {
		return slices.ContainsFunc(t.parts, (*valueType).mayChange)
	}
	switch as, _ := t.scalarTypeAndCheck(); as.Kind {
	case record.Boolean, record.Binary:
		return false
	case record.Integer:
		return t.oid == pgtype.OIDOID // which takes -1 for its greatest value
	case record.Text:
		return as.Length > 0 || t.hasOwnTextRules()
	}
	return true
}

func (t *valueType) checkNested(values *record.Column, row int) error {
	literal, err := t.literalOf(values.Bytes(row))
	if err != nil {
		return err
	}
	if bytes.IndexByte(literal, 0) >= 0 {
		return errNUL
	}
	return t.checkLiteral(literal)
}

func (t *valueType) checkLiteral(literal []byte) (err error) {
	if literal == nil || !t.mayChange() {
		return nil
	}

	var values [][]byte
	part := func(int) *valueType { return t.parts[0] }
	switch t.form {
	case arrayForm:
		values, err = arrayElements(literal, t.delimiter)
	case rangeForm:
		values, err = rangeBounds(literal)
	case multirangeForm:
		values, err = rangeBounds(literal)
		part = func(int) *valueType { return t.parts[0].parts[0] }
	case compositeForm:
		literal = bytes.TrimLeft(literal, spaces)
		if !bytes.HasPrefix(literal, []byte("(")) {
			return errcode.InvalidValue.Errorf("is no value of %s, which takes a JSON object or fields in brackets", t.name)
		}
		values, _, err = cutFields(literal, ")")
		values = values[:min(len(values), len(t.parts))] // the server refuses any more
		part = func(i int) *valueType { return t.parts[i] }
	default:
		return t.checkScalar(literal)
	}

	for i := 0; i < len(values) && err == nil; i++ {
		err = part(i).checkLiteral(values[i])
	}

	return err
}

func (t *valueType) checkScalar(text []byte) (err error) {
	if t.oid == moneyOID {
		err = t.money.check(text)
	} else {
		as, check := t.scalarTypeAndCheck()
		value := record.Column{Type: as}
		err = value.AppendSpecial(text)
		if err == nil && check != nil {
			err = check(&value, 0)
		}
	}

	if errcode.TimeZoneMismatch.Is(err) && t.oid == pgtype.TimestamptzOID {
		err = errcode.TimeZoneMismatch.Errorf(
			"has no UTC offset, so the instant is unknown; add one, since a reader's time_zone does not reach inside a value")
	}

	if err != nil {
		return fmt.Errorf("holds %.60q, which %w", text, err)
	}

	return nil
}
