package transform

import (
	"slices"

	"stevedore/connectors/record"
)

// This file says which special values, such as an infinite date, each transform can be given. The engine rejects rows with any others.
// An expression guards its own columns.

func (*mapper) TakesSpecialValues(string, record.Schema, int) bool    { return true }
func (*filter) TakesSpecialValues(string, record.Schema, int) bool    { return true }
func (*router) TakesSpecialValues(string, record.Schema, int) bool    { return true }
func (*splitter) TakesSpecialValues(string, record.Schema, int) bool  { return true }
func (*validator) TakesSpecialValues(string, record.Schema, int) bool { return true }
func (*limiter) TakesSpecialValues(string, record.Schema, int) bool   { return true }

// hasSpecialKeys tells whether a type's special values make keys that order and compare as they should.
func hasSpecialKeys(as record.Type) bool { return as.Kind != record.Decimal }

func (s *sorter) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	return hasSpecialKeys(input[column].Type) || !s.key.Has(column)
}

func (d *deduplicator) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	return hasSpecialKeys(input[column].Type) || !slices.Contains(d.columns, column)
}

func (l *lookup) TakesSpecialValues(port string, input record.Schema, column int) bool {
	key := &l.inputKey
	if port == referencePort {
		key = &l.referenceKey
	}
	return key.takesSpecialValues(input, column) && (l.ranges == nil || hasSpecialKeys(input[column].Type) || !l.ranges.uses(port, column))
}

func (j *join) TakesSpecialValues(port string, input record.Schema, column int) bool {
	if port == rightPort {
		return j.rightKey.takesSpecialValues(input, column)
	}
	place := slices.Index(j.probed, column)
	return place < 0 || j.leftKey.takesSpecialValues(fieldsAt(input, j.probed), place)
}

func (u *unpivot) TakesSpecialValues(_ string, _ record.Schema, column int) bool {
	return slices.Contains(u.kept, column)
}

func (p *pivot) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	isMeasured := p.ValuesFrom != "" && column == p.valueColumn
	return !isMeasured && column != p.nameColumn && (hasSpecialKeys(input[column].Type) || !slices.Contains(p.groupColumns, column))
}

func (w *window) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	isKey := w.partition.Has(column) || w.order.Has(column)
	return !slices.Contains(w.used, column) && (hasSpecialKeys(input[column].Type) || !isKey)
}

func (u *union) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	at := u.schema.Index(input[column].Name)
	return at >= 0 && u.schema[at].Type == input[column].Type && u.schema[at].Source.SpecialValues
}

func (a *aggregator) TakesSpecialValues(_ string, input record.Schema, column int) bool {
	for _, item := range a.Aggregates {
		if item.Column != "" && input.Index(item.Column) == column {
			return false
		}
	}
	return hasSpecialKeys(input[column].Type) || !slices.Contains(a.used[:len(a.GroupBy)], column)
}
