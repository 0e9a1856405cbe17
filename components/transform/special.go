package transform

import (
	"slices"

	"stevedore/components/internal/rowpack"
	"stevedore/connectors/record"
)

// This file says which special values, such as an infinite date, each transform can be given. The engine rejects rows with any others.
// An expression guards its own columns.

func (*mapper) TakesSpecialValues(string, record.Schema, int) bool    { return true }
func (*filter) TakesSpecialValues(string, record.Schema, int) bool    { return true }
func (*validator) TakesSpecialValues(string, record.Schema, int) bool { return true }
func (*limiter) TakesSpecialValues(string, record.Schema, int) bool   { return true }

// hasSpecialKeys tells whether a type's special values make keys that order and compare as they should.
func hasSpecialKeys(as record.Type) bool { return as.Kind != record.Decimal }

func (s *sorter) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	return hasSpecialKeys(input[column].Type) || !slices.ContainsFunc(s.key, func(part rowpack.KeyPart) bool { return part.Column == column })
}

func (d *deduplicator) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	return hasSpecialKeys(input[column].Type) || !slices.Contains(d.columns, column)
}

func (l *lookup) TakesSpecialValues(port string, input record.Schema, column int) bool {
	key := &l.inputKey
	if port == referencePort {
		key = &l.referenceKey
	}
	at := slices.Index(key.columns, column)
	return at < 0 || hasSpecialKeys(input[column].Type) && key.converted[at].Type.Kind == input[column].Type.Kind
}

func (u *union) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	at := u.schema.Index(input[column].Name)
	return at >= 0 && u.schema[at].Type == input[column].Type && u.schema[at].Source.SpecialValues
}

func (a *aggregator) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	for i, item := range a.Aggregates {
		if item.Column != "" && a.used[len(a.GroupBy)+i] == column {
			return false
		}
	}
	return hasSpecialKeys(input[column].Type) || !slices.Contains(a.used[:len(a.GroupBy)], column)
}
