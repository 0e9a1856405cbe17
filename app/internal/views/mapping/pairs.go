package mapping

import (
	"stevedore/app/internal/views/form"
	"stevedore/components"
	"stevedore/internal/expr"
)

// This file lets the editor work on a FieldMap, whose outputs are a table's columns and whose expressions are bare input columns.

func (m *model) pairsOnly() bool { return m.property.Kind == components.FieldMap }

func fromPairs(pairs []form.Values) []form.Values {
	items := make([]form.Values, len(pairs))
	for i, pair := range pairs {
		items[i] = form.Values{}
		items[i].Set(nameField, pair[form.TableField])
		if stream := form.StreamFieldOf(pair); stream != "" {
			items[i].Set(expressionField, form.FromText(expr.QuoteColumn(stream)))
		}
	}
	return items
}

func (m *model) pairs() (pairs []form.Values) {
	for i, r := range m.outputs() {
		pair := form.Values{}
		pair.Set(form.TableField, m.items[i].fields[nameField])
		for _, column := range expr.Columns(r.expression()) {
			pair.Set(form.StreamField, form.FromText(column))
		}
		pairs = append(pairs, pair)
	}
	return pairs
}
